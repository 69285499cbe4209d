//! The data folder, which one process owns at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::reserve::Reserve;
use crate::base::error::{Error, Result};
use crate::base::files::write_atomically;
use crate::base::host::host_name;
use crate::base::random::random_hex;

const LOCK: &str = "owner.lock";
const TOKENS: &str = "tokens.json";
const SERVER: &str = "server.json";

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

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub token: String,
    pub read_token: String,
}

/// How to reach the process that owns a folder.
#[derive(Serialize, Deserialize)]
pub struct Advert {
    pub url: String,
    #[serde(flatten)]
    pub tokens: Tokens,
    pub host: String,
    pub pid: u32,
    /// Whether it is `serve`, and so will stay.
    pub serving: bool,
}

pub enum Claim {
    Owned(Folder),
    /// An owner that is starting, or only visiting, has no advert.
    Taken(Option<Advert>),
}

pub struct Folder {
    pub path: PathBuf,
    pub on_network: bool,
    pub reserve: Reserve,
    lock: File,
}

impl Folder {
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
        let on_network = is_on_network(
            &fs::read_to_string("/proc/self/mounts").unwrap_or_default(),
            &path,
        )
        .map_err(Error::invalid)?;
        let lock = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path.join(LOCK))
            .map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                return Ok(Claim::Taken(
                    serde_json::from_reader(io::BufReader::new(lock)).ok(),
                ));
            }
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
        }
        let folder = Self {
            reserve: Reserve::new(&path),
            path,
            on_network,
            lock,
        };
        folder.withdraw();
        Ok(Claim::Owned(folder))
    }

    /// They last, so that links and scripts survive a restart. Deleting their file makes new ones.
    pub fn tokens(&self) -> Result<Tokens> {
        let path = self.path.join(TOKENS);
        let is_strong = |tokens: &Tokens| tokens.token.len().min(tokens.read_token.len()) >= 32;
        if let Some(tokens) = fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .filter(is_strong)
        {
            return Ok(tokens);
        }
        let tokens = Tokens {
            token: random_hex::<24>(),
            read_token: random_hex::<24>(),
        };
        write_atomically(
            &path,
            &serde_json::to_vec(&tokens).map_err(io::Error::from)?,
        )?;
        Ok(tokens)
    }

    pub fn advertise(&self, url: &str, tokens: &Tokens, serving: bool) -> Result<()> {
        let advert = Advert {
            url: url.into(),
            tokens: tokens.clone(),
            host: host_name(),
            pid: std::process::id(),
            serving,
        };
        let json = serde_json::to_vec(&advert).map_err(io::Error::from)?;
        self.lock.write_all_at(&json, 0)?;
        if serving {
            write_atomically(&self.path.join(SERVER), &json)?;
        }
        Ok(())
    }

    pub fn withdraw(&self) {
        _ = self.lock.set_len(0);
        _ = fs::remove_file(self.path.join(SERVER));
    }

    pub fn check_room(&self) -> Result<()> {
        self.reserve.check_room()
    }
}

/// An error where locks would not keep another host out.
fn is_on_network(mounts: &str, path: &Path) -> Result<bool, String> {
    let fields = mounts
        .lines()
        .map(|line| line.split(' ').collect::<Vec<_>>())
        .filter(|fields| fields.len() >= 4);
    let mount = fields
        .filter(|fields| path.starts_with(fields[1].replace("\\040", " ")))
        .max_by_key(|fields| fields[1].len());
    let Some(fields) = mount.filter(|fields| NETWORK_FILE_SYSTEMS.contains(&fields[2])) else {
        return Ok(false);
    };
    match fields[3]
        .split(',')
        .find(|option| LOCAL_LOCKS.contains(option))
    {
        None => Ok(true),
        Some(option) => Err(format!(
            "{} is on {}, mounted with `{option}`, so two hosts could both write to it: put the data folder on a local disk with --data, and share only the launcher's `spool`",
            path.display(),
            fields[2]
        )),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_network_file_system_needs_locks_that_all_hosts_see() {
        let mounts = "/dev/a / ext4 rw 0 0\nh:/x /home nfs4 rw,local_lock=none 0 0\nm:/y /scratch\\040a lustre rw,localflock 0 0\nt /home/fast tmpfs rw 0 0";
        let ask = |path: &str| super::is_on_network(mounts, path.as_ref());
        assert_eq!(
            ["/homer", "/home/u", "/home/fast/u"].map(ask),
            [Ok(false), Ok(true), Ok(false)]
        );
        assert!(ask("/scratch a/u").unwrap_err().contains("local disk"));
    }
}
