//! The whole of `ranksweep.toml`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::allow::Allow;
use super::beside::StoredProgram;
use super::definitions::Definitions;
use super::launcher::{ALLOCATION, LOCAL, LauncherSettings};
use super::program::Program;
use super::service::{Server, TrackingSettings, Webhook};
use super::wrapper::Wrapper;
use crate::base::diagnostic::Diagnostic;
use crate::base::{surrounding_job, text};
use crate::experiment::document::{Document, Field};

pub(super) const SECTIONS: [&str; 7] = [
    "launchers",
    "programs",
    "wrappers",
    "allow",
    "server",
    "tracking",
    "webhooks",
];

#[derive(Clone, Debug)]
pub struct Settings {
    /// It always has [`LOCAL`], and inside a scheduler's job [`ALLOCATION`].
    pub launchers: BTreeMap<String, LauncherSettings>,
    pub programs: BTreeMap<String, Program>,
    pub wrappers: BTreeMap<String, Wrapper>,
    pub allow: Allow,
    pub server: Server,
    pub tracking: TrackingSettings,
    pub webhooks: BTreeMap<String, Webhook>,
    pub warnings: Vec<Warning>,
}

/// Tells of a key that has no effect, where no result is wrong for that.
#[derive(Clone, Debug)]
pub struct Warning {
    pub subject: Subject,
    /// A sentence without its full stop.
    pub message: String,
}

/// The table of the settings that a warning is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Launcher(String),
    Program(String),
    Server,
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launcher(name) => write!(out, "launcher {name}"),
            Self::Program(name) => write!(out, "program {name}"),
            Self::Server => out.write_str("this service"),
        }
    }
}

impl Settings {
    /// Reads settings that include no file. Relative paths in them are taken from `folder`.
    pub fn parse(bytes: &[u8], folder: &Path) -> Result<Self, Diagnostic> {
        let document = Document::parse(text::decode(bytes)?)?;
        let root = document.root();
        root.allow(&SECTIONS)?;
        let mut settings = Self::built_in();
        settings.add(&root, folder)?;
        Ok(settings)
    }

    /// The settings that hold without any file.
    pub(super) fn built_in() -> Self {
        let mut launchers = BTreeMap::from([(LOCAL.into(), LauncherSettings::local())]);
        if let Ok(job) = surrounding_job::current() {
            launchers.insert(ALLOCATION.into(), LauncherSettings::of_job(job));
        }
        Self {
            launchers,
            programs: BTreeMap::new(),
            wrappers: BTreeMap::new(),
            allow: Allow::default(),
            server: Server::default(),
            tracking: TrackingSettings::default(),
            webhooks: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds the sections of one file, which lies in `folder`.
    pub(super) fn add(&mut self, root: &Field, folder: &Path) -> Result<(), Diagnostic> {
        if let Some(allow) = root.read("allow", Allow::read)? {
            self.allow.extend(allow);
        }
        if let Some(server) = root.read("server", Server::read)? {
            self.warn(Subject::Server, server.warnings());
            self.server = server;
        }
        if let Some(tracking) = root.read("tracking", TrackingSettings::read)? {
            self.tracking = tracking;
        }
        for table in root.entries_of("launchers")? {
            let mut warnings = Vec::new();
            let launcher = LauncherSettings::read(&table, folder, &mut warnings)?;
            self.launchers.insert(table.key().into(), launcher);
            self.warn(Subject::Launcher(table.key().into()), warnings);
        }
        for table in root.entries_of("programs")? {
            let mut warnings = Vec::new();
            let program = Program::read(&table, folder, &mut warnings)?;
            self.programs.insert(table.key().into(), program);
            self.warn(Subject::Program(table.key().into()), warnings);
        }
        for table in root.entries_of("wrappers")? {
            let wrapper = Wrapper::read(&table, folder)?;
            self.wrappers.insert(table.key().into(), wrapper);
        }
        for table in root.entries_of("webhooks")? {
            let webhook = Webhook::read(&table)?;
            self.webhooks.insert(table.key().into(), webhook);
        }
        Ok(())
    }

    /// Gives these settings with the programs of an experiment's own file, which hide their namesakes.
    pub fn with_programs(&self, programs: &[StoredProgram]) -> Self {
        let mut settings = self.clone();
        for stored in programs {
            let subject = Subject::Program(stored.name().into());
            settings
                .warnings
                .retain(|warning| warning.subject != subject);
            settings.warn(subject, stored.content.warnings.clone());
            let program = stored.content.program.clone();
            settings.programs.insert(stored.name().into(), program);
        }
        settings
    }

    fn warn(&mut self, subject: Subject, messages: Vec<String>) {
        for message in messages {
            let subject = subject.clone();
            self.warnings.push(Warning { subject, message });
        }
    }

    pub fn definitions(&self) -> Definitions {
        Definitions {
            launchers: self.launchers.clone(),
            programs: self.programs.clone(),
            wrappers: self.wrappers.clone(),
            ..Definitions::default()
        }
    }

    pub fn launcher(&self, name: &str) -> Result<&LauncherSettings, Diagnostic> {
        self.launchers.get(name).ok_or_else(|| {
            if let Some(error) = surrounding_job::current()
                .err()
                .filter(|_| name == ALLOCATION)
            {
                let message = format!("there is no launcher `{name}`, since {error}");
                return Diagnostic::new(message)
                    .help("run this in a job script, on a data folder that no `serve` owns");
            }
            let help = text::suggest(name, self.launchers.keys().map(String::as_str));
            Diagnostic::new(format!("the settings have no launcher `{name}`")).help(help)
        })
    }
}
