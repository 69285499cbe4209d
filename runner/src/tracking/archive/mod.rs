//! Archives: whole experiments as JSON lines.

pub use super::imports::{ARCHIVE_START_BYTES, check_archive_start};
