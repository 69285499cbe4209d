//! `[programs.NAME]`: a user's own MPI program as a kernel.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamInfo, ParamKind};
use serde::{Deserialize, Deserializer, Serialize};

use super::command_path::command_path;
use super::frozen_files::FrozenFiles;
use super::inline_files::read_files;
use super::keep::read_keep;
use super::layers::{Layers, read_reader};
use super::metric::{MetricSource, read_metric, wall_time_info};
use super::parameter::read_param;
use super::placeholders::{PlaceholderValues, placeholders_in, read_word};
use super::rows::RowSource;
use super::self_report::SelfReport;
use super::source::{Source, read_path_in_checkout};
use super::statement::Statement;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::{Document, Field};
use crate::experiment::readers::Reader;

const KEYS: &[&str] = &[
    "path",
    "source",
    "default_build",
    "args",
    "params",
    "metrics",
    "rows",
    "reader",
    "results",
    "reject",
    "notes",
    "stated_ranks",
    "expect",
    "expect_file",
    "verify",
    "inputs",
    "templates",
    "files",
    "keep",
    "version",
    "help",
];

pub(super) const DEFAULT_SUMMARY: &str = "A program from the operator's settings.";

type Result<T> = std::result::Result<T, Diagnostic>;

/// `docs/programs.md` explains each key. It is stored, so fields may only be added, with defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub info: KernelInfo,
    /// With a `source`, it lies within the checkout.
    pub path: PathBuf,
    #[serde(default)]
    pub source: Option<Source>,
    pub default_build: Option<String>,
    pub args: Vec<String>,
    pub metrics: Vec<MetricSource>,
    /// How its table is read, if one launch gives a sample to several points.
    #[serde(default)]
    pub rows: Option<RowSource>,
    /// The name of the reader whose keys it took over. They are all in its other fields.
    #[serde(default)]
    pub reader: Option<String>,
    /// The files of which the first that a launch writes is read in place of its output.
    #[serde(default)]
    pub results: Vec<String>,
    #[serde(default)]
    pub self_report: SelfReport,
    /// Texts that must all be in the output, or in `expect_file`.
    #[serde(deserialize_with = "stored_phrases")]
    pub expect: Vec<String>,
    pub expect_file: Option<String>,
    /// A command and its arguments. It is empty if there is none.
    pub verify: Vec<String>,
    pub inputs: Vec<PathBuf>,
    pub templates: Vec<PathBuf>,
    /// The text of each template that stands in the definition, by its file's name.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// The files of a launch's folder that are stored for download.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<String>,
    /// It is empty in the settings, and filled in when an experiment is submitted.
    #[serde(default)]
    pub frozen: FrozenFiles,
}

impl Program {
    /// The keys that its table may have.
    pub const KEYS: &[&str] = KEYS;

    pub(super) fn read(table: &Field, folder: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        table.allow(KEYS)?;
        let reader = table.read("reader", read_reader)?;
        let definition = reader
            .map(|reader| Document::parse(reader.definition))
            .transpose()?;
        let layers = Layers {
            own: table.clone(),
            of_reader: definition.as_ref().map(Document::root),
        };
        let mut params = Vec::new();
        for field in table.entries_of("params")? {
            params.push(read_param(&field, warnings)?);
        }
        let mut metric_sources = Vec::new();
        let mut metric_infos = Vec::new();
        for field in layers.entries_of("metrics")? {
            let (source, info) = read_metric(&field, warnings)?;
            metric_sources.push(source);
            metric_infos.push(info);
        }
        metric_infos.push(wall_time_info());

        let Some(path) = table.read("path", |field| read_path(field, &params))? else {
            return Err(table.must("needs a `path` to its executable"));
        };
        let version = table.read("version", |field| field.count(1, u32::MAX))?;
        let summary = layers.read("help", Field::text)?;
        let source = table.read("source", |source| Source::read(source, folder, &params))?;
        let mut program = Self {
            path: match source {
                Some(_) => read_path_in_checkout(&table.nearest(&["path"]))?,
                None => command_path(folder, &path),
            },
            source,
            default_build: table.read("default_build", Field::name)?,
            args: read_words(table, "args", &params)?,
            rows: layers.read("rows", |rows| RowSource::read(rows, &metric_sources))?,
            metrics: metric_sources,
            reader: reader.map(|reader| reader.name.into()),
            results: layers.read("results", read_texts)?.unwrap_or_default(),
            self_report: SelfReport::read(&layers)?,
            expect: layers.texts_of("expect")?,
            expect_file: table.read("expect_file", Field::text)?,
            verify: read_verify(table, folder, &params)?,
            inputs: read_paths(table, "inputs", folder)?,
            templates: read_paths(table, "templates", folder)?,
            files: read_files(table)?,
            keep: read_keep(table)?,
            frozen: FrozenFiles::default(),
            info: KernelInfo {
                name: table.key().into(),
                version: version.unwrap_or(1),
                summary: summary.unwrap_or_else(|| DEFAULT_SUMMARY.into()),
                params,
                metrics: metric_infos,
            },
        };
        if let Some(reader) = reader {
            program.add_input_of(reader);
        }
        program.warn_of_idle_keys(warnings);
        Ok(program)
    }

    /// Makes the program that has nothing but a reader, and bears its name.
    pub fn of_reader(reader: &Reader) -> Result<Self> {
        let name = reader.name;
        let document = Document::parse(&format!(
            "{name} = {{ path = '{name}', reader = '{name}' }}"
        ))?;
        let table = document.root().nearest(&[name]);
        Self::read(&table, Path::new(""), &mut Vec::new())
    }

    /// Adds the file that its reader's benchmark needs, unless it brings one of that name.
    fn add_input_of(&mut self, reader: &Reader) {
        let is_declared = |param: &str| self.info.param(param).is_some();
        let Some((name, text)) = reader.input_file(is_declared) else {
            return;
        };
        let mut paths = self.inputs.iter().chain(&self.templates);
        if !paths.any(|path| path.ends_with(name)) {
            self.files.entry(name.into()).or_insert(text);
        }
    }

    fn warn_of_idle_keys(&self, warnings: &mut Vec<String>) {
        if self.expect.iter().any(String::is_empty) {
            warnings.push("`expect` has no effect, since it is empty".into());
        }
        if self.expect.is_empty() && self.expect_file.is_some() {
            warnings.push("`expect_file` has no effect, since there is no `expect`".into());
        }
        let of_rows = self.rows.as_ref().map_or(&[][..], |rows| &rows.metrics);
        for metric in self.metrics.iter().filter(|metric| metric.optional) {
            if of_rows.contains(&metric.name) {
                warnings.push(format!(
                    "`optional` of metric `{}` has no effect, since any row may lack a metric",
                    metric.name
                ));
            }
        }
        // Two folders of one name are merged, but of two files only one is left.
        let inputs = self.inputs.iter().filter_map(|path| path.file_name());
        let templates = self.templates.iter().filter_map(|path| path.file_name());
        for path in self.inputs.iter().chain(&self.templates) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if self.files.contains_key(name.as_ref()) {
                warnings.push(format!(
                    "`{name}` of its `files` has no effect, since an input or template has that name"
                ));
            }
        }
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
        self.rows.clone_from(&other.rows);
        self.expect.clone_from(&other.expect);
        self.expect_file.clone_from(&other.expect_file);
        self.reader.clone_from(&other.reader);
        self.results.clone_from(&other.results);
        self.self_report.clone_from(&other.self_report);
    }

    /// The program as it reads `file` in place of its output, if that is one of its `results`.
    pub fn with_results_in(&self, file: Option<&str>) -> Cow<'_, Self> {
        let Some(file) = file.filter(|file| self.results.iter().any(|name| name == file)) else {
            return Cow::Borrowed(self);
        };
        let mut program = self.clone();
        let of_metrics = program.metrics.iter_mut().map(|metric| &mut metric.file);
        let of_rows = program.rows.iter_mut().map(|rows| &mut rows.file);
        for place in of_metrics.chain(of_rows).chain([&mut program.expect_file]) {
            place.get_or_insert_with(|| file.into());
        }
        Cow::Owned(program)
    }

    /// All that its output and its result files are asked whether they say.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        let exceptions = self
            .metrics
            .iter()
            .flat_map(|metric| &metric.scale.exceptions);
        let of_scales = exceptions.map(|(statement, _)| statement);
        self.self_report.all().chain(of_scales)
    }

    /// About how much it takes to store its templates, and the fingerprints of its inputs.
    pub fn template_bytes(&self) -> usize {
        self.frozen.bytes() + self.files.values().map(String::len).sum::<usize>()
    }

    /// Whether its executable cannot be found without a `build`.
    pub fn needs_build(&self) -> bool {
        let is_in_commands = |source: &Source| source.placeholders().contains("build");
        self.path.to_string_lossy().contains("{build}") || self.source.iter().any(is_in_commands)
    }

    /// The parameters that choose among a family of executables, each with its values.
    fn family_params(&self) -> impl Iterator<Item = (&str, &[String])> {
        let path = self.path.to_string_lossy();
        self.info.params.iter().filter_map(move |param| {
            let ParamKind::Choice { values } = &param.kind else {
                return None;
            };
            let is_in_path = placeholders_in(&path).any(|name| name == param.name);
            is_in_path.then_some((param.name.as_str(), values.as_slice()))
        })
    }

    pub fn executable(&self, point: &impl PlaceholderValues) -> PathBuf {
        let mut path = self.path.to_string_lossy().into_owned();
        for (name, values) in self.family_params().filter(|(name, _)| *name != "build") {
            // Only a listed value is put in, wherever the point came from.
            if let Some(value) = point.value_of(name).filter(|value| values.contains(value)) {
                path = path.replace(&format!("{{{name}}}"), &value);
            }
        }
        path.replace("{build}", point.build()).into()
    }

    /// The executables that the listed values choose among. `{build}` stays as it is.
    pub fn family(&self) -> impl Iterator<Item = PathBuf> {
        let choices = self
            .family_params()
            .map(|(name, values)| values.iter().map(move |value| (name, value)));
        choices.multi_cartesian_product().map(|chosen| {
            let mut path = self.path.to_string_lossy().into_owned();
            for (name, value) in chosen {
                path = path.replace(&format!("{{{name}}}"), value);
            }
            path.into()
        })
    }

    /// Whether a parameter goes to its build's commands, and to no command of its launches.
    pub fn is_only_for_build(&self, param: &str) -> bool {
        let inputs = self.inputs.iter().filter_map(|path| path.to_str());
        let words = self.args.iter().chain(&self.verify).map(String::as_str);
        let is_in_build = |source: &Source| source.placeholders().contains(param);
        self.source.iter().any(is_in_build)
            && !words
                .chain(inputs)
                .flat_map(placeholders_in)
                .any(|name| name == param)
    }

    /// The names of the placeholders that have an effect on its launches.
    ///
    /// It is `None` while the program has templates whose text has not been frozen.
    pub fn used_placeholders(&self) -> Option<BTreeSet<&str>> {
        let mut texts: Vec<&str> = self.args.iter().map(String::as_str).collect();
        texts.extend(self.verify.iter().skip(1).map(String::as_str));
        texts.extend(self.inputs.iter().filter_map(|path| path.to_str()));
        texts.extend(self.expect_file.as_deref());
        texts.extend(self.results.iter().map(String::as_str));
        texts.extend(self.rows.iter().filter_map(|rows| rows.file.as_deref()));
        texts.extend(
            self.metrics
                .iter()
                .filter_map(|metric| metric.file.as_deref()),
        );
        texts.extend(self.files.values().map(String::as_str));
        for path in &self.templates {
            texts.push(self.frozen.templates.get(path)?);
        }
        let names = texts.into_iter().flat_map(placeholders_in);
        let names = names.chain(self.source.iter().flat_map(Source::placeholders));
        let names = names.chain(self.family_params().map(|(name, _)| name));
        Some(names.chain(self.needs_build().then_some("build")).collect())
    }
}

/// Reads `path`. An experiment may choose the executable only among those that are listed.
fn read_path(field: &Field, params: &[ParamInfo]) -> Result<String> {
    let path = field.text()?;
    for name in placeholders_in(&path).filter(|name| *name != "build") {
        let param = params.iter().find(|param| param.name == name);
        if param.is_some_and(|param| !matches!(param.kind, ParamKind::Choice { .. })) {
            let message =
                format!("{{{name}}} chooses the executable, so its values must be listed");
            let help = format!("write params.{name} = {{ values = [\"a\", \"b\"] }}");
            return Err(field.error(message).help(help));
        }
    }
    Ok(path)
}

fn read_texts(field: &Field) -> Result<Vec<String>> {
    field.items()?.iter().map(Field::text).collect()
}

/// Reads a stored `expect`, which earlier releases kept as one text or as null.
fn stored_phrases<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Several(Vec<String>),
        AtMostOne(Option<String>),
    }
    Ok(match Stored::deserialize(deserializer)? {
        Stored::Several(phrases) => phrases,
        Stored::AtMostOne(phrase) => Vec::from_iter(phrase),
    })
}

fn read_words(table: &Field, key: &str, params: &[ParamInfo]) -> Result<Vec<String>> {
    let words = table.items_of(key);
    words.iter().map(|word| read_word(word, params)).collect()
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
