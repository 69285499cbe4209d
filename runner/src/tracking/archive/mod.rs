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
pub use records::{ArchivedExperiment, ArchivedLaunch, ArchivedPoint, Record};
pub use single::{Renaming, Synopsis, copy_for_push};
pub use sql::import::{Counts, Source};
