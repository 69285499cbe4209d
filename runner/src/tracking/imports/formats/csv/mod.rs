//! Tidy CSV, as scripts and spreadsheets write it: one value in each row.

mod columns;
mod numbers;
mod read;
mod table;
#[cfg(test)]
mod tests;

pub use read::rows;
