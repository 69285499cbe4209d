//! From an experiment's text to its plan, and the operator's settings that the plan draws on.

pub mod document;
pub mod plan;
pub mod settings;
pub mod settings_file;
pub mod spec;
