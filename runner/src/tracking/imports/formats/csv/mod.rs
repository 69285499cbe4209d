//! Tables as scripts, spreadsheets and ReFrame write them.

mod columns;
mod doubts;
mod read;
mod recurrence;
mod roles;
mod states;
mod survey;
mod table;
#[cfg(test)]
mod tests;

pub use read::read;
