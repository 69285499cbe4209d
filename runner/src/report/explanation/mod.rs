//! Says why a point is slower or faster, from the profiles of both sides.
//!
//! `split` divides the difference between two sets of profiles, around the `pacemaker` that `ranks`
//! chooses. `fit` holds that against what the timed launches showed, `diagnose` chooses the cause,
//! and `wording` says it. `scaling` and `culprits` do the same for a scaling study and a bisection.
//! All of it is pure.

mod culprits;
mod diagnose;
mod fit;
mod pacemaker;
mod ranks;
mod scaling;
mod split;
#[cfg(test)]
mod tests;
mod wording;

pub use culprits::explain_culprits;
pub use diagnose::explain;
pub use scaling::explain_scaling;
