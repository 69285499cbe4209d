//! `[programs.NAME]`: a user's own MPI program as a kernel.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ranksweep_protocol::{Better, KernelInfo, MetricInfo, MetricRole, ParamInfo, ParamKind, Value};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::anchor_command;
use super::frozen_files::FrozenFiles;
use super::placeholders::PlaceholderValues;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

/// The metric that every program has.
pub const WALL_TIME: &str = "wall_time";

/// What `{name}` can stand for, besides parameters.
const PLACEHOLDERS: [&str; 5] = ["ranks", "nodes", "ranks_per_node", "threads", "build"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([A-Za-z_]\w*)\}").expect("a valid pattern"));

type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub info: KernelInfo,
    pub path: PathBuf,
    pub default_build: Option<String>,
    pub args: Vec<String>,
    pub metrics: Vec<MetricSource>,
    /// Text that must be in the output, or in `expect_file`.
    pub expect: Option<String>,
    pub expect_file: Option<String>,
    pub verify: Vec<String>,
    pub inputs: Vec<PathBuf>,
    pub templates: Vec<PathBuf>,
    /// It is empty in the settings, and filled in when an experiment is submitted.
    #[serde(default)]
    pub frozen: FrozenFiles,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MetricSource {
    pub name: String,
    /// Without one, the metric comes from result records.
    pub pattern: Option<String>,
    pub file: Option<String>,
    pub take: Take,
}

/// What to make of a pattern that matches several times.
#[derive(
    Clone, Copy, Debug, Default, Serialize, Deserialize, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Take {
    #[default]
    Last,
    First,
    Median,
    Min,
    Max,
}

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Direction {
    Lower,
    Higher,
}

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Type {
    Integer,
    Number,
    Size,
    Duration,
    Flag,
    Text,
}

impl Program {
    pub(super) fn read(field: &Field, folder: &Path) -> Result<Self> {
        field.allow(&[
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
        ])?;
        let entries =
            |key| Ok::<_, Diagnostic>(field.read(key, Field::entries)?.unwrap_or_default());
        let items = |key| field.items_of(key);
        let params: Vec<_> = entries("params")?
            .iter()
            .map(read_param)
            .collect::<Result<_>>()?;
        let (metrics, mut infos): (Vec<_>, Vec<_>) = entries("metrics")?
            .iter()
            .map(read_metric)
            .collect::<Result<_>>()?;
        infos.push(MetricInfo {
            name: WALL_TIME.into(),
            help: "From starting the launcher to its exit.".into(),
            unit: "s".into(),
            better: Better::Lower,
            role: MetricRole::Result,
            ceiling: None,
        });

        let with_placeholders = |item: &Field| {
            let text = item.text()?;
            let is_known = |name: &str| {
                PLACEHOLDERS.contains(&name) || params.iter().any(|param| param.name == name)
            };
            match PLACEHOLDER
                .captures_iter(&text)
                .find(|found| !is_known(&found[1]) && !text.contains(&format!("${}", &found[0])))
            {
                Some(found) => Err(item
                    .error(format!("{} is no parameter of this program", &found[0]))
                    .help(format!("declare params.{}", &found[1]))),
                None => Ok(text.clone()),
            }
        };
        let paths = |key| {
            items(key)
                .iter()
                .map(|item| Ok(folder.join(item.text()?)))
                .collect::<Result<_>>()
        };
        let mut path = PathBuf::from(
            field
                .read("path", Field::text)?
                .ok_or_else(|| field.must("needs a `path` to its executable"))?,
        );
        anchor_command(folder, &mut path);
        let mut verify: Vec<String> = items("verify")
            .iter()
            .map(with_placeholders)
            .collect::<Result<_>>()?;
        if let Some(line) = field.get("verify").filter(|line| line.value.is_str()) {
            verify = shlex::split(&verify[0]).ok_or_else(|| line.must("has an open quote"))?;
        }
        if let Some(command) = verify.first_mut().filter(|command| command.contains('/')) {
            *command = folder.join(&*command).to_string_lossy().into();
        }
        Ok(Self {
            path,
            default_build: field.read("default_build", Field::name)?,
            args: items("args")
                .iter()
                .map(with_placeholders)
                .collect::<Result<_>>()?,
            metrics,
            expect: field.read("expect", Field::text)?,
            expect_file: field.read("expect_file", Field::text)?,
            verify,
            inputs: paths("inputs")?,
            templates: paths("templates")?,
            frozen: FrozenFiles::default(),
            info: KernelInfo {
                name: field.key().into(),
                version: field
                    .read("version", |version| version.integer(1, u32::MAX.into()))?
                    .unwrap_or(1) as u32,
                summary: field
                    .read("help", Field::text)?
                    .unwrap_or_else(|| "A program from the operator's settings.".into()),
                params,
                metrics: infos,
            },
        })
    }

    /// Takes over how `other` reads and judges a launch's output, and keeps what is launched.
    pub fn read_output_as(&mut self, other: &Self) {
        self.info.metrics.clone_from(&other.info.metrics);
        self.metrics.clone_from(&other.metrics);
        self.expect.clone_from(&other.expect);
        self.expect_file.clone_from(&other.expect_file);
    }

    pub fn needs_build(&self) -> bool {
        self.path.to_string_lossy().contains("{build}")
    }

    pub fn executable(&self, point: &impl PlaceholderValues) -> PathBuf {
        let path = self.path.to_string_lossy();
        path.replace("{build}", point.build()).into()
    }
}

fn read_param(field: &Field) -> Result<ParamInfo> {
    let is_table = field.value.is_table();
    if is_table {
        field.allow(&["default", "min", "max", "values", "type", "help"])?;
    }
    let default = if is_table {
        field.get("default")
    } else {
        Some(field.clone())
    };
    let examples = [default.clone(), field.get("min"), field.get("max")];
    let example = |is_such: fn(&toml::Value) -> bool| {
        examples.iter().flatten().any(|field| is_such(field.value))
    };
    let kind = match field.read("type", Field::choice)? {
        Some(kind) => kind,
        None if example(toml::Value::is_bool) => Type::Flag,
        None if example(|value| {
            value.as_str().is_some_and(|text| {
                text.ends_with(['B', 'b']) && ranksweep_protocol::parse_size(text).is_some()
            })
        }) =>
        {
            Type::Size
        }
        None if example(toml::Value::is_str) => Type::Text,
        None if example(toml::Value::is_float) => Type::Number,
        None => Type::Integer,
    };
    let bounds = |kind: ParamKind| {
        Ok::<_, Diagnostic>([
            field.read("min", |min| min.accept(&kind))?,
            field.read("max", |max| max.accept(&kind))?,
        ])
    };
    let whole = |kind| {
        bounds(kind).map(|bounds| bounds.map(|bound| bound.as_ref().and_then(Value::as_i64)))
    };
    let real = |kind| {
        bounds(kind).map(|bounds| bounds.map(|bound| bound.as_ref().and_then(Value::as_f64)))
    };
    let kind = match (field.read("values", Field::items)?, kind) {
        (Some(values), _) => ParamKind::Choice {
            values: values.iter().map(Field::text).collect::<Result<_>>()?,
        },
        (_, Type::Integer) => whole(ParamKind::Integer {
            min: None,
            max: None,
        })
        .map(|[min, max]| ParamKind::Integer { min, max })?,
        (_, Type::Size) => whole(ParamKind::Size {
            min: None,
            max: None,
        })
        .map(|[min, max]| ParamKind::Size { min, max })?,
        (_, Type::Number) => real(ParamKind::Number {
            min: None,
            max: None,
        })
        .map(|[min, max]| ParamKind::Number { min, max })?,
        (_, Type::Duration) => real(ParamKind::Duration {
            min: None,
            max: None,
        })
        .map(|[min, max]| ParamKind::Duration { min, max })?,
        (_, Type::Flag) => ParamKind::Flag,
        (_, Type::Text) => ParamKind::Text { file: false },
    };
    Ok(ParamInfo {
        name: field.key().into(),
        help: field.read("help", Field::text)?.unwrap_or_default(),
        default: default.map(|default| default.accept(&kind)).transpose()?,
        kind,
    })
}

fn read_metric(field: &Field) -> Result<(MetricSource, MetricInfo)> {
    field.allow(&["pattern", "file", "take", "unit", "better", "help"])?;
    if field.key() == WALL_TIME {
        return Err(field.key_error(format!(
            "`{WALL_TIME}` is always measured: give this metric another name"
        )));
    }
    let pattern = field.read("pattern", |field| {
        let pattern = field.text()?;
        match Regex::new(&pattern) {
            Ok(regex) if regex.captures_len() > 1 => Ok(pattern),
            Ok(_) => Err(field.must("needs a group around the number, as in 'time=(\\S+)'")),
            Err(error) => Err(field.must(format!(
                "is no regular expression: {}",
                error.to_string().lines().last().unwrap_or_default()
            ))),
        }
    })?;
    let better = match field.read("better", Field::choice)? {
        Some(Direction::Lower) => Better::Lower,
        Some(Direction::Higher) => Better::Higher,
        None => return Err(field.must("must say which way is `better`: \"lower\" or \"higher\"")),
    };
    let name = field.key().to_owned();
    let text = |key| field.read(key, Field::text);
    let source = MetricSource {
        name: name.clone(),
        pattern,
        file: text("file")?,
        take: field.read("take", Field::choice)?.unwrap_or_default(),
    };
    let (help, unit) = (
        text("help")?.unwrap_or_default(),
        text("unit")?.unwrap_or_default(),
    );
    Ok((
        source,
        MetricInfo {
            name,
            help,
            unit,
            better,
            role: MetricRole::Result,
            ceiling: None,
        },
    ))
}
