//! Builds a program from git when a launch first needs it.
//!
//! The `launcher` goes before any other. For each launch it has the build found or made by
//! `obtain`, which takes the locks, and has `make` run the commands.

mod launcher;
mod make;
mod obtain;

pub use launcher::BuildingLauncher;
