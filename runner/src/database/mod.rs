//! The data folder and its database: connections, transactions and migrations. Each subject keeps
//! its own SQL.

mod connections;
pub mod folder;
mod mounts;
mod owner_lock;
mod paging;
pub mod reserve;
pub mod search;
mod steps;
mod upkeep;

pub use connections::{Database, FILE};
pub use paging::{page, page_size};
pub use steps::Steps;
