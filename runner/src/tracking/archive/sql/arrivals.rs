//! Gives each machine that an import names its place in this data folder.

use std::collections::HashMap;

use sqlx::SqliteConnection;

use super::machines as sql;
use crate::base::error::Result;
use crate::base::host::host_name;
use crate::base::ids::MachineId;
use crate::base::text::check_name;
use crate::tracking::archive::machines::{ArchivedMachine, KnownMachine, first_free};

/// The machines that one import has met, by the names that its records give them.
#[derive(Default)]
pub struct Arrivals {
    described: HashMap<String, ArchivedMachine>,
    /// For each that has its place, a label that stands for it.
    labels: HashMap<String, String>,
    /// What the user may not expect of where they went.
    pub notes: Vec<String>,
}

impl Arrivals {
    /// Takes note of machines. None is stored before something needs its label.
    pub fn describe(&mut self, machines: &[ArchivedMachine]) {
        for machine in machines {
            let entry = self.described.entry(machine.name.clone());
            entry.or_insert_with(|| machine.clone());
        }
    }

    /// Gives a label that stands for the machine that the records call `name`, and adds that
    /// machine if it is new.
    pub async fn label(&mut self, tx: &mut SqliteConnection, name: &str) -> Result<String> {
        if let Some(label) = self.labels.get(name) {
            return Ok(label.clone());
        }
        let described = self.described.remove(name);
        let arriving = described.unwrap_or_else(|| ArchivedMachine::named(name));
        let known = sql::known_machines(tx).await?;
        let (id, name_here) = match arriving.find_in(&known) {
            Some(machine) => (machine.id, machine.name.clone()),
            None => {
                let free_name =
                    first_free(name, |name| known.iter().any(|other| other.name == name));
                let id = sql::add_machine(tx, &free_name, &arriving).await?;
                (id, free_name)
            }
        };
        if name_here != name {
            self.notes
                .push(format!("the machine `{name}` is `{name_here}` here"));
        } else if let Some(other) = arriving.earlier_bearer(id, &known) {
            self.notes.push(format!(
                "`{name}` is taken as the machine that has this name now, \
                 and not as `{}`, which had it before",
                other.name
            ));
        }
        sql::add_uids(tx, id, &arriving.uids).await?;
        self.take_over_labels(tx, &arriving, id, &name_here, &known)
            .await?;
        let spare_label = first_free(&name_here, |label| {
            known.iter().any(|other| other.has_label(label))
        });
        let label = sql::ensure_label(tx, id, &name_here, &spare_label).await?;
        self.labels.insert(name.into(), label.clone());
        Ok(label)
    }

    /// Lets an arriving machine's labels stand for it here too, so that its history goes on.
    async fn take_over_labels(
        &mut self,
        tx: &mut SqliteConnection,
        arriving: &ArchivedMachine,
        id: MachineId,
        name_here: &str,
        known: &[KnownMachine],
    ) -> Result<()> {
        let this_host = host_name();
        for label in &arriving.labels {
            check_name("a machine's label", label)?;
            let bearer = known.iter().find(|machine| machine.has_label(label));
            if bearer.is_some_and(|machine| machine.id == id) || label == name_here {
                sql::add_label(tx, id, label).await?;
            } else if bearer.is_none() && arriving.label_holds_on(label, &this_host) {
                sql::add_label(tx, id, label).await?;
                self.notes.push(format!(
                    "results of the machine `{label}` in the settings now join `{name_here}`"
                ));
            } else {
                let other = bearer.map_or(label, |machine| &machine.name);
                self.notes.push(format!(
                    "`{label}` stood for `{name_here}` where this archive was written, but not \
                     here. If `{other}` is the same machine, `ranksweep machines merge` joins them"
                ));
            }
        }
        Ok(())
    }
}
