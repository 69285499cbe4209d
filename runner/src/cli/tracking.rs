//! The commands for series, alerts, schedules, machines and notes.

use serde_json::json;
use ureq::http::Method;

use super::api::segment;
use super::arguments::{AlertAction, MachineAction, NoteAction, ScheduleAction, Tracking};
use super::connection::Connection;
use super::submit::Loaded;
use super::{Done, changes, output};
use crate::base::text::{clip, plain};
use crate::base::units::quantity;
use crate::tracking::alerts::{Alert, AlertPage};
use crate::tracking::machines::{Machine, Note};
use crate::tracking::schedules::Scheduled;
use crate::tracking::series::{History, SeriesPage};

pub fn run(connection: &Connection, command: &Tracking) -> Done {
    let api = &connection.api;
    match command {
        Tracking::Series(filter) => {
            connection.show(&api.get("series").query(filter).json()?, series)
        }
        Tracking::History { series, query } => connection.show(
            &api.get(&format!("series/{series}")).query(query).json()?,
            history,
        ),
        Tracking::Alerts {
            action: None,
            filter,
        } => connection.show(&api.get("alerts").query(filter).json()?, alerts),
        Tracking::Alerts {
            action: Some(action),
            ..
        } => {
            let call = match action {
                AlertAction::Show { id } => api.get(&format!("alerts/{id}")),
                AlertAction::Acknowledge { id } => api.post(&format!("alerts/{id}/acknowledge")),
                AlertAction::Accept { id } => api.post(&format!("alerts/{id}/accept")),
            };
            connection.show(&call.json()?, alert)
        }
        Tracking::Exclude { id, reason, series } => api
            .call(Method::PUT, &format!("experiments/{id}/exclusion"))
            .query(&json!({"series": series}))
            .send_json(&json!({"reason": reason}))
            .map(|_| 0),
        Tracking::Restore { id, series } => api
            .call(Method::DELETE, &format!("experiments/{id}/exclusion"))
            .query(&json!({"series": series}))
            .answer()
            .map(|_| 0),
        Tracking::Schedule { action } => {
            schedule(connection, action.as_ref().unwrap_or(&ScheduleAction::List))
        }
        Tracking::Machines { action } => {
            match action {
                Some(MachineAction::Rename { name, new_name }) => {
                    _ = api
                        .call(Method::PATCH, &format!("machines/{}", segment(name)))
                        .send_json(&json!({"name": new_name}))?
                }
                Some(MachineAction::Merge { name, into }) => {
                    _ = api
                        .post(&format!("machines/{}/merge", segment(name)))
                        .send_json(&json!({"name": into}))?
                }
                None => {}
            }
            let row = |machine: &Machine| {
                vec![
                    machine.name.clone(),
                    machine.labels.join(", "),
                    machine.series.to_string(),
                ]
            };
            connection.show(&api.get("machines").json()?, |all: &Vec<Machine>| {
                output::table(
                    &["machine", "in the settings", "series"],
                    all.iter().map(row),
                )
            })
        }
        Tracking::Notes { action } => {
            match action {
                Some(NoteAction::Add(note)) => _ = api.post("notes").send_json(&json!(note))?,
                Some(NoteAction::Remove { id }) => {
                    _ = api.call(Method::DELETE, &format!("notes/{id}")).answer()?
                }
                None => {}
            }
            let row = |note: &Note| {
                vec![
                    note.id.to_string(),
                    note.at.local(),
                    note.machine.clone().unwrap_or("all".into()),
                    note.text.clone(),
                ]
            };
            connection.show(&api.get("notes").json()?, |all: &Vec<Note>| {
                output::table(&["id", "date", "machine", "note"], all.iter().map(row))
            })
        }
    }
}

fn schedule(connection: &Connection, action: &ScheduleAction) -> Done {
    let (api, path) = (&connection.api, |name: &str, verb: &str| {
        format!("schedules/{}{verb}", segment(name))
    });
    let row = |found: &Scheduled| {
        let next = if found.paused {
            "paused".into()
        } else {
            found.next_at.local()
        };
        let last = found
            .last_experiment
            .map(|id| id.to_string())
            .unwrap_or_default();
        vec![
            found.name.clone(),
            found.cron.clone(),
            found.zone.clone(),
            next,
            last,
            found.error.clone().unwrap_or_default(),
        ]
    };
    let table = |all: &[Scheduled]| {
        output::table(
            &[
                "name",
                "cron",
                "zone",
                "next (local time)",
                "last experiment",
                "",
            ],
            all.iter().map(row),
        )
    };
    let changed: Scheduled = match action {
        ScheduleAction::List => {
            return connection.show(&api.get("schedules").json::<Vec<Scheduled>>()?, |all| {
                table(all)
            });
        }
        ScheduleAction::Remove { name } => {
            return api
                .call(Method::DELETE, &path(name, ""))
                .answer()
                .map(|_| 0);
        }
        ScheduleAction::Add(file) => Loaded::read(file)?.send(connection, api.post("schedules"))?,
        ScheduleAction::Pause { name } => api.post(&path(name, "/pause")).json()?,
        ScheduleAction::Resume { name } => api.post(&path(name, "/resume")).json()?,
    };
    if connection.owner.is_some() && !changed.paused {
        eprintln!("note: schedules run only while `ranksweep serve` does");
    }
    connection.show(&changed, |one| table(std::slice::from_ref(one)))
}

fn series(page: &SeriesPage) -> String {
    page.next
        .iter()
        .for_each(|next| eprintln!("There are more: add --after {next}"));
    let rows = page.series.iter().map(|found| {
        let latest = found
            .recent
            .first()
            .copied()
            .flatten()
            .map_or("none".into(), |value| quantity(value, &found.unit));
        vec![
            found.id.to_string(),
            found.label.clone(),
            found.metric.clone(),
            found.machine.clone(),
            found.track.clone(),
            latest,
            found.alert.map(|id| id.to_string()).unwrap_or_default(),
        ]
    });
    output::table(
        &[
            "id", "point", "metric", "machine", "track", "latest", "alert",
        ],
        rows,
    )
}

fn history(
    History {
        series,
        observations,
        changes,
        notes,
    }: &History,
) -> String {
    let rows = observations.iter().enumerate().map(|(index, run)| {
        let change = changes
            .iter()
            .find(|change| change.index == index)
            .map(changes::describe);
        let is_new = |note: &&Note| {
            note.at <= run.at
                && index
                    .checked_sub(1)
                    .is_some_and(|before| note.at > observations[before].at)
        };
        let remarks = change
            .into_iter()
            .chain(run.failure.clone())
            .chain(run.excluded.as_ref().map(|why| format!("excluded: {why}")));
        let remarks = remarks
            .chain(run.marks.iter().map(|mark| format!("new {}", mark.name)))
            .chain(notes.iter().filter(is_new).map(|note| note.text.clone()));
        let labels = run
            .labels
            .iter()
            .map(|(key, value)| format!("{key}={}", clip(value, 12)))
            .chain(run.imported.then(|| "(imported)".into()));
        let value = run
            .value
            .map_or("FAILED".into(), |value| quantity(value, &series.unit));
        vec![
            run.at.local(),
            run.experiment.to_string(),
            value,
            labels.collect::<Vec<_>>().join(" "),
            remarks.collect::<Vec<_>>().join("; "),
        ]
    });
    let table = output::table(&["date", "experiment", &series.metric, "labels", ""], rows);
    let answer = match changes.last() {
        Some(change) => format!(
            "The last change was on {}, with experiment {}: {}.",
            observations[change.index].at.local(),
            observations[change.index].experiment,
            changes::describe(change)
        ),
        None => "No change was found.".into(),
    };
    format!(
        "{} on {}\n{table}\n{answer}\n",
        plain(&series.label),
        plain(&series.machine)
    )
}

fn alerts(page: &AlertPage) -> String {
    page.next
        .iter()
        .for_each(|next| eprintln!("There are more: add --before {next}"));
    let rows = page.alerts.iter().map(|found| {
        vec![
            found.id.to_string(),
            found.state.to_string(),
            found.at.local(),
            found.machine.clone(),
            found.summary.clone(),
        ]
    });
    output::table(&["id", "state", "since", "machine", "what"], rows)
}

fn alert(found: &Alert) -> String {
    let series = found.series.iter().map(|part| {
        let what = part
            .detail
            .clone()
            .or(part.change.as_ref().map(changes::describe))
            .unwrap_or_default();
        vec![
            part.series.to_string(),
            part.label.clone(),
            part.metric.clone(),
            part.state.to_string(),
            what,
        ]
    });
    let shown = |value: &Option<String>| clip(value.as_deref().unwrap_or("(none)"), 50);
    let causes = found.causes.iter().map(|cause| {
        vec![
            cause.name.clone(),
            shown(&cause.baseline),
            shown(&cause.candidate),
        ]
    });
    let causes = if found.causes.is_empty() {
        "Nothing recorded differs from the run before.\n".into()
    } else {
        output::table(&["likely cause", "before", "after"], causes)
    };
    let series = output::table(&["series", "point", "metric", "state", "what"], series);
    format!(
        "Alert {} is {}: since {} (experiment {}) on {}\n\n{series}\n{causes}",
        found.id,
        found.state,
        found.at.local(),
        found.experiment,
        plain(&found.machine)
    )
}
