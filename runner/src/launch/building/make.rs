//! Checks a commit out, runs a build's commands in it, and keeps account of that.

use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::base::text::{plain, plain_lines};
use crate::base::units;
use crate::build::git::{GitError, REPOSITORY_VARIABLES, Repository};
use crate::build::{Build, Compilers, Recipe};
use crate::experiment::settings::Source;
use crate::launch::outcome::{Excerpt, Exit, secrets};
use crate::launch::process::{Environment, MARK, ask, sleep_awake, supervise};
use crate::launch::signal::{Signal, Signals, signalled};
use crate::launch::toolchain::EnvChanges;

/// How much of a log's end each launch's provenance has.
const LOG_END_BYTES: usize = 4_000;

/// What a `make` that started ranksweep would pass on to a build's own.
const OUTER_MAKE_VARIABLES: [&str; 4] = ["MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES"];

/// What ended a build early.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error("it was stopped")]
    Stopped,
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("`{program}` cannot be started: {cause}")]
    NotStarted {
        program: String,
        cause: std::io::Error,
    },
    #[error("`{program}` exited with status {status}")]
    Status { program: String, status: i32 },
    #[error("`{program}` was killed by signal {signal}")]
    Killed { program: String, signal: i32 },
    #[error(
        "it timed out after {}: if it needs longer, raise `timeout` in the program's `source`",
        units::duration(*.0)
    )]
    TimedOut(f64),
}

pub struct Maker<'a> {
    recipe: &'a Recipe,
    compilers: &'a Compilers,
    env: &'a EnvChanges,
    tag: &'a str,
    build: Build,
    log: Excerpt,
    started_at: Instant,
}

impl<'a> Maker<'a> {
    pub fn new(
        id: &str,
        recipe: &'a Recipe,
        compilers: &'a Compilers,
        env: &'a EnvChanges,
        tag: &'a str,
    ) -> Self {
        let variables = compilers.variables.iter();
        let build = Build {
            id: id.into(),
            commit: recipe.commit.clone(),
            commands: recipe
                .commands
                .iter()
                .map(|words| typed(words))
                .join(" && "),
            variables: variables
                .map(|(name, value)| format!("{name}={value}"))
                .join(" "),
            ..Build::default()
        };
        Self {
            recipe,
            compilers,
            env,
            tag,
            build,
            log: Excerpt::default(),
            started_at: Instant::now(),
        }
    }

    /// Builds in `checkout`, which must not exist yet.
    pub async fn make(
        &mut self,
        source: &Source,
        data_folder: &Path,
        checkout: &Path,
        signals: &Signals,
    ) -> Result<(), Setback> {
        tokio::select! {
            () = signalled(signals, Signal::Detach) => return Err(Setback::Stopped),
            () = sleep_awake(Duration::from_secs_f64(source.timeout)) => {
                return Err(Setback::TimedOut(source.timeout));
            }
            prepared = self.prepare(source, data_folder, checkout) => prepared?,
        }
        let mut seconds_left = source.timeout - self.started_at.elapsed().as_secs_f64();
        for words in &self.recipe.commands {
            let (exit, seconds) = self
                .run(words, checkout, seconds_left.max(0.0), signals)
                .await?;
            seconds_left -= seconds;
            let program = words[0].clone();
            match exit {
                Exit::Status(0) => {}
                Exit::Status(status) => return Err(Setback::Status { program, status }),
                Exit::Signal(signal) => return Err(Setback::Killed { program, signal }),
                Exit::TimedOut(_) => return Err(Setback::TimedOut(source.timeout)),
            }
        }
        Ok(())
    }

    /// Checks the commit out, and notes what it and the compilers are.
    async fn prepare(
        &mut self,
        source: &Source,
        data_folder: &Path,
        checkout: &Path,
    ) -> Result<(), GitError> {
        let hash = &self.recipe.commit;
        let repository = Repository::open_with(hash, &source.git, data_folder).await?;
        self.build.subject = repository.resolve(hash).await?.subject;
        self.build.web_address = repository.web_address().await;
        repository
            .check_out(hash, checkout, (MARK, self.tag))
            .await?;

        let mut versions = Vec::new();
        for compiler in self.compilers.likely() {
            let answer = ask(self.env.command(compiler).arg("--version"), b"").await;
            let answer = answer.unwrap_or_default();
            let version = answer.lines().find(|line| !line.trim().is_empty());
            let version = plain(version.unwrap_or("no version"));
            versions.push(format!("{}: {version}", compiler.display()));
        }
        self.build.compiler = versions.join("; ");
        Ok(())
    }

    /// Runs one command, and gives how it ended and the seconds that it took.
    async fn run(
        &mut self,
        words: &[String],
        checkout: &Path,
        seconds: f64,
        signals: &Signals,
    ) -> Result<(Exit, f64), Setback> {
        let program = &words[0];
        let mut command = if program.contains('/') {
            self.env.command(checkout.join(program))
        } else {
            self.env.command(program)
        };
        command
            .args(&words[1..])
            .current_dir(checkout)
            .env("PWD", checkout);
        for name in REPOSITORY_VARIABLES.iter().chain(&OUTER_MAKE_VARIABLES) {
            if !self.env.set.contains_key(*name) {
                command.env_remove(name);
            }
        }
        self.log.push(format!("$ {}\n", typed(words)).as_bytes());
        let stop = signalled(signals, Signal::Detach);
        let supervised = supervise(command, self.tag, seconds, stop, ()).await;
        let supervised = supervised.map_err(|cause| Setback::NotStarted {
            program: program.clone(),
            cause,
        })?;
        let ended = supervised.ok_or(Setback::Stopped)?;
        self.log.push(ended.log.as_bytes());
        if !ended.log.is_empty() && !ended.log.ends_with('\n') {
            self.log.push(b"\n");
        }
        Ok((ended.exit, ended.wall))
    }

    /// Gives the account and the log, without the secrets of the build's `environment`.
    pub fn finish(self, environment: &Environment) -> (Build, String) {
        let mut build = self.build;
        let mut log = self.log.finish();
        let texts = &mut [&mut log, &mut build.commands, &mut build.variables];
        secrets::hide_in_texts(texts, environment);
        let start = log.floor_char_boundary(log.len().saturating_sub(LOG_END_BYTES));
        build.log_end = plain_lines(log[start..].trim_end());
        build.seconds = self.started_at.elapsed().as_secs_f64();
        (build, log)
    }
}

/// A command as a person would type it.
fn typed(words: &[String]) -> String {
    // Quoting would put every `CFLAGS=-O2` in quotes, which no shell needs after the first word.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+=.,:/@%".contains(c);
    let quoted = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.clone(),
    };
    words.iter().map(quoted).join(" ")
}
