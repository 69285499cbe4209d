//! The fresh folder in which one launch of a program runs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ranksweep_protocol::Check;
use tokio::process::Command;

use super::job::Job;
use super::outcome::{Capture, Evidence, Exit};
use super::process::supervise;
use super::signal::{Signal, Signals, signalled};
use crate::base::text::{clip, plain};
use crate::experiment::plan::Point;
use crate::experiment::settings::{Program, fill};

/// The program's output, for its `verify` command.
const OUTPUT: &str = "ranksweep.log";

/// Removed when it is dropped, unless it is kept.
pub struct Workplace(Option<PathBuf>);

impl Workplace {
    pub fn place(spool: &Path, tag: &str) -> PathBuf {
        spool.join(format!("work-{tag}"))
    }

    pub fn prepare(
        spool: &Path,
        tag: &str,
        program: &Program,
        point: &Point,
    ) -> Result<Self, String> {
        let path = Self::place(spool, tag);
        fs::create_dir_all(&path)
            .map_err(|error| format!("its folder {} cannot be made: {error}", path.display()))?;
        let place = Self(Some(path.clone()));
        let target = |source: &Path| path.join(source.file_name().unwrap_or_default());
        let filled = |source: &Path| PathBuf::from(fill(&source.to_string_lossy(), point));
        for input in program.inputs.iter().map(|input| filled(input)) {
            copy(&input, &target(&input))
                .and_then(|()| program.frozen.check_copy(&input, &target(&input)))
                .map_err(|error| {
                    format!("its input {} cannot be copied: {error}", input.display())
                })?;
        }
        for template in &program.templates {
            let written = program
                .frozen
                .template(template)
                .and_then(|text| fs::write(target(template), fill(&text, point)));
            written.map_err(|error| {
                format!(
                    "its template {} cannot be filled in: {error}",
                    template.display()
                )
            })?;
        }
        Ok(place)
    }

    pub fn path(&self) -> &Path {
        self.0.as_deref().expect("only `keep` takes it")
    }

    pub fn keep(mut self) -> PathBuf {
        self.0.take().expect("only this takes it")
    }

    /// Adds the files that the program wrote and the verdict of `verify`. `false` if it was stopped.
    pub async fn gather(
        &self,
        job: &Job,
        tag: &str,
        log: &str,
        evidence: &mut Evidence,
        signals: &Signals,
    ) -> bool {
        let Some(program) = &job.program else {
            return true;
        };
        for name in program
            .metrics
            .iter()
            .filter_map(|metric| metric.file.as_ref())
            .chain(&program.expect_file)
        {
            if let Ok(text) = read_bounded(&self.path().join(fill(name, &job.order.point))) {
                evidence.files.insert(name.clone(), text);
            }
        }
        let Some((name, words)) = program
            .verify
            .split_first()
            .filter(|_| evidence.exit == Exit::Status(0))
        else {
            return true;
        };
        _ = fs::write(self.path().join(OUTPUT), log);
        let mut command = Command::new(name);
        command
            .args(words.iter().map(|word| fill(word, &job.order.point)))
            .current_dir(self.path())
            .envs(&job.env);
        let (passed, detail) = match supervise(
            command,
            tag,
            job.order.timeout,
            signalled(signals, Signal::Detach),
        )
        .await
        {
            Ok(None) => return false,
            Ok(Some(ended)) if ended.exit == Exit::Status(0) => {
                (true, format!("{name} accepted the result"))
            }
            Ok(Some(ended)) => (
                false,
                format!(
                    "{name} rejected the result: {}",
                    clip(&plain(ended.log.trim()), 300)
                ),
            ),
            Err(error) => (false, format!("{name} cannot be started: {error}")),
        };
        evidence.verified = Some(Check {
            name: "verify".into(),
            passed,
            expected: None,
            observed: None,
            tolerance: None,
            detail: Some(detail),
        });
        true
    }
}

impl Drop for Workplace {
    fn drop(&mut self) {
        self.0.iter().for_each(|path| _ = fs::remove_dir_all(path));
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        entry.and_then(|entry| copy(&entry.path(), &to.join(entry.file_name())))
    })
}

/// The start and the end of a file, as of a log.
fn read_bounded(path: &Path) -> io::Result<String> {
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let (mut file, mut capture, mut buffer) =
        (File::open(path)?, Capture::default(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer)? {
        capture.push(1, &buffer[..count]);
    }
    Ok(capture.finish().1)
}
