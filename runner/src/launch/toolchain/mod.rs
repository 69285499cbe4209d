//! What a launcher's settings come to on this host: its environment, its starter and its worker.

mod cache;
mod find;
mod modules;
mod worker;

pub use cache::Toolchains;
pub use find::{Toolchain, ToolchainError};
pub use modules::{EnvChanges, ModulesError, changed_environment, environment};
pub use worker::WorkerError;
