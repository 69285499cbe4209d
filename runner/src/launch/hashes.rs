//! The SHA-256 of executables, worked out once for each version of a file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sha2::{Digest, Sha256};

use crate::base::files::{Stamp, stamp};

#[derive(Default)]
pub struct Hashes(Mutex<HashMap<PathBuf, HashedFile>>);

struct HashedFile {
    stamp: Stamp,
    hash: String,
}

impl Hashes {
    /// Gives the hash of a file, which is read again only if it has changed.
    pub fn of(&self, path: &Path) -> io::Result<String> {
        let stamp = stamp(path);
        let mut files = self.0.lock().expect("nothing panics under this lock");
        if let Some(file) = files.get(path).filter(|file| file.stamp == stamp) {
            return Ok(file.hash.clone());
        }
        let hash = sha256(File::open(path)?)?;
        let file = HashedFile {
            stamp,
            hash: hash.clone(),
        };
        files.insert(path.into(), file);
        Ok(hash)
    }
}

pub fn sha256(mut source: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}
