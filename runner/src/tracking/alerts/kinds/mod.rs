//! A file for each kind of alert. Each looks at one series that an experiment has added to.
//!
//! To add a kind, write its `examine`, list it in [`ALL`], and name it in `AlertKind`.

mod case;
mod change;
mod failure;
mod outlier;

pub use case::{Case, Symptom};

pub const ALL: [fn(&Case) -> Option<Symptom>; 3] =
    [change::examine, failure::examine, outlier::examine];
