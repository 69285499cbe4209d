//! Writes imported experiments, many with each statement.
//!
//! It writes the rows that the queue would for the same results, so that reports, archives and
//! histories need not know how an experiment came in.

mod experiments;
mod observations;
mod points;
mod revise;
mod writer;

pub use writer::{Revision, Writer};
