//! Checkouts and builds of users' programs.
//!
//! `git` finds commits, and checks them out. A `recipe` says what a point needs to have built, and
//! the `cache` keeps what was. Its commands are run by `launch`, which supervises all processes.

mod cache;
mod compilers;
pub mod git;
mod libraries;
mod recipe;
mod record;

pub use cache::{BuildCache, BuildFolder, Held};
pub use compilers::Compilers;
pub use libraries::LoadedLibraries;
pub use recipe::Recipe;
pub use record::{Build, BuildFailure};
