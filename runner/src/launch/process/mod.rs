//! Starts processes, and makes sure that they end.

mod ask;
mod clock;
mod handle;
mod lock;
mod marked;
mod supervise;
mod thread;

pub use ask::{AskError, Environment, ask};
pub use clock::{SuspensionWatch, sleep_awake};
pub use lock::MachineLock;
pub use marked::{MARK, clear, is_tag, scratch_folder};
pub use supervise::{Ended, Supervised, output_channel, supervise, watch_over};
pub use thread::{IsAwaited, on_thread};
