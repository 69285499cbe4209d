//! Experiments that recur.

mod run;
mod sql;
mod types;

pub use run::run;
pub use types::*;
