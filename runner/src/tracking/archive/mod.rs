//! Archives: whole experiments as JSON lines, which move history between data folders.

mod destination;
mod exclusions;
mod export;
mod machines;
mod read;
mod records;
mod single;
mod sql;

pub use destination::Destination;
pub use read::{ARCHIVE_START_BYTES, Reader, check_archive_start};
pub use single::{Renaming, Synopsis, copy_for_push};
pub(super) use sql::arrivals::Arrivals;
pub use sql::import::{Source, import};
