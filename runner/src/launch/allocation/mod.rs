//! Runs many launches in one job of any scheduler.
//!
//! The service submits the job (`launcher`) and follows it (`follow`). Inside the job, `driver`
//! works through the launches. The two sides talk through files (`spool`).

mod driver;
mod follow;
mod launcher;
mod spool;

pub use driver::drive;
pub use launcher::AllocatingLauncher;
