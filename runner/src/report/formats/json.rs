//! JSON on one line, for programs.

use std::io::{self, Write};

use serde::Serialize;

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what the API answers has only string keys") + "\n"
}

/// As [`json`], for a value whose text may be too large to hold.
pub(super) fn write_json(value: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut out, value)?;
    out.write_all(b"\n")
}
