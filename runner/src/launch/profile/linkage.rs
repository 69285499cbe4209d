//! Tells a static executable, into which nothing can be preloaded.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// How a 64-bit, little-endian ELF file starts.
const MAGIC: &[u8] = b"\x7fELF\x02\x01";

/// The type of the program header that names the dynamic loader.
const PT_INTERP: u32 = 3;

/// Whether a file is an executable that names no dynamic loader. A script is not.
pub fn is_static(executable: &Path) -> bool {
    segment_types(executable).is_some_and(|types| !types.contains(&PT_INTERP))
}

fn segment_types(executable: &Path) -> Option<Vec<u32>> {
    let file = File::open(executable).ok()?;
    let header: [u8; 64] = bytes_at(&file, 0)?;
    if !header.starts_with(MAGIC) {
        return None;
    }
    let table_start = u64::from_le_bytes(bytes_at(&file, 32)?);
    let entry_size = u64::from(u16::from_le_bytes(bytes_at(&file, 54)?));
    let entry_count = u64::from(u16::from_le_bytes(bytes_at(&file, 56)?));
    (0..entry_count)
        .map(|index| bytes_at(&file, table_start.checked_add(index * entry_size)?))
        .map(|bytes| bytes.map(u32::from_le_bytes))
        .collect()
}

fn bytes_at<const COUNT: usize>(file: &File, offset: u64) -> Option<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    file.read_exact_at(&mut bytes, offset).ok()?;
    Some(bytes)
}
