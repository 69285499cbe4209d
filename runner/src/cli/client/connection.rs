//! A command's way to the API, which outlasts the process that answers.
//!
//! When that process goes, the connection finds the next owner of the data folder or becomes it,
//! or waits for the server to come back, and then sends the request again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::runtime::Handle;

use super::endpoint::{Answer, AttemptError, Endpoint};
use super::link::{Answerer, Link, find_access, find_access_after_server};
use super::owner::FolderAccess;
use super::patience::{Patience, Peer};
use super::request::Request;
use super::target::Target;
use super::watchdog::Watchdog;
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::cli::failure::{Failure, Result};
use crate::database::folder::Advert;
use crate::queue::{Experiment, Role};

/// How long an interrupted command waits for each of its last answers.
const LAST_ANSWER: Duration = Duration::from_secs(5);

const DOWNLOAD_BUFFER_BYTES: usize = 1 << 16;

/// What a command needs of the service.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// The role that this process takes if it comes to own the folder.
    pub role: Role,
    /// Whether the operator's settings shape the command's result.
    pub uses_settings: bool,
}

/// It links up at the first request, so that bad input is refused before a folder is touched.
pub struct Connection {
    target: Target,
    purpose: Purpose,
    pub runtime: Handle,
    state: Mutex<ConnectionState>,
    began_following: Condvar,
}

/// What a connection has learned so far.
#[derive(Default)]
struct ConnectionState {
    link: Option<Link>,
    has_had_answer: bool,
    /// The last server that owned the folder while this command ran.
    former_server: Option<Advert>,
    /// The experiment that the command waits for, and that every new owner must be asked to run.
    followed: Option<ExperimentId>,
    /// Whether an interrupt concerns the whole backfill of the followed experiment.
    follows_backfill: bool,
}

/// What an interrupted command leaves behind.
pub enum Parting {
    /// No experiment is known to have been queued.
    NothingKnown,
    /// The experiment goes on when it is resumed.
    Halted(ExperimentId),
    /// Another process may still be running the experiment.
    StillQueued(ExperimentId),
    /// It followed the backfill that this experiment belongs to.
    Backfill { id: ExperimentId, is_halted: bool },
}

impl Connection {
    pub fn new(target: Target, purpose: Purpose, runtime: &Handle) -> Self {
        Self {
            target,
            purpose,
            runtime: runtime.clone(),
            state: Mutex::default(),
            began_following: Condvar::new(),
        }
    }

    pub fn json<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.exchange(&request, Answer::json, None)
    }

    /// As [`Self::json`], but gives `None` if the service does not have what the request names.
    pub fn json_if_found<T: DeserializeOwned>(&self, mut request: Request) -> Result<Option<T>> {
        request.may_find_nothing = true;
        self.exchange(&request, Answer::json, Some(None))
    }

    /// As [`Self::json`], for a few fields of an answer that is too large to hold.
    pub fn part_of_json<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.exchange(&request, Answer::part_of_json, None)
    }

    pub fn text(&self, request: Request) -> Result<String> {
        self.exchange(&request, Answer::text, None)
    }

    /// Sends a request whose answer has no content.
    pub fn send(&self, request: Request) -> Result {
        self.exchange(&request, |_| Ok(()), None)
    }

    /// Sends a request after which the thing that it names is gone, such as a deletion.
    ///
    /// If a repeat finds it missing, then the attempt whose answer was lost has done the work.
    pub fn remove(&self, request: Request) -> Result {
        self.exchange(&request, |_| Ok(()), Some(()))
    }

    /// Gives an answer as it arrives. Nothing repeats the request if the answer then breaks off.
    pub fn stream(&self, request: Request) -> Result<impl Read> {
        self.exchange(&request, |answer| Ok(answer.0), None)
    }

    /// Fills a file with an answer, and starts again if that breaks off.
    pub fn download(
        &self,
        request: Request,
        mut file: &File,
        unwritable: impl Fn(io::Error) -> Failure,
    ) -> Result {
        let write_failed = |error| AttemptError::Final(unwritable(error));
        let save = |answer: Answer| {
            file.set_len(0)
                .and_then(|()| file.rewind())
                .map_err(write_failed)?;
            let mut body = BufReader::with_capacity(DOWNLOAD_BUFFER_BYTES, answer.0);
            loop {
                let piece = body.fill_buf().map_err(AttemptError::broken_off)?;
                let length = piece.len();
                if length == 0 {
                    return Ok(());
                }
                file.write_all(piece).map_err(write_failed)?;
                body.consume(length);
            }
        };
        self.exchange(&request, save, None)
    }

    /// Tells whether a server answers, so that queued work goes on after this command.
    pub fn has_server(&self) -> Result<bool> {
        Ok(self.linked()?.link.as_ref().is_some_and(Link::is_to_server))
    }

    /// Gives the folder that the command works on, or `None` under `--server`.
    pub fn data_folder(&self) -> Option<&Path> {
        match &self.target {
            Target::Folder(folder) => Some(&folder.path),
            Target::Server { .. } => None,
        }
    }

    pub fn is_owner(&self) -> Result<bool> {
        Ok(self.linked()?.is_owner())
    }

    /// Gives the options with which another command reaches the same folder or server.
    pub fn target_options(&self) -> String {
        self.target.options()
    }

    /// Has every later owner of the folder go on with an experiment.
    pub fn follow(&self, id: ExperimentId) {
        self.state().followed = Some(id);
        self.began_following.notify_all();
    }

    /// Has an interrupt pause the whole backfill that the followed experiment belongs to.
    pub fn follow_backfill(&self) {
        self.state().follows_backfill = true;
    }

    /// Frees the folder if this process only stands in for a server, and a server wants it back.
    pub fn make_way_for_server(&self) {
        let mut state = self.state();
        let is_wanted = |link: &mut Link| match &link.answerer {
            Answerer::ThisProcess(owner) => owner.folder().is_wanted_by_server(),
            _ => false,
        };
        if state.former_server.is_some() {
            state.link.take_if(is_wanted);
        }
    }

    /// Stops the service, if it runs in this process.
    pub fn close(&self) {
        self.state().link.take();
    }

    /// Ends an interrupted command's work, from another thread than the command's own.
    ///
    /// With `pauses`, an experiment that another process runs is paused. `exit` must end the
    /// process. Until it has, the command's thread is kept from linking up again.
    pub fn abandon(&self, pauses: bool, exit: impl FnOnce(Parting)) {
        // A submission that is under way gets the time to tell its experiment's id.
        let is_submitting =
            |state: &mut ConnectionState| state.link.is_some() && state.followed.is_none();
        let (mut state, _) = self
            .began_following
            .wait_timeout_while(self.state(), LAST_ANSWER, is_submitting)
            .unwrap_or_else(PoisonError::into_inner);
        let was_owner = state.is_owner();
        let other_process = state.link.take().filter(|_| !was_owner);
        let follows_backfill = state.follows_backfill;
        let action = if follows_backfill {
            "backfill/pause"
        } else {
            "pause"
        };
        let is_paused = |id| {
            let pause = Request::post(format!("experiments/{id}/{action}"));
            other_process
                .is_some_and(|link| link.endpoint.send_within(&pause, Some(LAST_ANSWER)).is_ok())
        };
        exit(match state.followed {
            None => Parting::NothingKnown,
            Some(id) if follows_backfill => Parting::Backfill {
                id,
                is_halted: was_owner || is_paused(id),
            },
            Some(id) if was_owner || pauses && is_paused(id) => Parting::Halted(id),
            Some(id) => Parting::StillQueued(id),
        });
    }

    /// Sends a request until `read` has its whole answer, or there is no more hope of one.
    ///
    /// `if_missing` is the result when a request does not find what it names, provided that it is
    /// a repeat or may find nothing.
    fn exchange<T>(
        &self,
        request: &Request,
        mut read: impl FnMut(Answer) -> Result<T, AttemptError>,
        if_missing: Option<T>,
    ) -> Result<T> {
        let mut patience = Patience::default();
        loop {
            let attempt = self.next_attempt(request)?;
            let result = attempt
                .hand_over_experiment()
                .and_then(|()| attempt.endpoint.send(request))
                .and_then(&mut read);
            drop(attempt.watchdog);
            match result {
                Ok(value) => {
                    self.state().has_had_answer = true;
                    return Ok(value);
                }
                Err(AttemptError::NotFound(failure)) => {
                    return if_missing
                        .filter(|_| patience.may_have_arrived || request.may_find_nothing)
                        .ok_or(failure);
                }
                Err(AttemptError::Final(failure)) => return Err(failure),
                Err(AttemptError::Lost(loss, failure)) => {
                    let peer = self.forget_link();
                    if !patience.wait_after(loss, &attempt.endpoint, peer) {
                        return Err(failure);
                    }
                }
            }
        }
    }

    fn next_attempt(&self, request: &Request) -> Result<PreparedAttempt> {
        let was_linked = self.state().link.is_some();
        let state = self.linked()?;
        let link = state.link.as_ref().expect("it was just linked");
        let watch = |pid| Some(Watchdog::start(&link.endpoint, pid, request));
        let needs_asking = !was_linked && !link.is_to_server();
        Ok(PreparedAttempt {
            endpoint: link.endpoint.clone(),
            watchdog: match &link.answerer {
                Answerer::Remote => watch(None),
                Answerer::Neighbour(owner) => watch(Some(owner.process.pid)),
                Answerer::ThisProcess(_) => None,
            },
            to_hand_over: state.followed.filter(|_| needs_asking),
        })
    }

    /// Gives the state with a link in it, and makes one first if there is none.
    fn linked(&self) -> Result<MutexGuard<'_, ConnectionState>> {
        let mut state = self.state();
        if state.link.is_some() {
            return Ok(state);
        }
        let folder = match &self.target {
            Target::Folder(folder) => folder,
            Target::Server { url, token } => {
                state.link = Some(Link::to_server(url, token));
                return Ok(state);
            }
        };
        // A queued experiment holds its own definitions, so any owner can go on with it.
        let needs_settings = self.purpose.uses_settings && state.followed.is_none();
        let former_server = state.former_server.clone();

        // The wait can be long, and an interrupt needs the lock.
        drop(state);
        let access = if former_server.is_some() && self.purpose.role == Role::Run {
            find_access_after_server(folder, needs_settings)?
        } else {
            find_access(folder, needs_settings)?
        };

        let mut state = self.state();
        state.link = Some(match access {
            FolderAccess::Through(owner) => {
                if owner.serving {
                    state.former_server = Some(owner.clone());
                }
                Link::to_neighbour(owner, folder, needs_settings)?
            }
            FolderAccess::Direct(claimed) => {
                let inherited = former_server.map(|server| folder.with_settings_of(&server));
                let wanted = inherited.as_ref().unwrap_or(folder);
                Link::to_this_process(claimed, wanted, self.purpose.role, &self.runtime)?
            }
        });
        Ok(state)
    }

    /// Drops the link to a neighbour whose answer was lost, and says what kind of peer was lost.
    fn forget_link(&self) -> Peer {
        let mut state = self.state();
        state
            .link
            .take_if(|link| matches!(link.answerer, Answerer::Neighbour(_)));
        match self.target {
            Target::Folder(_) => Peer::FolderOwner,
            Target::Server { .. } if state.has_had_answer => Peer::KnownServer,
            Target::Server { .. } => Peer::UntriedServer,
        }
    }

    fn state(&self) -> MutexGuard<'_, ConnectionState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ConnectionState {
    fn is_owner(&self) -> bool {
        let answerer = self.link.as_ref().map(|link| &link.answerer);
        matches!(answerer, Some(Answerer::ThisProcess(_)))
    }
}

/// What one attempt at a request needs, apart from the lock.
struct PreparedAttempt {
    endpoint: Endpoint,
    watchdog: Option<Watchdog>,
    /// The followed experiment, if the owner is new and runs only what it is asked to.
    to_hand_over: Option<ExperimentId>,
}

impl PreparedAttempt {
    /// Asks a new owner to go on with the followed experiment. One that was paused stays so.
    fn hand_over_experiment(&self) -> Result<(), AttemptError> {
        let Some(id) = self.to_hand_over else {
            return Ok(());
        };
        let path = format!("experiments/{id}");
        let experiment: Experiment = self.endpoint.send(&Request::get(&path))?.json()?;
        if matches!(experiment.state, State::Queued | State::Running) {
            self.endpoint.send(&Request::post(path + "/resume"))?;
        }
        Ok(())
    }
}
