//! The data folder, which one process owns at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::connections::FILE as DATABASE;
use super::mounts::is_on_network;
use super::owner_lock::{Locking, OwnerLock, open_lock};
use super::reserve::Reserve;
use crate::base::error::{Error, Result};
use crate::base::files::write_atomically;
use crate::base::host::host_name;
use crate::base::random::random_hex;

const WAITING_LOCK: &str = "waiting.lock";
const TOKENS: &str = "tokens.json";
const SERVER: &str = "server.json";

/// In characters.
const SHORTEST_TOKEN: usize = 32;

/// The secrets that guard the API.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub token: String,
    pub read_token: String,
}

impl Tokens {
    pub fn random() -> Self {
        Self {
            token: random_hex::<24>(),
            read_token: random_hex::<24>(),
        }
    }

    /// Reads a folder's tokens, unless they are missing, damaged or short enough to guess.
    fn stored_in(folder: &Path) -> Option<Self> {
        let bytes = fs::read(folder.join(TOKENS)).ok()?;
        let tokens: Self = serde_json::from_slice(&bytes).ok()?;
        let shorter = tokens.token.len().min(tokens.read_token.len());
        (shorter >= SHORTEST_TOKEN).then_some(tokens)
    }
}

/// A process on some host.
#[derive(Clone, Serialize, Deserialize)]
pub struct Process {
    pub host: String,
    pub pid: u32,
}

impl Process {
    pub fn current() -> Self {
        Self {
            host: host_name(),
            pid: std::process::id(),
        }
    }
}

/// How to reach the process that owns a folder. It stands in the lock file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Advert {
    pub url: String,
    #[serde(flatten)]
    pub tokens: Tokens,
    #[serde(flatten)]
    pub process: Process,
    /// Whether it is `serve`, and so will stay.
    pub serving: bool,
    /// The path of its settings file. Earlier releases do not tell it.
    pub settings: Option<String>,
    /// See [`Folder::owner_key`]. It is left out of `server.json`, which is handed to scripts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_key: Option<String>,
}

/// What came of an attempt to own a folder.
pub enum Claim {
    Owned(Folder),
    /// Another process owns it, and takes requests.
    Advertised(Advert),
    /// Another process owns it, but is starting, stopping or only visiting.
    Busy(Option<Process>),
}

/// A data folder that this process owns.
pub struct Folder {
    pub path: PathBuf,
    pub on_network: bool,
    pub reserve: Reserve,
    /// Shows that a command has access to the folder, which no token does. It is new for each
    /// process that owns the folder, and stands only in the lock file.
    pub owner_key: String,
    lock: OwnerLock,
}

impl Folder {
    /// Tries once to own a folder, and makes it if there is none.
    pub fn claim(path: &Path) -> Result<Claim> {
        let unusable = |error: io::Error| {
            Error::invalid(format!(
                "the data folder {} cannot be used: {error}; choose another with --data",
                path.display()
            ))
        };
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)
            .map_err(unusable)?;
        let path = path.canonicalize()?;
        let on_network = is_on_network("/proc".as_ref(), &path)?;
        let lock = match OwnerLock::try_take(&path).map_err(unusable)? {
            Locking::Taken(lock) => lock,
            Locking::Held { notice } => return Ok(read_other_owner(&notice)),
        };
        let folder = Self {
            reserve: Reserve::new(&path),
            owner_key: random_hex::<24>(),
            path,
            on_network,
            lock,
        };
        // An owner that was killed has left its advert behind.
        folder.withdraw();
        Ok(Claim::Owned(folder))
    }

    /// Gives the tokens that outlast a restart, so that links and scripts go on working.
    ///
    /// New ones are made if their file was deleted.
    pub fn lasting_tokens(&self) -> Result<Tokens> {
        if let Some(tokens) = Tokens::stored_in(&self.path) {
            return Ok(tokens);
        }
        let tokens = Tokens::random();
        write_atomically(&self.path.join(TOKENS), &to_json(&tokens))?;
        Ok(tokens)
    }

    /// Tells other commands how to reach this process, and scripts too if it is a server.
    pub fn advertise(&self, advert: &Advert) -> Result<()> {
        self.lock.write_notice(&to_json(advert))?;
        if advert.serving {
            let for_scripts = Advert {
                owner_key: None,
                ..advert.clone()
            };
            write_atomically(&self.path.join(SERVER), &to_json(&for_scripts))?;
        }
        Ok(())
    }

    /// Takes the advert back, and leaves only whom others are waiting for. It works on a full disk.
    pub fn withdraw(&self) {
        _ = self.lock.erase_notice();
        _ = self.lock.write_notice(&to_json(&Process::current()));
        _ = fs::remove_file(self.path.join(SERVER));
    }

    /// Lets another process own the folder. This one must have finished with it.
    pub fn release(&self) {
        self.lock.release();
    }

    /// Tells whether a server has called [`ask_for`], and is still waiting.
    pub fn is_wanted_by_server(&self) -> bool {
        let attempt = open_lock(&self.path.join(WAITING_LOCK)).map(|lock| lock.try_lock());
        matches!(attempt, Ok(Err(TryLockError::WouldBlock)))
    }

    /// Fails if the disk is too full to accept or start anything new.
    pub fn check_room(&self) -> Result<()> {
        self.reserve.check_room()
    }
}

/// Shows a folder's owner that a server is waiting, for as long as the result is kept.
pub fn ask_for(folder: &Path) -> Option<File> {
    let lock = open_lock(&folder.join(WAITING_LOCK)).ok()?;
    lock.lock_shared().ok()?;
    Some(lock)
}

/// Tells whether a folder holds results, and is not the one that a server with this token serves.
pub fn belongs_to_another_service(folder: &Path, token: &str) -> bool {
    let has_token = |tokens: Tokens| tokens.token == token || tokens.read_token == token;
    folder.join(DATABASE).exists() && !Tokens::stored_in(folder).is_some_and(has_token)
}

fn read_other_owner(notice: &str) -> Claim {
    match serde_json::from_str(notice) {
        Ok(advert) => Claim::Advertised(advert),
        Err(_) => Claim::Busy(serde_json::from_str(notice).ok()),
    }
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("these values have only string keys")
}
