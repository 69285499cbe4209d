//! From an experiment's text to its plan, and the operator's settings that the plan draws on.
//!
//! Data goes one way. [`document`] parses TOML, [`spec`] reads it into typed values, and [`plan`]
//! expands those into points. Both draw on the [`settings`] and on each launcher's [`site`].
//! Last, [`review`] looks for what would have no effect.

pub mod document;
pub mod expression;
pub mod open_mpi;
pub mod plan;
pub mod readers;
pub mod review;
pub mod settings;
pub mod settings_file;
pub mod site;
pub mod spec;
