//! HTML reports. The service writes them, since they hold its dashboard and many of its answers.

use itertools::Itertools;
use serde::Serialize;

use super::transfer::relay;
use crate::base::ids::ExperimentId;
use crate::base::text::plain;
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::{Failure, Result};
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::report::Report;
use crate::report::formats::Format;

/// Asks for the report of some experiments, whose views open on the first of `metrics`.
pub fn request(ids: &[ExperimentId], metrics: &[String]) -> Request {
    Request::get("report")
        .parameter("ids", ids.iter().join(","))
        .parameter("metric", (!metrics.is_empty()).then(|| metrics.join(",")))
}

/// Writes the report that `request` gives. `result` is what `--json` prints beside it.
pub fn write(
    api: &Connection,
    request: Request,
    destination: &Destination,
    result: &impl Serialize,
) -> Result {
    relay(api, request, destination.file.as_deref())?;
    if destination.also_prints_json {
        Style::Json.confirm(result)?;
    }
    Ok(())
}

/// Writes one report of several experiments. `--json` prints a line for each beside it.
pub fn write_several(api: &Connection, ids: &[ExperimentId], destination: &Destination) -> Result {
    if destination.format != Format::Html {
        let failure = Failure::new("only an HTML report can hold several experiments");
        return Err(failure.help("add -o report.html, or name one experiment"));
    }
    let file = destination.file.as_deref();
    relay(api, request(ids, &destination.metrics), file)?;
    for &id in ids.iter().unique() {
        if destination.is_file() {
            let report: Report = api.json(Request::get(format!("experiments/{id}/report")))?;
            terminal::tell(format!("Experiment {id}: {}", plain(&report.answer)));
            if destination.also_prints_json {
                Style::Json.confirm(&report)?;
            }
        }
        super::series::note_exclusions(api, id);
    }
    Ok(())
}
