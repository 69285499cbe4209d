//! `machines` and `notes`. Each makes the change that is asked for, and then prints the list.

use serde_json::json;

use crate::cli::arguments::{MachineAction, NoteAction};
use crate::cli::client::{Connection, Request, segment};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::tracking::machines::{Machine, Note};

pub fn machines(api: &Connection, style: Style, action: Option<&MachineAction>) -> Result {
    match action {
        Some(MachineAction::Rename { name, new_name }) => {
            let request = Request::patch(format!("machines/{}", segment(name)));
            api.remove(request.json(&json!({"name": new_name})))?;
        }
        Some(MachineAction::Merge { name, into, .. }) => {
            let request = Request::post(format!("machines/{}/merge", segment(name)));
            api.remove(request.json(&json!({"name": into})))?;
        }
        None => {}
    }
    let machines: Vec<Machine> = api.json(Request::get("machines"))?;
    style.show(&machines, |machines| {
        let header = ["machine", "in the settings", "series"];
        output::table(&header, machines.iter().map(machine_row))
    })
}

fn machine_row(machine: &Machine) -> Vec<String> {
    vec![
        machine.name.clone(),
        machine.labels.join(", "),
        machine.series.to_string(),
    ]
}

pub fn notes(api: &Connection, style: Style, action: Option<&NoteAction>) -> Result {
    match action {
        Some(NoteAction::Add(note)) => {
            // The same text at the same time is one note, so a fixed time makes a repeat harmless.
            let now = || jiff::Timestamp::now().to_string();
            let mut dated_note = json!(note);
            dated_note["date"] = note.date.clone().unwrap_or_else(now).into();
            api.send(Request::post("notes").json(&dated_note))?;
        }
        Some(NoteAction::Remove { id, .. }) => {
            api.remove(Request::delete(format!("notes/{id}")))?
        }
        None => {}
    }
    let notes: Vec<Note> = api.json(Request::get("notes"))?;
    style.show(&notes, |notes| {
        output::table(
            &["id", "date", "machine", "note"],
            notes.iter().map(note_row),
        )
    })
}

fn note_row(note: &Note) -> Vec<String> {
    vec![
        note.id.to_string(),
        note.at.local(),
        note.machine.clone().unwrap_or("all".into()),
        note.text.clone(),
    ]
}
