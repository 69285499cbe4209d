//! The queue's SQL. Imports use the public parts, to store experiments that ran elsewhere.

mod batches;
mod bisections;
mod control;
mod definitions;
pub mod experiments;
mod kept_files;
mod launches;
mod lists;
pub mod machines;
mod plans;
mod profiles;
pub mod programs;
mod removal;
pub mod results;
mod revision;
mod rows;
mod searches;
mod upgrade;
pub mod work;
