//! What webhooks are told of an alert.

use serde_json::json;

use super::types::Alert;
use crate::base::text::{clip, plain};
use crate::report::Difference;

/// The most series of an alert that a message holds, and the most causes that its text lists.
const MOST_SERIES: usize = 50;
const MOST_CAUSES: usize = 5;

/// Gives the body of the call for a confirmed alert. Its `text` links to the alert if the service
/// has a public URL.
pub fn confirmed(alert: &Alert, public_url: Option<&str>) -> String {
    let mut lines = vec![format!(
        "ranksweep alert {} on {}: {}",
        alert.id,
        inert(&alert.machine),
        inert(&alert.summary)
    )];
    lines.extend(alert.explanation.iter().map(|it| inert(&it.sentence)));
    if let Some(reason) = &alert.blame_reason {
        let blame = alert.blame.map(|blame| format!("Blame: {blame}. "));
        lines.push(blame.unwrap_or_default() + &inert(reason));
    }
    lines.extend(alert.causes.iter().take(MOST_CAUSES).map(cause_line));
    if let Some(url) = public_url {
        lines.push(format!(
            "{}/#/alerts/{}",
            url.trim_end_matches('/'),
            alert.id
        ));
    }
    let mut alert = alert.clone();
    alert.series.truncate(MOST_SERIES);
    json!({"text": lines.join("\n"), "event": "alert.confirmed", "alert": alert}).to_string()
}

fn cause_line(cause: &Difference) -> String {
    let shown = |value: &Option<String>| inert(&clip(value.as_deref().unwrap_or("none"), 40));
    format!(
        "• {}: {} → {}",
        inert(&cause.name),
        shown(&cause.baseline),
        shown(&cause.candidate)
    )
}

/// Changes a text so that neither Slack nor Mattermost makes a link or a mention of it.
fn inert(text: &str) -> String {
    html_escape::encode_text(&plain(text))
        .replace('@', "@\u{2060}")
        .replace("](", "]\u{2060}(")
        .replace("://", ":\u{2060}//")
}
