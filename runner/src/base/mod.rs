//! The words that every layer uses.

pub mod diagnostic;
pub mod ids;
pub mod limits;
pub mod state;
pub mod units;
