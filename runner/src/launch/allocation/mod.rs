//! Runs many launches in one job of any scheduler.
//!
//! The service submits the job (`launcher`) and follows it (`follow`). Inside the job, `driver`
//! works through the launches. The two sides talk through files (`spool`). Which launches share
//! a job depends on the `outlook`.

mod driver;
mod follow;
mod host_turn;
mod launcher;
mod outlook;
mod results;
mod spool;

pub use driver::drive;
pub use launcher::AllocatingLauncher;
pub use outlook::Outlooks;
