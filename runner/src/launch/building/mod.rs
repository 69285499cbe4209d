//! Builds a program from git when a launch first needs it.
//!
//! The `launcher` goes before any other. For each launch it has the build found or made by
//! `obtain`, which takes the locks, and has `make` run the commands. `survey` finds out what
//! on this host a build rests on.

mod launcher;
mod make;
mod obtain;
mod survey;

pub use launcher::BuildingLauncher;
