//! Gets an experiment the build that one of its points needs: from the cache, or by making it.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tokio::task::block_in_place;

use super::make::{Maker, Setback};
use super::survey::{compilers_for, libraries_of};
use crate::base::files::is_disk_full;
use crate::build::git::{GitError, short_hash};
use crate::build::{Build, BuildCache, BuildFailure, BuildFolder, Held, Recipe};
use crate::experiment::plan::Point;
use crate::experiment::settings::{LOCAL, LauncherSettings, Source};
use crate::launch::batch::{Event, Sink};
use crate::launch::outcome::shows_full_disk;
use crate::launch::prepare::Preparer;
use crate::launch::process::{MachineLock, clear};
use crate::launch::signal::{Signal, Signals, signalled};
use crate::launch::toolchain::changed_environment;
use crate::launch::workplace::is_full;

const PAUSE_FOR_LOCK: Duration = Duration::from_millis(200);

/// A scheduler or systemd signals processes one by one, so a build may die of that before this
/// process hears of it.
const DELAY_OF_FAILURE: Duration = Duration::from_millis(100);
const DELAY_OF_FAILURE_IN_JOB: Duration = Duration::from_secs(2);

/// Why a launch has no build.
pub enum Unbuilt {
    Failed(Box<BuildFailure>),
    /// It cannot be tried, for this reason.
    Refused(String),
    /// It has to wait, for this reason.
    NotNow(String),
    /// The dispatcher asked for its end.
    Stopped,
}

/// One launch's need of a build.
pub struct Need<'a> {
    pub recipe: Recipe,
    /// The file that the launch starts, within the checkout.
    pub executable: PathBuf,
    pub point: &'a Point,
    pub source: &'a Source,
    pub settings: &'a LauncherSettings,
    pub preparer: &'a Preparer,
    /// Its experiment's uid.
    pub experiment: &'a str,
    pub tag: String,
    pub sink: &'a dyn Sink,
    pub signals: &'a Signals,
}

impl Need<'_> {
    /// Once this succeeds, the experiment holds a build that has the executable.
    pub async fn obtain(&self) -> Result<(), Unbuilt> {
        let cache = self.cache();
        let id = match cache.held(self.experiment, &self.recipe) {
            Some(Held::Failure(failure)) => return Err(Unbuilt::Failed(failure)),
            Some(Held::Build(id)) if self.is_intact(&cache.folder(&id)) => id,
            _ => match &self.recipe.kept_build {
                Some(id) => self.hold_kept(id).await?,
                None => self.find_or_make().await?,
            },
        };
        let folder = cache.folder(&id);
        if self.has_executable(&folder) {
            return Ok(());
        }
        Err(Unbuilt::Failed(Box::new(BuildFailure {
            build: folder.build().unwrap_or_default(),
            reason: format!(
                "the build of {} left no executable {} in its checkout: \
                 compare the program's `path` with its `commands`",
                self.subject(),
                self.executable.display()
            ),
            log: std::fs::read_to_string(folder.log_path()).unwrap_or_default(),
        })))
    }

    fn cache(&self) -> BuildCache {
        BuildCache::in_spool(&self.preparer.spool(self.settings))
    }

    /// What is built, for messages.
    fn subject(&self) -> String {
        let commit = short_hash(&self.recipe.commit);
        format!("`{}` at {commit}", self.point.kernel)
    }

    fn has_executable(&self, folder: &BuildFolder) -> bool {
        which::which(folder.checkout().join(&self.executable)).is_ok()
    }

    /// Whether building again would give nothing more.
    fn is_intact(&self, folder: &BuildFolder) -> bool {
        folder.build().is_some()
            && (self.has_executable(folder) || !block_in_place(|| folder.has_lost_files()))
    }

    /// Has the experiment hold an earlier build, which today's compilers could not make again.
    async fn hold_kept(&self, id: &str) -> Result<String, Unbuilt> {
        let cache = self.cache();
        let folder = cache.folder(id);
        let _folder_lock = self.lock_folder(&folder).await?;
        if block_in_place(|| folder.has_lost_files()) {
            let reason = format!("the earlier build of {} is no longer kept", self.subject());
            return Err(Unbuilt::Refused(reason));
        }
        let stored = cache.hold(self.experiment, &self.recipe, &Held::Build(id.into()));
        stored.map_err(|error| self.unwritable(&error))?;
        Ok(id.into())
    }

    /// Has the experiment hold the build that today's compilers give, and returns its id.
    async fn find_or_make(&self) -> Result<String, Unbuilt> {
        let launcher = &self.point.setup.launcher;
        let toolchain = self
            .preparer
            .toolchains
            .get(launcher, self.settings, false)
            .await;
        let toolchain = toolchain.map_err(|error| Unbuilt::Refused(error.to_string()))?;
        let environment = changed_environment(&toolchain.env.set, &toolchain.env.unset);
        let compilers = compilers_for(&self.recipe.commands, &toolchain.env, &environment).await;
        let cache = self.cache();
        let id = block_in_place(|| cache.current_id(self.recipe.build_id(&compilers)));
        let folder = cache.folder(&id);

        let folder_lock = self.lock_folder(&folder).await?;
        let hold = |held| {
            let stored = cache.hold(self.experiment, &self.recipe, &held);
            stored.map_err(|error| self.unwritable(&error))
        };
        if !block_in_place(|| folder.has_lost_files()) {
            folder.mark_used();
            hold(Held::Build(id.clone()))?;
            return Ok(id);
        }

        let _host_lock = self.lock_host().await?;
        block_in_place(|| folder.clear()).map_err(|error| self.unwritable(&error))?;
        self.sink.set_building(true);
        self.announce(Some(format!("{} is being built", self.subject())))
            .await;
        let mut maker = Maker::new(&id, &self.recipe, &compilers, &toolchain.env, &self.tag);
        let data_folder = &self.preparer.data_folder;
        let made = maker
            .make(self.source, data_folder, &folder.checkout(), self.signals)
            .await;
        clear(&self.tag, false).await;
        self.sink.set_building(false);
        let (mut build, log) = maker.finish(&environment);
        let ended = match made {
            Ok(()) => {
                tracing::info!(seconds = build.seconds, "{} was built", self.subject());
                let checkout = folder.checkout();
                build.libraries = libraries_of(&checkout, &self.executable, &toolchain.env).await;
                let stored = block_in_place(|| folder.finish(build, &log));
                let stored = stored.map_err(|error| self.unwritable(&error));
                stored.and_then(|()| hold(Held::Build(id.clone())))
            }
            Err(setback) => Err(self.explain(setback, build, log).await),
        };
        block_in_place(|| {
            if ended.is_err() {
                _ = folder.clear();
            }
            drop(folder_lock);
            cache.trim();
        });
        self.announce(None).await;
        if let Err(Unbuilt::Failed(failure)) = &ended {
            tracing::info!("{}", failure.reason);
            hold(Held::Failure(failure.clone()))?;
        }
        ended.map(|()| id)
    }

    /// Tells a build's own failure from trouble that passes.
    async fn explain(&self, setback: Setback, build: Build, log: String) -> Unbuilt {
        let delay = if self.settings.in_job {
            DELAY_OF_FAILURE_IN_JOB
        } else {
            DELAY_OF_FAILURE
        };
        let stop = tokio::time::timeout(delay, signalled(self.signals, Signal::Detach));
        if matches!(setback, Setback::Stopped) || stop.await.is_ok() {
            return Unbuilt::Stopped;
        }
        if is_full(&self.preparer.spool(self.settings)) {
            return self.unwritable(&io::ErrorKind::StorageFull.into());
        }
        if let Setback::Git(outage @ GitError::Unreachable { .. }) = &setback {
            return Unbuilt::NotNow(outage.to_string());
        }
        // A compiler removes the file that did not fit, so the disk may have some room again.
        let hint = if shows_full_disk(&log) {
            " (its log speaks of a full disk: free some space, and `rerun` it)"
        } else {
            ""
        };
        let reason = format!("the build of {} failed: {setback}{hint}", self.subject());
        Unbuilt::Failed(Box::new(BuildFailure { build, reason, log }))
    }

    fn unwritable(&self, error: &io::Error) -> Unbuilt {
        let spool = self.preparer.spool(self.settings);
        let spool = spool.display();
        if is_disk_full(error) {
            Unbuilt::NotNow(format!(
                "the disk that holds {spool} is full: a build needs room there"
            ))
        } else {
            Unbuilt::Refused(format!("its build cannot be written in {spool}: {error}"))
        }
    }

    async fn announce(&self, reason: Option<String>) {
        // If the database shares a full disk, this cannot be stored until there is room.
        tokio::select! {
            _ = self.sink.accept(Event::Waiting(reason)) => {}
            () = signalled(self.signals, Signal::Detach) => {}
        }
    }

    /// Waits until no other process works on the same build.
    async fn lock_folder(&self, folder: &BuildFolder) -> Result<File, Unbuilt> {
        let mut has_waited = false;
        loop {
            if let Some(lock) = folder.try_lock().map_err(|error| self.unwritable(&error))? {
                if has_waited {
                    self.announce(None).await;
                }
                return Ok(lock);
            }
            if !std::mem::replace(&mut has_waited, true) {
                let reason = format!("{} is being built for another experiment", self.subject());
                self.announce(Some(reason)).await;
            }
            let stop = signalled(self.signals, Signal::Yield);
            if tokio::time::timeout(PAUSE_FOR_LOCK, stop).await.is_ok() {
                return Err(Unbuilt::Stopped);
            }
        }
    }

    /// Takes the lock that each launch on this host takes, so that a build disturbs no timing.
    async fn lock_host(&self) -> Result<MachineLock, Unbuilt> {
        let reason = format!(
            "the build of {} waits until this host is free",
            self.subject()
        );
        let taken = tokio::select! {
            biased;
            () = signalled(self.signals, Signal::Yield) => return Err(Unbuilt::Stopped),
            taken = MachineLock::take(LOCAL, &self.tag, self.announce(Some(reason))) => taken,
        };
        taken.map_err(|error| {
            let reason = format!("the machine's lock cannot be taken: {error}");
            if is_disk_full(&error) {
                Unbuilt::NotNow(reason)
            } else {
                Unbuilt::Refused(reason)
            }
        })
    }
}
