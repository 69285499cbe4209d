//! A file for each tool whose history can be imported. Each reads its format as rows.

pub mod bencher;
pub mod csv;
pub mod hyperfine;
mod json;
