//! Cleans a call that an earlier release left in the outbox, whose causes may hold secrets.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::launch::outcome::{ENV, STARTER_ARGUMENTS};
use crate::report::Difference;

/// Gives the body to send. One without secrets stays as it is, byte for byte.
pub fn without_secrets(body: &str) -> String {
    cleaned(body).unwrap_or_else(|| body.into())
}

fn cleaned(body: &str) -> Option<String> {
    let mut message: Value = serde_json::from_str(body).ok()?;
    let causes = message.pointer_mut("/alert/causes")?;
    let stored: Vec<Difference> = serde_json::from_value(causes.clone()).ok()?;
    let mut shown = stored.clone();
    Difference::hide_secrets(&mut shown);
    if shown == stored {
        return None;
    }
    *causes = json!(shown);
    // The text repeats the start of each cause on a line of its own.
    let secret_lines = [ENV, STARTER_ARGUMENTS].map(|name| format!("• {name}:"));
    let is_safe = |line: &&str| !secret_lines.iter().any(|start| line.starts_with(start));
    let text = message["text"].as_str()?.lines().filter(is_safe).join("\n");
    message["text"] = text.into();
    Some(message.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_from_an_earlier_release_loses_its_secrets() {
        let cause = |baseline, candidate| json!([{"name": "env", "baseline": baseline, "candidate": candidate}]);
        let stored = json!({
            "text": "ranksweep alert 1\n• env: LM=old UCX_TLS=rc → LM=new",
            "alert": {"causes": cause("LM=old UCX_TLS=rc", "LM=new")},
        });
        let sent = json!({
            "text": "ranksweep alert 1",
            "alert": {"causes": cause("LM=<hidden> UCX_TLS=rc", "LM=<hidden>")},
        });
        assert_eq!(without_secrets(&stored.to_string()), sent.to_string());
    }
}
