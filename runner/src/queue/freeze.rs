//! Takes the definitions that an experiment runs out of the settings, so that later edits cannot
//! reach it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{NewPoint, Queue, fit};
use crate::base::background::compute;
use crate::base::error::{Error, Result};
use crate::base::fingerprint::fingerprint;
use crate::base::ids::ExperimentId;
use crate::base::{limits, units};
use crate::experiment::plan::Point;
use crate::experiment::settings::{Definitions, Program, Settings, Wrapper, fill};

/// Copies these launchers and programs from the settings, with the text of the programs' templates.
///
/// Names that the settings do not have are passed over, such as those of the worker's kernels.
pub fn select<'a>(
    settings: &Settings,
    launchers: impl IntoIterator<Item = &'a String>,
    programs: impl IntoIterator<Item = &'a String>,
) -> Result<Definitions> {
    let mut definitions = Definitions::default();
    for name in launchers.into_iter().unique() {
        if let Some(launcher) = settings.launchers.get(name) {
            definitions.launchers.insert(name.clone(), launcher.clone());
        }
    }
    for name in programs.into_iter().unique() {
        let Some(mut program) = settings.programs.get(name).cloned() else {
            continue;
        };
        read_templates(&mut program)?;
        definitions.programs.insert(name.clone(), program);
    }
    Ok(definitions)
}

/// Copies from the settings what stored points use.
pub fn select_for(settings: &Settings, points: &[NewPoint]) -> Result<Definitions> {
    let launchers = points.iter().map(|planned| &planned.point.setup.launcher);
    let programs = points
        .iter()
        .filter(|planned| planned.is_program())
        .map(|planned| &planned.point.kernel);
    let mut definitions = select(settings, launchers, programs)?;
    definitions.wrappers = select_wrappers(settings, points.iter().map(|planned| &planned.point));
    Ok(definitions)
}

/// Copies from the settings the wrappers that these points name.
pub fn select_wrappers<'a>(
    settings: &Settings,
    points: impl IntoIterator<Item = &'a Point>,
) -> BTreeMap<String, Wrapper> {
    let names = points.into_iter().flat_map(|point| &point.setup.wrapper);
    names
        .unique()
        .filter_map(|name| Some((name.clone(), settings.wrappers.get(name)?.clone())))
        .collect()
}

/// Gives a program the text of its templates. A stored program keeps those that it has.
pub fn read_templates(program: &mut Program) -> Result<()> {
    for path in &program.templates {
        if !program.frozen.templates.contains_key(path) {
            let text = read_template(&program.info.name, path)?;
            program.frozen.templates.insert(path.clone(), text);
        }
    }
    Ok(())
}

fn read_template(program: &str, path: &Path) -> Result<String> {
    let refusal = |why: String| {
        let path = path.display();
        Error::invalid(format!("the template {path} of program `{program}` {why}"))
    };
    if !path.is_file() {
        return Err(refusal("does not exist, or is not a file".into()));
    }
    let most = limits::TEMPLATE_BYTES as u64;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| refusal(format!("cannot be read: {error}")))?;
    if bytes.len() > limits::TEMPLATE_BYTES {
        return Err(refusal(format!(
            "is larger than the limit of {}: move its bulk to `inputs`",
            units::size(most)
        )));
    }
    String::from_utf8(bytes).map_err(|_| refusal("is not text: save it as UTF-8".into()))
}

impl Queue {
    /// Completes definitions that are about to be stored, with the steps too slow for `check`.
    pub(super) async fn freeze(
        &self,
        mut definitions: Definitions,
        points: &[NewPoint],
    ) -> Result<Definitions> {
        for (name, program) in &mut definitions.programs {
            for input in inputs_of(name, program, points) {
                record_input(program, input).await?;
            }
        }
        for (name, launcher) in &definitions.launchers {
            // A repeat keeps the files of the experiment that it repeats.
            if !definitions.commands.contains_key(name) {
                let programs = executables_of(name, &definitions, points);
                let files = self
                    .launchers
                    .locate_commands(name, launcher, programs)
                    .await;
                definitions.commands.insert(name.clone(), files);
            }
        }
        Ok(definitions)
    }

    /// Gives definitions to an experiment that was queued by a release that stored none.
    ///
    /// They are taken from today's settings, and only if those still describe what was planned.
    pub(super) async fn freeze_late(&self, id: ExperimentId) -> Result<()> {
        if self.store.definitions(id).await?.is_some() {
            return Ok(());
        }
        let settings = self.settings.current()?;
        let outline = self.store.outline(id).await?;
        let points = self.store.points(id).await?;
        let definitions = select_for(&settings, &points)?;
        fit::check_unchanged(&definitions, &outline, &points).map_err(|misfit| {
            Error::Conflict(format!(
                "an older release queued it, and {misfit}: \
                 restore the settings that it was submitted under, or cancel it"
            ))
        })?;
        let mut definitions = self.freeze(definitions, &points).await?;
        self.pin_workers_late(id, &settings, &mut definitions, &points)
            .await?;
        self.store.put_definitions(id, &definitions).await
    }
}

/// The executables of the programs and wrappers that a launcher starts, as the settings name them.
fn executables_of(
    launcher: &str,
    definitions: &Definitions,
    points: &[NewPoint],
) -> BTreeSet<PathBuf> {
    let wrappers = definitions.wrappers.values();
    points
        .iter()
        .map(|planned| &planned.point)
        .filter(|point| point.setup.launcher == launcher)
        .filter(|point| point.setup.commit.is_none())
        .filter_map(|point| Some(definitions.programs.get(&point.kernel)?.executable(point)))
        .chain(wrappers.map(|wrapper| wrapper.path.clone()))
        .collect()
}

/// The inputs that any of a program's points copies.
fn inputs_of(name: &str, program: &Program, points: &[NewPoint]) -> BTreeSet<PathBuf> {
    points
        .iter()
        .filter(|planned| planned.point.kernel == name)
        .cartesian_product(&program.inputs)
        .map(|(planned, input)| fill(&input.to_string_lossy(), &planned.point).into())
        .collect()
}

/// Notes an input's fingerprint, which each launch holds its copy against.
///
/// An input that this host cannot read is left to the launch, since compute nodes may see more.
/// One that differs from a fingerprint taken earlier is refused.
async fn record_input(program: &mut Program, input: PathBuf) -> Result<()> {
    let path = input.clone();
    let Ok(current) = compute(move || fingerprint(&path)).await? else {
        return Ok(());
    };
    match program.frozen.inputs.insert(input.clone(), current.clone()) {
        Some(earlier) if earlier != current => Err(Error::Conflict(format!(
            "the input {} has changed since the experiment ran",
            input.display()
        ))),
        _ => Ok(()),
    }
}
