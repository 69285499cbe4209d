//! Starts processes, and makes sure that they end.

mod ask;
mod clock;
mod lock;
mod marked;
mod supervise;

pub use ask::{AskError, Environment, ask};
pub use lock::MachineLock;
pub use marked::{MARK, clear, is_tag, scratch_folder};
pub use supervise::{Supervised, supervise};
