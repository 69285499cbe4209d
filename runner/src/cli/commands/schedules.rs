//! `schedule`.

use serde_json::json;

use super::experiment_text::ExperimentText;
use crate::cli::arguments::ScheduleAction;
use crate::cli::client::{Connection, Request, segment};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::tracking::schedules::Scheduled;

pub fn run(api: &Connection, style: Style, action: Option<&ScheduleAction>) -> Result {
    let path = |name: &str| format!("schedules/{}", segment(name));
    let changed: Scheduled = match action.unwrap_or(&ScheduleAction::List) {
        ScheduleAction::List => {
            let schedules: Vec<Scheduled> = api.json(Request::get("schedules"))?;
            return style.show(&schedules, |schedules| table(schedules));
        }
        ScheduleAction::Remove { name, .. } => {
            api.remove(Request::delete(path(name)))?;
            return style.confirm(&json!({"removed": name}));
        }
        ScheduleAction::Add { file, .. } => {
            ExperimentText::read(file)?.send(api, Request::post("schedules"))?
        }
        ScheduleAction::Edit { name, file, .. } => {
            ExperimentText::read(file)?.send(api, Request::put(path(name)))?
        }
        ScheduleAction::Pause { name } => api.json(Request::post(path(name) + "/pause"))?,
        ScheduleAction::Resume { name } => api.json(Request::post(path(name) + "/resume"))?,
    };
    if let Some(replaced) = &changed.replaced {
        let state = if changed.paused {
            ", and is paused as that was"
        } else {
            ""
        };
        terminal::note(format!("it has replaced the schedule `{replaced}`{state}"));
    }
    if !changed.paused && !api.has_server()? {
        terminal::note("schedules run only while `ranksweep serve` does");
    }
    style.show(&changed, |schedule| table(std::slice::from_ref(schedule)))
}

fn table(schedules: &[Scheduled]) -> String {
    let header = [
        "name",
        "cron",
        "zone",
        "next (local time)",
        "last experiment",
        "",
    ];
    output::table(&header, schedules.iter().map(row))
}

fn row(schedule: &Scheduled) -> Vec<String> {
    let next_time = if schedule.paused {
        "paused".into()
    } else {
        schedule.next_at.local_time()
    };
    let last_experiment = schedule.last_experiment.map(|id| id.to_string());
    vec![
        schedule.name.clone(),
        schedule.cron.clone(),
        schedule.zone.clone(),
        next_time,
        last_experiment.unwrap_or_default(),
        schedule.error.clone().unwrap_or_default(),
    ]
}
