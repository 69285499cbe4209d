//! Tells the author of an experiment what can be run, and what their text would run.

use super::{Checked, CheckedPoint, KernelList, NewPoint, Queue, together};
use crate::base::error::{Error, Result};
use crate::experiment::plan::{self, Outline};
use crate::experiment::settings::{LOCAL, Submitted};

impl Queue {
    /// Plans an experiment without queueing it. Its points are listed only `with_points`.
    pub async fn check(&self, source: Submitted, with_points: bool) -> Result<Checked> {
        let prepared = self.prepare(source).await?;
        let outline = prepared.new.outline;
        let points = prepared.new.points;

        let mut notes = outline.notes.clone();
        notes.extend(outline.note_on_idle_requirements());
        notes.extend(together::suggestions(&outline, &points));
        if points.iter().any(|planned| planned.point.oversubscribed) {
            notes.push(
                "Some points have more ranks than cores, so their timings will say little.".into(),
            );
        }
        let seconds_of = |planned: &NewPoint| {
            let wall = planned.expected_wall?;
            Some(together::seconds_of_rounds(
                &outline,
                &planned.point,
                wall,
                outline.launches.min,
            ))
        };
        let launches_of_a_point = match outline.search {
            Some(_) => outline.first_rounds(),
            None => outline.with_profiled(outline.first_rounds()),
        };
        let starting = points.iter().filter(|it| outline.starts_with(&it.point));
        let launches = starting.clone().count() as u64 * u64::from(launches_of_a_point);
        let spared_in_a_round = together::spared_starts(starting.filter(|it| it.point.together));
        let spared_starts = spared_in_a_round as u64 * u64::from(outline.first_rounds());
        // How long a search takes depends on what it finds.
        let expected_seconds: Option<f64> = points.iter().map(seconds_of).sum();
        let expected_seconds = expected_seconds.filter(|_| outline.search.is_none());
        let most_launches = outline.with_profiled(outline.most_launches());
        Ok(Checked {
            name: prepared.new.name,
            point_count: points.len(),
            launches,
            starts: (spared_starts > 0).then(|| launches - spared_starts),
            most_launches: points.len() as u64 * u64::from(most_launches),
            memory_per_host: points.iter().filter_map(memory_per_host).max(),
            expected_seconds,
            node_hours: prepared.node_hours,
            notes,
            commits: outline.commits.keys().cloned().collect(),
            points: points
                .into_iter()
                .filter(|_| with_points)
                .map(|planned| checked_point(&outline, planned))
                .collect(),
        })
    }

    /// Lists the kernels of a launcher's worker, and then the operator's programs.
    ///
    /// A program hides a kernel of the same name. Without `launcher`, the local one is asked.
    pub async fn kernels(&self, launcher: Option<&str>) -> Result<KernelList> {
        let settings = self.settings.current()?;
        let name = launcher.unwrap_or(LOCAL);
        let launcher = settings
            .launcher(name)
            .map_err(|unknown| Error::NotFound(unknown.to_string()))?;

        let mut list = KernelList::default();
        match self.launchers.toolchain(name, launcher, true).await {
            Ok(toolchain) => {
                let built_in = toolchain
                    .catalog
                    .iter()
                    .flat_map(|catalog| &catalog.kernels);
                list.kernels = built_in
                    .filter(|kernel| !settings.programs.contains_key(&kernel.name))
                    .cloned()
                    .collect();
                list.error = toolchain.worker.as_ref().err().map(ToString::to_string);
            }
            Err(why) => list.error = Some(why.to_string()),
        }
        for (name, program) in &settings.programs {
            list.kernels.push(program.info.clone());
            list.programs.push(name.clone());
            if let Some(rows) = &program.rows {
                list.row_keys.insert(name.clone(), rows.keys.clone());
            }
        }
        Ok(list)
    }
}

fn memory_per_host(planned: &NewPoint) -> Option<u64> {
    planned.needs.as_ref().map(|needs| needs.memory_per_host)
}

fn checked_point(outline: &Outline, planned: NewPoint) -> CheckedPoint {
    let label_in = |&sweep: &usize| plan::label_in_sweep(outline, &planned.point, sweep);
    CheckedPoint {
        label: plan::label(outline, &planned.point),
        labels_by_sweep: planned.point.sweeps.iter().map(label_in).collect(),
        memory_per_host: memory_per_host(&planned),
        expected_seconds: planned.expected_wall,
        point: planned.point,
    }
}
