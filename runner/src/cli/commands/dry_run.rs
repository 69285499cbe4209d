//! `--dry-run`: says what a destructive command would do, in place of doing it.

use itertools::Itertools;

use super::experiment_text::ExperimentText;
use crate::base::text::plain;
use crate::cli::arguments::{
    ImportAction, MachineAction, NoteAction, ScheduleAction, ServiceCommand,
};
use crate::cli::client::{Connection, Request, segment};
use crate::cli::failure::Result;
use crate::cli::output::Style;
use crate::service::{Consequence, Consequences, PruningConsequences};

/// Makes the dry run that a command asks for. It gives `false` if the command asks for none.
pub fn run_if_asked(command: &ServiceCommand, api: &Connection, style: Style) -> Result<bool> {
    use ServiceCommand::*;

    let get = |path: String| Request::get(format!("dry-run/{path}"));
    let save_schedule = || Request::post("dry-run/save-schedule");
    let consequences: Consequences = match command {
        Prune { older_than, dry } if dry.dry_run => {
            let request = get("prune".into()).parameter("older_than", older_than);
            style.show(&api.json(request)?, describe_pruning)?;
            return Ok(true);
        }
        Delete { ids, dry } if dry.dry_run => {
            api.json(get("delete".into()).parameter("ids", ids.iter().join(",")))?
        }
        Cancel { id, backfill, dry } if dry.dry_run => {
            let action = if *backfill {
                "cancel-backfill"
            } else {
                "cancel"
            };
            api.json(get(format!("{action}/{id}")))?
        }
        Reread { id, dry } if dry.dry_run => api.json(get(format!("reread/{id}")))?,
        Exclude {
            id, series, dry, ..
        } if dry.dry_run => api.json(get(format!("exclude/{id}")).parameter("series", series))?,
        Machines {
            action: Some(MachineAction::Merge { name, into, dry }),
        } if dry.dry_run => {
            api.json(get(format!("merge/{}", segment(name))).parameter("into", into))?
        }
        Imports {
            action: Some(ImportAction::Undo { id, dry }),
        } if dry.dry_run => api.json(get(format!("undo-import/{id}")))?,
        Notes {
            action: Some(NoteAction::Remove { id, dry }),
        } if dry.dry_run => api.json(get(format!("remove-note/{id}")))?,
        Schedule {
            action: Some(action),
        } => match action {
            ScheduleAction::Remove { name, dry } if dry.dry_run => {
                api.json(get(format!("remove-schedule/{}", segment(name))))?
            }
            ScheduleAction::Add { file, dry } if dry.dry_run => {
                ExperimentText::read(file)?.send(api, save_schedule())?
            }
            ScheduleAction::Edit { name, file, dry } if dry.dry_run => {
                ExperimentText::read(file)?.send(api, save_schedule().parameter("edit", name))?
            }
            _ => return Ok(false),
        },
        _ => return Ok(false),
    };
    style.show(&consequences, describe)?;
    Ok(true)
}

fn describe_pruning(pruning: &PruningConsequences) -> String {
    if pruning.consequences.removes.is_empty() {
        format!(
            "This would drop the logs and samples of {}.\n",
            pruning.pruned.describe()
        )
    } else {
        describe(&pruning.consequences)
    }
}

fn describe(consequences: &Consequences) -> String {
    let section = |heading: &str, items: &[Consequence]| {
        let lines = items
            .iter()
            .map(|item| format!("  {}\n", plain(&item.text)));
        format!("{heading}\n{}", lines.format(""))
    };
    let mut text = match consequences.removes.as_slice() {
        [] => "This would remove nothing.\n".into(),
        removes => section("This would remove:", removes),
    };
    if !consequences.dependents.is_empty() {
        text += &section("What depends on it:", &consequences.dependents);
    }
    text + "Nothing was changed.\n"
}
