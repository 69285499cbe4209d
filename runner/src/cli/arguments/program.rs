//! The command line as a whole, with the options that every command takes.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser};

use super::commands::Command;

const EXIT_STATUS: &str = "Exit status:
  0  all is well
  1  a launch or a check failed, or the experiment was cancelled or interrupted
  2  the input was refused
  3  the gate failed: a point is slower than allowed, or a requirement is missed
  4  the gate is undecided, or a bisection found no culprit";

/// Runs MPI benchmark sweeps, verifies them, and tells what is faster and when it got slower
#[derive(Parser)]
#[command(name = "ranksweep", version, after_help = EXIT_STATUS, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

impl Cli {
    /// Reads the process's arguments, and exits with a message if they are wrong.
    pub fn read() -> Self {
        let matches = Self::command().get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        cli.global.typed = ["data", "config", "server"]
            .into_iter()
            .filter(|name| matches.value_source(name) == Some(ValueSource::CommandLine))
            .collect();
        cli
    }
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Global {
    /// The data folder [default: ~/.local/share/ranksweep]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "RANKSWEEP_DATA",
        hide_env_values = true
    )]
    pub data: Option<PathBuf>,
    /// The operator's settings [default: ranksweep.toml in the data folder]
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "RANKSWEEP_CONFIG",
        hide_env_values = true
    )]
    pub config: Option<PathBuf>,
    /// Work on this server instead of a data folder, with the token in RANKSWEEP_TOKEN
    #[arg(
        long,
        global = true,
        value_name = "URL",
        alias = "url",
        env = "RANKSWEEP_SERVER",
        hide_env_values = true
    )]
    pub server: Option<String>,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The names of the options above that came from a flag, and not from the environment.
    #[arg(skip)]
    typed: Vec<&'static str>,
}

impl Global {
    /// Tells whether `data`, `config` or `server` was given as a flag.
    pub fn was_typed(&self, name: &str) -> bool {
        self.typed.contains(&name)
    }
}
