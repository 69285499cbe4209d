//! The scheduler's job that this process runs in, as its variables and files describe it.

mod cores;
mod detect;
mod node_list;
mod schedulers;
mod types;

pub use detect::current;
pub use types::{JobError, JobHost, SurroundingJob};
