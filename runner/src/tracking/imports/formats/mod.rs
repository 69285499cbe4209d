//! A file for each tool whose history can be imported. Each reads its format as rows.

pub mod bencher;
pub mod csv;
pub mod github_action;
pub mod google_benchmark;
pub mod hyperfine;
mod json;
mod numbers;
pub mod reframe;
