//! The data folder, which one process owns at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::connections::FILE as DATABASE;
use super::reserve::Reserve;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::files::write_atomically;
use crate::base::host::host_name;
use crate::base::random::random_hex;

const LOCK: &str = "owner.lock";
const WAITING_LOCK: &str = "waiting.lock";
const TOKENS: &str = "tokens.json";
const SERVER: &str = "server.json";

/// In characters.
const SHORTEST_TOKEN: usize = 32;

const NETWORK_FILE_SYSTEMS: [&str; 9] = [
    "nfs",
    "nfs4",
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "cifs",
    "panfs",
    "fuse.glusterfs",
];

/// The mount options under which a lock holds on one host only.
const LOCAL_LOCKS: [&str; 7] = [
    "nolock",
    "local_lock=all",
    "local_lock=flock",
    "local_lock=posix",
    "localflock",
    "noflock",
    "nobrl",
];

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
    lock: File,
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
        let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
        let on_network = is_on_network(&mounts, &path)?;
        let lock = open_lock(&path.join(LOCK)).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(read_other_owner(lock)),
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
        }
        let folder = Self {
            reserve: Reserve::new(&path),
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
        let json = to_json(advert);
        self.lock.write_all_at(&json, 0)?;
        if advert.serving {
            write_atomically(&self.path.join(SERVER), &json)?;
        }
        Ok(())
    }

    /// Takes the advert back, and leaves only whom others are waiting for. It works on a full disk.
    pub fn withdraw(&self) {
        _ = self.lock.set_len(0);
        _ = self.lock.write_all_at(&to_json(&Process::current()), 0);
        _ = fs::remove_file(self.path.join(SERVER));
    }

    /// Lets another process own the folder. This one must have finished with it.
    pub fn release(&self) {
        _ = self.lock.unlock();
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

fn open_lock(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)
}

fn read_other_owner(lock: File) -> Claim {
    let text = io::read_to_string(lock).unwrap_or_default();
    match serde_json::from_str(&text) {
        Ok(advert) => Claim::Advertised(advert),
        Err(_) => Claim::Busy(serde_json::from_str(&text).ok()),
    }
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("these values have only string keys")
}

/// One line of `/proc/self/mounts`.
struct Mount<'a> {
    point: String,
    file_system: &'a str,
    options: &'a str,
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split(' ').skip(1);
        Some(Self {
            point: fields.next()?.replace("\\040", " "),
            file_system: fields.next()?,
            options: fields.next()?,
        })
    }
}

/// Tells whether a path is on a network file system, and refuses one whose locks other hosts miss.
fn is_on_network(mounts: &str, path: &Path) -> Result<bool, Diagnostic> {
    let innermost = mounts
        .lines()
        .filter_map(Mount::parse)
        .filter(|mount| path.starts_with(&mount.point))
        .max_by_key(|mount| mount.point.len());
    let Some(mount) = innermost.filter(|mount| NETWORK_FILE_SYSTEMS.contains(&mount.file_system))
    else {
        return Ok(false);
    };
    let mut options = mount.options.split(',');
    let Some(option) = options.find(|option| LOCAL_LOCKS.contains(option)) else {
        return Ok(true);
    };
    Err(Diagnostic::new(format!(
        "{} is on {}, mounted with `{option}`, so two hosts could both write to it: \
         put the data folder on a local disk with --data, and share only the launcher's `spool`",
        path.display(),
        mount.file_system
    )))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_network_file_system_needs_locks_that_all_hosts_see() {
        let mounts = "/dev/a / ext4 rw 0 0\n\
            h:/x /home nfs4 rw,local_lock=none 0 0\n\
            m:/y /scratch\\040a lustre rw,localflock 0 0\n\
            t /home/fast tmpfs rw 0 0";
        let ask = |path: &str| super::is_on_network(mounts, path.as_ref());
        assert_eq!(
            ["/homer", "/home/u", "/home/fast/u"].map(ask),
            [Ok(false), Ok(true), Ok(false)]
        );
        assert!(
            ask("/scratch a/u")
                .unwrap_err()
                .message
                .contains("local disk")
        );
    }
}
