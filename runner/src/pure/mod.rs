//! Logic with no I/O and no clock.

pub mod outcome;

pub mod plan;

pub mod report;

pub mod settings;

pub mod spec;

pub mod stats;

pub mod detect;
