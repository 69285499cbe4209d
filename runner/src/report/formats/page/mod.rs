//! A report laid out as headed grids of text, which the terminal, Markdown and LaTeX all show.

mod best;
mod bisection;
mod comparisons;
mod compose;
mod explanations;
mod grid;
mod points;
mod profiles;
mod requirements;

pub use compose::{Page, of_comparison, of_report};
pub use grid::{Grid, GridRow, Tone};
