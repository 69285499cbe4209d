//! What every starter is asked for, and what it answers.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::MpiFamily;
use serde::{Deserialize, Serialize};

use super::tripwire::Tripwire;
use crate::base::text::shell_quoted as quoted;
use crate::experiment::plan::Point;
use crate::experiment::settings::LauncherSettings;
use crate::launch::process::Environment;

/// The program that starts ranks, as it was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Starter {
    pub program: String,
    /// The MPI that it belongs to. `srun` belongs to none, and takes that of the worker.
    pub family: MpiFamily,
    /// The first number of its version.
    pub major: u32,
    /// Its own words, such as `mpirun (Open MPI) 4.1.4`.
    pub version: String,
    pub as_root: bool,
    /// For `srun`, the plugin that the site has it use by default, where that is known.
    #[serde(default)]
    pub site_plugin: Option<String>,
}

/// One launch, before it is put into a dialect.
pub struct StartRequest<'a> {
    pub starter: &'a Starter,
    pub settings: &'a LauncherSettings,
    pub point: &'a Point,
    /// The Open MPI settings that the kernel needs.
    pub needed_mca: &'a BTreeMap<String, String>,
    /// The hosts to name, where the starter does not know them from its allocation.
    pub hosts: &'a [String],
    /// Variables that the ranks must get too, but that a command for people leaves out.
    pub forwarded: &'a [&'a str],
}

/// One launch in a starter's dialect.
#[derive(Default)]
pub struct Invocation {
    /// The starter's arguments. The executable follows them.
    pub arguments: Vec<String>,
    /// Variables for the starter, which hands them on to the ranks.
    pub env: Environment,
    /// The Open MPI settings in force.
    pub mca: BTreeMap<String, String>,
}

/// How one kind of starter is told what to do.
pub trait Dialect: Sync {
    /// Adds the options and variables that place and tune the ranks. `invocation` comes with the
    /// variables that every starter gets. The operator's `args` and the rank count follow later.
    fn translate(&self, request: &StartRequest, invocation: &mut Invocation);

    /// What stops a program whose MPI this starter cannot join into one world, if that is known.
    fn tripwire(&self, _: &Starter, _: &LauncherSettings) -> Option<&'static Tripwire> {
        None
    }

    /// The variables, besides `TMPDIR`, that move the library's temporary files into a folder.
    fn scratch_variables(&self) -> &'static [&'static str] {
        &[]
    }
}

impl StartRequest<'_> {
    /// The hosts with their ranks, as in `a:2,b:1`. It is `None` where there are none to name.
    pub fn host_list(&self) -> Option<String> {
        let placed = self.hosts.iter().zip(&self.point.ranks_by_host);
        let list = placed
            .map(|(host, ranks)| format!("{host}:{ranks}"))
            .join(",");
        (!list.is_empty()).then_some(list)
    }
}

impl Invocation {
    pub fn add_option(&mut self, option: &str, value: impl Into<String>) {
        self.arguments.extend([option.into(), value.into()]);
    }

    /// Writes the whole launch as one would type it into a shell.
    pub fn typed(&self, starter: &Starter, executable: &Path, arguments: &[String]) -> String {
        let mut words = Vec::new();
        for (name, value) in &self.env {
            words.push(format!("{name}={}", quoted(value)));
        }
        words.push(quoted(&starter.program));
        words.extend(self.arguments.iter().map(|word| quoted(word)));
        words.push(quoted(&executable.to_string_lossy()));
        words.extend(arguments.iter().map(|word| quoted(word)));
        words.join(" ")
    }
}
