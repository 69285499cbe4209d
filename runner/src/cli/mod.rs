//! The command line.
//!
//! It is a client of the REST API, and serves that itself where nothing else does.

mod arguments;
mod client;
mod commands;
mod destination;
mod entry;
mod failure;
mod follow;
mod input;
mod logging;
mod output;
mod signals;
mod terminal;

pub use entry::main;
