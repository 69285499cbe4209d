//! What `hyperfine --export-json` writes.

use ranksweep_protocol::Better;
use serde::Deserialize;

use super::json;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::clip;
use crate::tracking::imports::defaults::Defaults;
use crate::tracking::imports::row::Row;

#[derive(Deserialize)]
struct Export {
    results: Vec<TimedCommand>,
}

#[derive(Deserialize)]
struct TimedCommand {
    command: String,
    times: Vec<f64>,
    #[serde(default)]
    exit_codes: Vec<Option<i32>>,
}

pub fn rows(text: &str, defaults: &mut Defaults) -> Result<Vec<Row>, Diagnostic> {
    let export: Export = json::parse(text, "hyperfine's JSON")?;
    let unit = defaults.unit.fill(Some("s".into())).unwrap_or_default();
    let better = defaults.better(Some(Better::Lower))?;
    let mut rows = Vec::new();
    for timed in export.results {
        let benchmark = clip(&timed.command, limits::NAME_CHARS - 1);
        let has_passed = timed.exit_codes.iter().all(|code| *code == Some(0));
        // Quick commands are run thousands of times; an even choice of those stands for them.
        let stride = timed
            .times
            .len()
            .div_ceil(limits::LAUNCHES_PER_POINT as usize);
        for &time in timed.times.iter().step_by(stride.max(1)) {
            let value = has_passed.then_some(time);
            rows.push(Row::new(&benchmark, "time", &unit, better, value));
        }
    }
    Ok(rows)
}
