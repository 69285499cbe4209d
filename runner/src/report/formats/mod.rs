//! Reports in the forms that people and their tools read, with a file for each format.
//!
//! To add a format, add its file here, and its case to `Format` and the two functions in `render`.

mod csv;
mod excerpt;
mod json;
mod junit;
mod latex;
pub(super) mod latex_text;
mod markdown;
mod page;
mod render;
mod table;

pub use csv::is_conclusion_column;
pub use excerpt::{TableQuery, comparison_table, report_table};
pub use json::json;
pub use page::TableKind;
pub use render::{Format, comparison, report, write_report};
pub use table::table;
