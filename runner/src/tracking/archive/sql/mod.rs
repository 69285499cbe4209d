//! Takes whole experiments out of the database, and puts them in.

pub mod arrivals;
mod exclusions;
mod export;
pub mod import;
pub mod machines;
