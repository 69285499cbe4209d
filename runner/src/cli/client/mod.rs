//! Reaches the API: on a server, in the process that owns the data folder, or in this process.

mod connection;
mod endpoint;
mod link;
mod owner;
mod patience;
mod request;
mod target;
mod watchdog;

pub use connection::{Connection, Parting, Purpose};
pub use owner::{FolderAccess, Owner, wait_for_access};
pub use request::{Request, segment};
pub use target::{DataFolder, Target};
