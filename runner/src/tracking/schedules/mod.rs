//! Experiments that recur.

mod every_commit;
mod manage;
mod run;
mod sql;
mod types;

pub use run::run;
pub use types::*;
