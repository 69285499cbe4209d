//! Finds the commits at which a metric stepped. It is pure: commits are places in a range, where 0
//! is the good end, and all that it knows is the probes made so far.
//!
//! Only launches of the same probe are set against each other, so a machine that drifts misleads
//! nothing. No probe is ever taken as final: each decision weighs them all again, which spends more
//! launches where the evidence is weak, and takes back a wrong turn.

mod belief;
mod evidence;
mod next;
mod probe;
#[cfg(test)]
mod simulation;

pub use next::{Culprit, Decision, Ending, Search};
pub use probe::Probe;
