//! An experiment's text, read as far as it can be without a catalog.

mod expression;
mod overrides;
mod schema;
mod setup;
mod starter;
mod sweep;

use std::collections::BTreeSet;

pub use expression::Expression;
pub use overrides::{inline_files, overridden};
pub use schema::schema;
pub use starter::starter;
pub use sweep::{Axis, PLACEMENT_KEYS, Sweep, Target};

use super::document::Field;
use super::plan::{Against, Compare, Labels, Launches, Schedule, Setup};
use super::settings::{LOCAL, Settings};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::base::text::check_name;

pub const DEFAULT_TRACK: &str = "main";
const DEFAULT_TIMEOUT: f64 = 600.0;

type Result<T> = std::result::Result<T, Diagnostic>;

pub struct Spec<'a> {
    pub root: Field<'a>,
    pub name: Option<String>,
    pub labels: Labels,
    pub track: Option<String>,
    pub priority: i32,
    pub schedule: Option<Schedule>,
    pub sweeps: Vec<Field<'a>>,
    /// Without `[variants]`, there is one that has no name.
    pub variants: Vec<(Option<String>, Setup)>,
    pub launches: Launches,
    pub timeout: f64,
    pub seed: Option<u32>,
    pub compare: Option<Compare>,
}

#[derive(PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum OnInconclusive {
    Pass,
    Fail,
}

impl<'a> Spec<'a> {
    pub fn read(root: Field<'a>, settings: &Settings) -> Result<Self> {
        root.allow(&[
            "name", "labels", "track", "priority", "schedule", "sweep", "variants", "run",
            "compare",
        ])?;
        let no_sweep = || {
            root.error("an experiment needs a sweep")
                .help("start with [sweep] and kernel = \"poisson2d\"")
        };
        let sweeps = root.get("sweep").ok_or_else(no_sweep)?.items()?;

        let mut common = Setup {
            launcher: LOCAL.into(),
            ..Setup::default()
        };
        let (mut launches, mut timeout, mut seed) = (None, None, None);
        if let Some(run) = root.get("run") {
            run.allow(&[&["launches", "timeout", "seed"][..], &setup::KEYS].concat())?;
            common = setup::read(&run, &common, settings)?;
            launches = run.read("launches", read_launches)?;
            timeout = run.read("timeout", |field| field.seconds(0.001, limits::TIMEOUT))?;
            seed = run.read("seed", |field| field.integer(0, u32::MAX.into()))?;
        }
        let mut variants = Vec::new();
        for variant in root.read("variants", Field::entries)?.unwrap_or_default() {
            check_name("a variant's name", variant.key()).map_err(|why| variant.key_error(why))?;
            variants.push((
                Some(variant.key().into()),
                setup::read(variant.allow(&setup::KEYS)?, &common, settings)?,
            ));
        }
        if variants.is_empty() {
            variants.push((None, common));
        }

        let track = root.read("track", |field| match field.value.as_bool() {
            Some(tracked) => Ok(tracked.then(|| DEFAULT_TRACK.into())),
            None => field.name().map(Some),
        })?;
        Ok(Self {
            name: root.read("name", Field::name)?,
            labels: root.read("labels", read_labels)?.unwrap_or_default(),
            track: track.unwrap_or_else(|| Some(DEFAULT_TRACK.into())),
            priority: root
                .read("priority", |field| {
                    field.integer(-limits::PRIORITY, limits::PRIORITY)
                })?
                .unwrap_or(0) as i32,
            schedule: root.read("schedule", read_schedule)?,
            sweeps,
            variants,
            launches: launches.unwrap_or_default(),
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            seed: seed.map(|seed| seed as u32),
            compare: root.read("compare", read_compare)?,
            root,
        })
    }

    pub fn launchers(&self) -> BTreeSet<&str> {
        self.variants
            .iter()
            .map(|(_, setup)| setup.launcher.as_str())
            .collect()
    }

    /// Where a key of a variant's set-up was given, or else the nearest place.
    pub fn setup_field(&self, variant: Option<&str>, key: &str) -> Field<'a> {
        let own = variant.and_then(|name| self.root.get("variants")?.get(name)?.get(key));
        own.or_else(|| self.root.get("run")?.get(key))
            .unwrap_or_else(|| self.sweeps[0].nearest(&["kernel"]))
    }

    /// Where a sweep gives a parameter, or else its kernel.
    pub fn param_field(&self, sweep: usize, name: &str) -> Field<'a> {
        let sweep = &self.sweeps[sweep];
        let mut tables = ["params", "derive", "zip"]
            .into_iter()
            .filter_map(|key| sweep.get(key))
            .flat_map(|field| field.any_items());
        tables
            .find_map(|table| table.get(name))
            .or_else(|| sweep.get(name))
            .unwrap_or_else(|| sweep.nearest(&["kernel"]))
    }
}

fn read_labels(field: &Field) -> Result<Labels> {
    let entries = field.entries()?;
    if entries.len() > limits::LABELS {
        return Err(field.must(format!("may have at most {} entries", limits::LABELS)));
    }
    let read = |entry: &Field| {
        check_name("a label's key", entry.key()).map_err(|why| entry.key_error(why))?;
        if entry.value.is_float() {
            return Err(entry.must("would lose digits as a number: put it in quotes"));
        }
        Ok((
            entry.key().into(),
            if entry.value.as_str() == Some("") {
                String::new()
            } else {
                entry.name()?
            },
        ))
    };
    entries.iter().map(read).collect()
}

fn read_launches(field: &Field) -> Result<Launches> {
    let count = |field: &Field| {
        field
            .integer(1, limits::LAUNCHES_PER_POINT.into())
            .map(|count| count as u32)
    };
    if !field.value.is_table() {
        return count(field).map(|count| Launches {
            min: count,
            max: count,
            precision: None,
        });
    }
    field.allow(&["min", "max", "precision"])?;
    let (min, max) = (field.read("min", count)?, field.read("max", count)?);
    let min = min.unwrap_or(6.min(max.unwrap_or(6)));
    let max = max.unwrap_or(min.max(30));
    if max < min {
        return Err(field
            .nearest(&["max"])
            .must(format!("must be at least `min`, which is {min}")));
    }
    Ok(Launches {
        min,
        max,
        precision: Some(field.read("precision", Field::percentage)?.unwrap_or(0.05)),
    })
}

fn read_schedule(field: &Field) -> Result<Schedule> {
    field.allow(&["cron", "zone"])?;
    let needed = |key| {
        field.read(key, Field::name)?.ok_or_else(|| {
            field.must(
                "needs `cron` and `zone`, as in { cron = \"0 2 * * *\", zone = \"Europe/Rome\" }",
            )
        })
    };
    let schedule = Schedule {
        cron: needed("cron")?,
        zone: needed("zone")?,
    };
    schedule
        .next_after(Default::default())
        .map_err(|(key, why)| field.nearest(&[key]).must(why))?;
    Ok(schedule)
}

fn read_compare(field: &Field) -> Result<Compare> {
    field.allow(&[
        "baseline",
        "against",
        "fail_if_slower",
        "metrics",
        "on_inconclusive",
    ])?;
    let baseline = field.read("baseline", |baseline| {
        let mut entries = baseline.entries()?;
        if let Some(at) = entries.iter().position(|entry| entry.key() == "params") {
            let params = entries.remove(at).entries()?;
            entries.extend(params);
        }
        entries
            .iter()
            .map(|entry| Ok((entry.key().into(), entry.scalar()?)))
            .collect()
    })?;
    let against = field.read("against", |against| {
        match &against.allow(&["experiment", "labels"])?.entries()?[..] {
            [id] if id.key() == "experiment" => {
                Ok(Against::Experiment(ExperimentId(id.integer(1, i64::MAX)?)))
            }
            [labels] => read_labels(labels).map(Against::Labels),
            _ => Err(against.must("needs either `experiment` or `labels`")),
        }
    })?;
    if baseline.is_some() == against.is_some() {
        return Err(field.must(
            "needs either `baseline`, within this experiment, or `against`, an earlier one",
        ));
    }
    let metrics = field.read("metrics", Field::items)?.unwrap_or_default();
    Ok(Compare {
        baseline,
        against,
        fail_if_slower: field.read("fail_if_slower", Field::percentage)?,
        metrics: metrics.iter().map(Field::name).collect::<Result<_>>()?,
        fail_if_inconclusive: field.read("on_inconclusive", Field::choice)?
            == Some(OnInconclusive::Fail),
    })
}
