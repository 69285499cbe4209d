//! The fresh folder in which one launch of a program runs, and what is read from it.

mod folder;
mod kept;
mod kept_files;
mod result_files;
mod room;
mod verify;

pub use folder::Workplace;
pub use kept::{discard_kept, kept_name};
pub use kept_files::read_kept_files;
pub use room::{Shortage, WaitEnd, is_full};
pub use verify::{OUTPUT_NAME, OutputCopy, VerifyError, verify};
