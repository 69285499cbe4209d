//! Turns stored tallies into results, and results into answers.
//!
//! `sql` fetches rows, `results` makes an experiment's [`Results`] of them, `judgement` holds those
//! against their baseline, and `assemble` makes the [`Report`]. Only `sql`, and `reports` above it,
//! touch the database; all the rest is pure.

mod answer;
mod assemble;
mod baseline;
mod best;
mod bisection;
mod ceilings;
mod change;
mod compare;
mod comparisons;
mod contrast;
mod deviations;
mod explanation;
mod explanation_types;
pub mod figure;
pub mod formats;
mod gaps;
mod gate;
mod judgement;
mod made_up;
mod margin;
mod matching;
mod medians;
mod outliers;
mod profile;
mod reports;
mod requirements;
mod results;
mod rows;
mod scaling;
mod selection;
mod sql;
mod starting_set;
mod tally;
mod types;

pub use best::{Contest, contests, winners};
pub use bisection::BisectionReport;
pub use change::change;
pub use compare::CompareQuery;
pub use explanation::explain;
pub use explanation_types::Explanation;
pub use gate::{exit_status, gate_in_place_of};
pub use judgement::Judgement;
pub use outliers::outliers;
pub use profile::ProfileReport;
pub use reports::{Reports, keep_ceilings, keep_imported_judgement, read_judgement, read_results};
pub use requirements::{judge_requirements, summarize_requirements};
pub use results::{MeasuredPoint, Results};
pub use selection::{check_metrics, choose_metrics, metrics_in};
pub use starting_set::{StartingSet, StartingSetQuery};
pub use tally::Tally;
pub use types::*;
