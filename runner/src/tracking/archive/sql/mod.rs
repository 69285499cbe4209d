//! Takes whole experiments out of the database, and puts them in.

mod export;
pub mod import;
