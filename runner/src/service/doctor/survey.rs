//! Looks over the launchers, the programs and the service itself.

use futures_util::future::join_all;
use itertools::Itertools;

use super::launchers;
use crate::base::error::Result;
use crate::base::limits;
use crate::build::git::Repository;
use crate::experiment::review::program_warnings;
use crate::experiment::settings::Program;
use crate::service::Service;
use crate::service::types::{Finding, FindingCollector};

impl Service {
    pub async fn doctor(&self) -> Result<Vec<Finding>> {
        let settings = self.queue.settings.current()?;
        let names = settings.launchers.keys();
        let examinations =
            names.map(|name| launchers::examine(&self.queue.launchers, &settings, name));
        let mut findings = join_all(examinations).await.concat();
        for (name, program) in &settings.programs {
            findings.extend(examine_program(name, program));
            if let Some(source) = &program.source
                && let Err(error) = Repository::open(&source.git, &self.queue.folder.path).await
            {
                let mut about_source = FindingCollector::about(format!("program {name}"));
                about_source.error(error);
                findings.extend(Vec::from(about_source));
            }
        }
        for (name, wrapper) in &settings.wrappers {
            if which::which(&wrapper.path).is_err() {
                let mut about_wrapper = FindingCollector::about(format!("wrapper {name}"));
                about_wrapper.error(format!("{} was not found", wrapper.path.display()));
                findings.extend(Vec::from(about_wrapper));
            }
        }
        for warning in &settings.warnings {
            let mut about_subject = FindingCollector::about(warning.subject.to_string());
            about_subject.warning(&warning.message);
            findings.extend(Vec::from(about_subject));
        }
        findings.extend(self.examine_service().await?);
        Ok(findings)
    }

    async fn examine_service(&self) -> Result<Vec<Finding>> {
        let mut findings = FindingCollector::about("this service".into());
        let folder = &self.queue.folder;
        if let Err(error) = folder.check_room() {
            findings.error(error);
        }
        if folder.on_network {
            findings.warning("the data folder is on a network file system, which is safe but slow");
        }
        let pending_calls = self.tracking.pending_calls().await?;
        let failures = pending_calls.into_iter().filter_map(|call| {
            let error = call.error?;
            Some(format!("webhook `{}` is failing: {error}", call.webhook))
        });
        for failure in failures.unique() {
            findings.warning(failure);
        }
        Ok(findings.into())
    }
}

/// Looks for a program's files, and for keys that have no effect on it.
///
/// Files whose names depend on a build or a point are passed over.
fn examine_program(name: &str, program: &Program) -> Vec<Finding> {
    let mut findings = FindingCollector::about(format!("program {name}"));
    for path in program.family().take(limits::POINTS) {
        if program.source.is_none() && !program.needs_build() && which::which(&path).is_err() {
            findings.error(format!("{} was not found", path.display()));
        }
    }
    for path in program.templates.iter().chain(&program.inputs) {
        let has_placeholder = path.to_string_lossy().contains('{');
        if !has_placeholder && !path.exists() {
            findings.error(format!("{} was not found", path.display()));
        }
    }
    for warning in program_warnings(program) {
        findings.warning(warning);
    }
    findings.into()
}
