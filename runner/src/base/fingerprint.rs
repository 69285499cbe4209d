//! Tells whether a file or a folder still holds what it held before.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

/// Hashes a file's bytes, or the names and contents of all that is in a folder.
///
/// Links are followed, and the name of `path` itself does not count, so a copy has the fingerprint
/// of its original.
pub fn fingerprint(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    let mut hasher = Sha256::new();
    if metadata.is_dir() {
        hash_folder(path, &mut hasher)?;
    } else if metadata.is_file() {
        hash_file(path, &mut hasher)?;
    } else {
        return Err(io::Error::other("it is neither a file nor a folder"));
    }
    Ok(hex::encode(hasher.finalize()))
}

fn hash_folder(folder: &Path, hasher: &mut Sha256) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        hasher.update(entry.file_name().as_encoded_bytes());
        hasher.update([0]);
        hasher.update(fingerprint(&entry.path())?);
    }
    Ok(())
}

fn hash_file(path: &Path, hasher: &mut Sha256) -> io::Result<()> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    loop {
        let piece = file.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(());
        }
        hasher.update(piece);
        file.consume(length);
    }
}
