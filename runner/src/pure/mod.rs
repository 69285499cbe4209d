//! Logic with no I/O and no clock.

pub mod command;
pub mod detect;
pub mod document;
pub mod history;
pub mod outcome;
pub mod plan;
pub mod report;
pub mod settings;
pub mod spec;
pub mod stats;
pub mod views;

#[cfg(test)]
mod fuzz;
