//! The arguments of the commands that compare and draw results.

use std::path::PathBuf;

use clap::Args;

use super::common::ReportOptions;
use crate::base::ids::ExperimentId;
use crate::report::CompareQuery;
use crate::report::figure::{FigureFormat, FigureQuery};
use crate::report::formats::TableKind;

#[derive(Args)]
pub struct CompareArguments {
    /// The experiment to compare against
    pub baseline: ExperimentId,
    /// The experiment to judge. Give one id twice to compare two of its variants
    pub candidate: ExperimentId,
    #[command(flatten)]
    pub query: CompareQuery,
    #[command(flatten)]
    pub report: ReportOptions,
    /// Only this table, for the terminal, Markdown or LaTeX [default: all]
    #[arg(long)]
    pub table: Option<TableKind>,
}

#[derive(Args)]
pub struct PlotArguments {
    /// The experiment's id
    pub id: ExperimentId,
    #[command(flatten)]
    pub query: FigureQuery,
    /// The figure's format; `latex` is for pgfplots [default: by the extension of --output]
    #[arg(long)]
    pub format: Option<FigureFormat>,
    /// Write to this file, ending in .svg or .tex, instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}
