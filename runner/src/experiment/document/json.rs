//! Experiments as JSON, for clients that write no TOML.

use serde_json::Value as Json;

use super::syntax::parse;
use crate::base::diagnostic::Diagnostic;

pub fn to_json(source: &str) -> Result<Json, Diagnostic> {
    Ok(serde_json::json!(parse(source)?))
}

/// Writes the TOML that says the same as this JSON. A null leaves its key out.
pub fn from_json(text: &str) -> Result<String, Diagnostic> {
    let mut json: Json = serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("this is not valid JSON: {error}")).on_line(error.line().max(1))
    })?;
    drop_nulls(&mut json);
    toml::to_string(&json).map_err(|error| {
        Diagnostic::new(format!("this JSON is no experiment: {error}"))
            .help("send an object with a `sweep`")
    })
}

fn drop_nulls(json: &mut Json) {
    match json {
        Json::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            for value in entries.values_mut() {
                drop_nulls(value);
            }
        }
        Json::Array(items) => {
            for item in items {
                drop_nulls(item);
            }
        }
        _ => {}
    }
}
