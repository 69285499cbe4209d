//! `[programs.NAME]`: a user's own MPI program as a kernel.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamInfo};
use serde::{Deserialize, Serialize};

use super::command_path::command_path;
use super::frozen_files::FrozenFiles;
use super::metric::{MetricSource, read_metric, wall_time_info};
use super::parameter::read_param;
use super::placeholders::{BUILT_IN, PlaceholderValues, placeholders_in};
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

const KEYS: [&str; 12] = [
    "path",
    "default_build",
    "args",
    "params",
    "metrics",
    "expect",
    "expect_file",
    "verify",
    "inputs",
    "templates",
    "version",
    "help",
];

const DEFAULT_SUMMARY: &str = "A program from the operator's settings.";

type Result<T> = std::result::Result<T, Diagnostic>;

/// `docs/programs.md` explains each key. It is stored, so fields may only be added, with defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub info: KernelInfo,
    pub path: PathBuf,
    pub default_build: Option<String>,
    pub args: Vec<String>,
    pub metrics: Vec<MetricSource>,
    /// Text that must be in the output, or in `expect_file`.
    pub expect: Option<String>,
    pub expect_file: Option<String>,
    /// A command and its arguments. It is empty if there is none.
    pub verify: Vec<String>,
    pub inputs: Vec<PathBuf>,
    pub templates: Vec<PathBuf>,
    /// It is empty in the settings, and filled in when an experiment is submitted.
    #[serde(default)]
    pub frozen: FrozenFiles,
}

impl Program {
    pub(super) fn read(table: &Field, folder: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        table.allow(&KEYS)?;
        let mut params = Vec::new();
        for field in table.entries_of("params")? {
            params.push(read_param(&field, warnings)?);
        }
        let mut metric_sources = Vec::new();
        let mut metric_infos = Vec::new();
        for field in table.entries_of("metrics")? {
            let (source, info) = read_metric(&field, warnings)?;
            metric_sources.push(source);
            metric_infos.push(info);
        }
        metric_infos.push(wall_time_info());

        let Some(path) = table.read("path", Field::text)? else {
            return Err(table.must("needs a `path` to its executable"));
        };
        let version = table.read("version", |field| field.count(1, u32::MAX))?;
        let summary = table.read("help", Field::text)?;
        let program = Self {
            path: command_path(folder, &path),
            default_build: table.read("default_build", Field::name)?,
            args: read_words(table, "args", &params)?,
            metrics: metric_sources,
            expect: table.read("expect", Field::text)?,
            expect_file: table.read("expect_file", Field::text)?,
            verify: read_verify(table, folder, &params)?,
            inputs: read_paths(table, "inputs", folder)?,
            templates: read_paths(table, "templates", folder)?,
            frozen: FrozenFiles::default(),
            info: KernelInfo {
                name: table.key().into(),
                version: version.unwrap_or(1),
                summary: summary.unwrap_or_else(|| DEFAULT_SUMMARY.into()),
                params,
                metrics: metric_infos,
            },
        };
        program.warn_of_idle_keys(warnings);
        Ok(program)
    }

    fn warn_of_idle_keys(&self, warnings: &mut Vec<String>) {
        if self.expect.as_deref() == Some("") {
            warnings.push("`expect` has no effect, since it is empty".into());
        }
        if self.expect.is_none() && self.expect_file.is_some() {
            warnings.push("`expect_file` has no effect, since there is no `expect`".into());
        }
        // Two folders of one name are merged, but of two files only one is left.
        let inputs = self.inputs.iter().filter_map(|path| path.file_name());
        let templates = self.templates.iter().filter_map(|path| path.file_name());
        for name in inputs.unique().chain(templates).duplicates() {
            warnings.push(format!(
                "several of its `inputs` and `templates` are named `{}`, and only the last is used",
                name.display()
            ));
        }
    }

    /// Takes over how `other` reads and judges a launch's output, and keeps what is launched.
    pub fn read_output_as(&mut self, other: &Self) {
        self.info.metrics.clone_from(&other.info.metrics);
        self.metrics.clone_from(&other.metrics);
        self.expect.clone_from(&other.expect);
        self.expect_file.clone_from(&other.expect_file);
    }

    /// Whether its executable cannot be found without a `build`.
    pub fn needs_build(&self) -> bool {
        self.path.to_string_lossy().contains("{build}")
    }

    pub fn executable(&self, point: &impl PlaceholderValues) -> PathBuf {
        let path = self.path.to_string_lossy();
        path.replace("{build}", point.build()).into()
    }

    /// The names of the placeholders that have an effect on its launches.
    ///
    /// It is `None` while the program has templates whose text has not been frozen.
    pub fn used_placeholders(&self) -> Option<BTreeSet<&str>> {
        let mut texts: Vec<&str> = self.args.iter().map(String::as_str).collect();
        texts.extend(self.verify.iter().skip(1).map(String::as_str));
        texts.extend(self.inputs.iter().filter_map(|path| path.to_str()));
        texts.extend(self.expect_file.as_deref());
        texts.extend(
            self.metrics
                .iter()
                .filter_map(|metric| metric.file.as_deref()),
        );
        for path in &self.templates {
            texts.push(self.frozen.templates.get(path)?);
        }
        let names = texts.into_iter().flat_map(placeholders_in);
        Some(names.chain(self.needs_build().then_some("build")).collect())
    }
}

/// Reads a list of arguments, and refuses a placeholder that could never be filled in.
fn read_words(table: &Field, key: &str, params: &[ParamInfo]) -> Result<Vec<String>> {
    let is_known =
        |name: &str| BUILT_IN.contains(&name) || params.iter().any(|param| param.name == name);
    let mut words = Vec::new();
    for item in table.items_of(key) {
        let word = item.text()?;
        if let Some(name) = placeholders_in(&word).find(|name| !is_known(name)) {
            let message = format!("{{{name}}} is no parameter of this program");
            let help = format!("declare params.{name}, or write {{!{name}}} to pass the braces on");
            return Err(item.error(message).help(help));
        }
        words.push(word);
    }
    Ok(words)
}

/// Reads `verify`: a list of words, or one line that is split as a shell would split it.
fn read_verify(table: &Field, folder: &Path, params: &[ParamInfo]) -> Result<Vec<String>> {
    let mut words = read_words(table, "verify", params)?;
    if let Some(field) = table.get("verify")
        && let Some(line) = field.value.as_str()
    {
        words = shlex::split(line).ok_or_else(|| field.must("has an open quote"))?;
    }
    if let Some(command) = words.first_mut() {
        *command = command_path(folder, command).to_string_lossy().into();
    }
    Ok(words)
}

fn read_paths(table: &Field, key: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let read_path = |item: &Field| Ok(folder.join(item.text()?));
    table.items_of(key).iter().map(read_path).collect()
}
