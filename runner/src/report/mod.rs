//! Turns stored tallies into results, and results into answers.
//!
//! `sql` fetches rows, `results` makes an experiment's [`Results`] of them, and `assemble` makes the
//! [`Report`] of those. Only `sql` and `reports` touch the database; all the rest is pure.

mod answer;
mod assemble;
mod ceilings;
mod compare;
pub mod formats;
mod gate;
mod outliers;
mod reports;
mod results;
mod scaling;
mod sql;
mod tally;
mod types;

pub use answer::change;
pub use outliers::outliers;
pub use reports::{CompareQuery, Reports, keep_ceilings, read_results};
pub use results::{MeasuredPoint, Results};
pub use tally::Tally;
pub use types::*;
