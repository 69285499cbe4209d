//! Figures for papers and pull requests, which need no browser.
//!
//! `choice` picks the points that a query asks for, and `compose` turns them into a [`Figure`] with
//! every position and text worked out. `svg` and `pgfplots` only draw that, and so always agree.

mod axes;
mod choice;
mod compose;
mod format;
mod measure;
mod pgfplots;
mod query;
mod svg;
mod types;

pub use format::FigureFormat;
pub use query::FigureQuery;
pub use types::Figure;
