//! A report laid out as headed grids of text, which the terminal, Markdown and LaTeX all show.

mod best;
mod bisection;
mod comparisons;
mod compose;
mod explanations;
mod grid;
mod kind;
mod points;
mod profiles;
mod requirements;

pub use compose::{Page, of_comparison, of_report};
pub use grid::{Grid, GridRow, Tone};
pub use kind::TableKind;
pub use points::{points_grids, scaling_grids};
