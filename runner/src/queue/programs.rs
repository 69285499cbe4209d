//! Finds the programs that an experiment's text defines or refers to.

use super::revisions::Submitter;
use super::{Queue, freeze};
use crate::base::error::Result;
use crate::base::text::digest;
use crate::experiment::plan::Plan;
use crate::experiment::settings::{
    ProgramTable, Settings, StoredProgram, Submitted, TableContent, program_tables, with_references,
};
use crate::experiment::site::Sites;

/// An experiment's text, with the programs of its own file.
pub(super) struct Resolved {
    /// As it was given, which is what errors point into.
    pub text: String,
    /// As it is stored, with a reference in place of each program.
    pub stored_text: String,
    pub programs: Vec<StoredProgram>,
    pub submitter: Submitter,
}

impl Queue {
    /// Reads the programs that a text defines, and fetches those that it refers to.
    pub(super) async fn resolve_programs(&self, submitted: Submitted) -> Result<Resolved> {
        let mut programs = Vec::new();
        for table in program_tables(&submitted)? {
            programs.push(self.resolve_table(table).await?);
        }
        Ok(Resolved {
            stored_text: with_references(&submitted.text, &programs)?,
            submitter: Submitter::owner_if(submitted.file.is_some()),
            text: submitted.text,
            programs,
        })
    }

    async fn resolve_table(&self, table: ProgramTable) -> Result<StoredProgram> {
        let ProgramTable {
            name,
            location,
            content,
        } = table;
        match content {
            TableContent::Definition(mut content) => {
                freeze::read_templates(&mut content.program)?;
                let salt = self.store.program_salt().await?;
                Ok(StoredProgram {
                    id: digest(&(salt, &content), 24),
                    content: *content,
                })
            }
            TableContent::Reference(id) => {
                let stored = self.store.stored_program(&id, &name).await?;
                let missing = || {
                    let message = format!("this data folder has no such stored program `{name}`");
                    location.under("stored").error(message).help(
                        "it came from elsewhere, or all that used it was deleted: \
                         submit the file that defines it from the command line",
                    )
                };
                Ok(stored.ok_or_else(missing)?)
            }
        }
    }

    /// Tells of each program that has no effect, or whose name also stands for something else.
    ///
    /// `settings` are the operator's alone.
    pub(super) async fn notes_on_programs(
        &self,
        programs: &[StoredProgram],
        settings: &Settings,
        sites: &Sites,
        plan: &Plan,
    ) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for program in programs {
            let name = program.name();
            if plan.outline.kernel(name).is_none() {
                notes.push(format!(
                    "`programs.{name}` has no effect, since no sweep runs it."
                ));
                continue;
            }
            let mut built_in = sites
                .values()
                .flat_map(|site| site.kernels.iter().flatten());
            let hidden = if settings.programs.contains_key(name) {
                Some("the program of that name in the settings")
            } else {
                let is_kernel = built_in.any(|kernel| kernel.name == name);
                is_kernel.then_some("the built-in kernel of that name")
            };
            notes.extend(hidden.map(|hidden| {
                format!(
                    "This file's `{name}` runs in place of {hidden}. \
                     Histories go by name: rename it if it measures something else."
                )
            }));
        }
        notes.extend(self.notes_on_namesakes(programs, plan).await?);
        Ok(notes)
    }
}
