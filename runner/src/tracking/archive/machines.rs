//! How an archive describes a machine, and which machine of this data folder that is.

use serde::{Deserialize, Serialize};

use crate::base::ids::MachineId;
use crate::experiment::settings::LOCAL;
use crate::tracking::series::launchers::MergedLaunchers;

/// A machine as the data folder that wrote the archive knows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ArchivedMachine {
    pub name: String,
    /// What identifies it in every data folder, whatever it is called there.
    pub uids: Vec<String>,
    /// The values of `machine` in the settings that stand for it.
    pub labels: Vec<String>,
    /// The host that the label `local` stood for, if it has that label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The uids of the other machines that once had its name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namesakes: Vec<String>,
    #[serde(skip_serializing_if = "MergedLaunchers::is_empty")]
    pub launchers: MergedLaunchers,
}

/// A machine of this data folder.
#[derive(Debug, sqlx::FromRow)]
pub struct KnownMachine {
    pub id: MachineId,
    pub name: String,
    #[sqlx(json)]
    pub uids: Vec<String>,
    #[sqlx(json)]
    pub labels: Vec<String>,
    /// Each with a number that is the higher, the later the name was given up.
    #[sqlx(json)]
    pub former_names: Vec<(String, i64)>,
}

impl KnownMachine {
    fn has_any_uid(&self, uids: &[String]) -> bool {
        self.uids.iter().any(|uid| uids.contains(uid))
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own == label)
    }

    /// Tells when it last gave up this name, if it ever had it. A label was once a name too.
    fn gave_up(&self, name: &str) -> Option<i64> {
        let former = self.former_names.iter().filter(|(own, _)| own == name);
        let as_label = (self.name == name || self.has_label(name)).then_some(0);
        former.map(|&(_, order)| order).max().or(as_label)
    }
}

impl ArchivedMachine {
    /// A machine of which a file or an option gives only the name.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Describes one of the `known` machines of this data folder, which is on `this_host`.
    pub fn of(machine: &KnownMachine, known: &[KnownMachine], this_host: &str) -> Self {
        let namesakes = known
            .iter()
            .filter(|other| other.id != machine.id && other.gave_up(&machine.name).is_some());
        Self {
            name: machine.name.clone(),
            uids: machine.uids.clone(),
            labels: machine.labels.clone(),
            host: machine.has_label(LOCAL).then(|| this_host.into()),
            namesakes: namesakes.flat_map(|other| other.uids.clone()).collect(),
            launchers: MergedLaunchers::default(),
        }
    }

    /// Finds it among the machines here: by uid, else by its name, else as the last to have that.
    pub fn find_in<'a>(&self, known: &'a [KnownMachine]) -> Option<&'a KnownMachine> {
        let by_uid = known
            .iter()
            .filter(|machine| machine.has_any_uid(&self.uids))
            .min_by_key(|machine| machine.name != self.name);
        let by_name = known
            .iter()
            .filter(|machine| !machine.has_any_uid(&self.namesakes))
            .filter(|machine| machine.gave_up(&self.name).is_some())
            .max_by_key(|machine| (machine.name == self.name, machine.gave_up(&self.name)));
        by_uid.or(by_name)
    }

    /// Whether one of its labels means the same here. `local` does so only on the same host.
    pub fn label_holds_on(&self, label: &str, this_host: &str) -> bool {
        label != LOCAL || self.host.as_deref() == Some(this_host)
    }

    /// Finds a machine other than `chosen` that a bare name could also have meant.
    pub fn earlier_bearer<'a>(
        &self,
        chosen: MachineId,
        known: &'a [KnownMachine],
    ) -> Option<&'a KnownMachine> {
        known
            .iter()
            .filter(|machine| self.uids.is_empty() && machine.id != chosen)
            .find(|machine| machine.gave_up(&self.name).is_some())
    }
}

/// Gives `name` or, if that is taken, the first of `name-2`, `name-3` and so on that is not.
pub fn first_free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    std::iter::once(name.to_owned())
        .chain(numbered)
        .find(|candidate| !is_taken(candidate))
        .expect("there are more numbers than machines")
}
