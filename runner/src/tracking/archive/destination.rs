//! Moves an archive's records to the machine and the track that the user names.

use super::records::Record;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;

/// Where an archive's history is to go, instead of where it was.
pub struct Destination {
    machine: Option<Replacement>,
    track: Option<Replacement>,
}

/// Replaces one name, the first that it meets. Different things must stay apart, so it refuses
/// to replace a second.
struct Replacement {
    /// `machine` or `track`.
    option: &'static str,
    new_name: String,
    old_name: Option<String>,
}

impl Destination {
    pub fn new(machine: Option<String>, track: Option<String>) -> Self {
        Self {
            machine: machine.map(|name| Replacement::new("machine", name)),
            track: track.map(|name| Replacement::new("track", name)),
        }
    }

    /// Moves the next record of the archive. An experiment without a track stays out of every
    /// history, and a note about another machine than that of the experiments stays with it.
    pub fn apply(&mut self, mut record: Record) -> Result<Record, Diagnostic> {
        match &mut record {
            Record::Experiment(experiment) => {
                if let Some(machine) = &mut self.machine {
                    // The name that the user gives is all that says which machine is meant.
                    experiment.machines.clear();
                    for point in &mut experiment.points {
                        machine.replace(&mut point.machine)?;
                    }
                }
                if let (Some(track), Some(name)) = (&mut self.track, &mut experiment.track) {
                    track.replace(name)?;
                }
            }
            Record::Note(note) => {
                if let Some(machine) = &self.machine
                    && note.machine.is_some()
                    && note.machine == machine.old_name
                {
                    note.machine = Some(machine.new_name.clone());
                }
            }
            Record::RanksweepArchive(_)
            | Record::Launch(_)
            | Record::ProfiledLaunch(_)
            | Record::Evidence(_)
            | Record::Alert(_)
            | Record::End => {}
        }
        Ok(record)
    }

    /// Names the options for which the records so far had nothing to move.
    pub fn unused_options(&self) -> impl Iterator<Item = &'static str> {
        let replacements = self.machine.iter().chain(&self.track);
        replacements
            .filter(|replacement| replacement.old_name.is_none())
            .map(|replacement| replacement.option)
    }
}

impl Replacement {
    fn new(option: &'static str, new_name: String) -> Self {
        Self {
            option,
            new_name,
            old_name: None,
        }
    }

    fn replace(&mut self, name: &mut String) -> Result<(), Diagnostic> {
        let old_name = self.old_name.get_or_insert_with(|| name.clone());
        if old_name != name {
            let option = self.option;
            let problem = format!(
                "this archive holds more than one {option} (`{}` and `{}`), \
                 and `{option}` would mix their histories",
                clip(old_name, 40),
                clip(name, 40)
            );
            return Err(Diagnostic::new(problem).help(format!("leave out --{option}")));
        }
        name.clone_from(&self.new_name);
        Ok(())
    }
}
