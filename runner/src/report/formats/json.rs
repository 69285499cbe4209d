//! JSON on one line, for programs.

use serde::Serialize;

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what the API answers has only string keys") + "\n"
}
