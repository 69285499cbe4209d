//! Experiments that recur.

mod manage;
mod run;
mod sql;
mod types;

pub use run::run;
pub use types::*;
