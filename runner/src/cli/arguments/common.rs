//! The groups of options that several commands take.

use std::path::PathBuf;

use clap::Args;

use crate::experiment::document::parse_assignment;
use crate::report::formats::Format;

#[derive(Args)]
pub struct DryRun {
    /// Only say what the command would remove, and what depends on that
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct ExperimentFile {
    /// The experiment, or - for standard input
    pub file: PathBuf,
    /// Override a value of the file, as in nx=[512,1024], launches=20 or variants.pr.build=4f2a
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub set: Vec<(String, String)>,
    /// Add a label to the experiment, as in commit=4f2a
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub label: Vec<(String, String)>,
}

#[derive(Args)]
pub struct ReportOptions {
    /// The report's format [default: by the extension of --output]
    #[arg(long)]
    pub format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The metrics to use, separated by commas [default: the primary ones, and those compared or required]
    #[arg(long)]
    pub metric: Vec<String>,
}

impl ReportOptions {
    pub fn is_given(&self) -> bool {
        self.format.is_some() || self.output.is_some() || !self.metric.is_empty()
    }

    /// All that `--metric` has named, with commas between.
    pub fn metric_list(&self) -> Option<String> {
        (!self.metric.is_empty()).then(|| self.metric.join(","))
    }
}
