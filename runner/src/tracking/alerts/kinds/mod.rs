//! A file for each kind of alert. Each lists the symptoms of its kind in one series' whole history,
//! and need not know which of them were seen before.
//!
//! To add a kind, write its [`Kind`], list it in [`ALL`], and name it in `AlertKind`. One that rests
//! on more than the series' values notes that as a `Remark` when an experiment ends, as `outlier`
//! does. One that is about a spell of bad runs gets those from [`Case::spells`], as `failure` does.

mod case;
mod change;
mod failure;
mod outlier;
mod requirement;

pub use case::{Case, Certainty, Kind, Symptom};

pub const ALL: [Kind; 4] = [
    change::KIND,
    failure::KIND,
    outlier::KIND,
    requirement::KIND,
];
