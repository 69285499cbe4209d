//! The words that every layer uses.

pub mod diagnostic;
pub mod error;
pub mod ids;
pub mod limits;
pub mod moment;
pub mod state;
pub mod text;
pub mod units;
