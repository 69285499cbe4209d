//! Merges one machine into another, with its series, alerts and notes.

mod pairs;
mod run;
mod sql;
