//! Records what the views of an experiment read.
//!
//! The routes come from the OpenAPI document, so the data of a new view is recorded without more
//! code, as long as it is in the report or at a route under `/experiments/{id}`.

use ranksweep_protocol::KernelInfo;
use serde::Deserialize;
use serde_json::Value;

use super::reader::{ApiReader, address, parse};
use super::recording::{List, Recording};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::limits;
use crate::base::state::State;

const EXPERIMENT: &str = "/experiments/{id}";

/// The report and the launches are recorded by name. Only one who can submit needs the third.
const PASSED_OVER: [&str; 3] = ["/report", "/launches", "/requirements"];

/// The parts of a report that say what else to record.
#[derive(Deserialize)]
pub struct RecordedReport {
    pub id: ExperimentId,
    pub answer: String,
    pub kernels: Vec<KernelInfo>,
    pub points: Vec<RecordedPoint>,
}

#[derive(Deserialize)]
pub struct RecordedPoint {
    key: String,
    state: State,
}

#[derive(Deserialize)]
pub struct RecordedLaunch {
    pub id: LaunchId,
    pub round: u32,
    pub state: State,
}

/// The routes that give a part of an experiment, with `{id}` in their paths.
pub struct ExperimentRoutes(Vec<String>);

impl ExperimentRoutes {
    pub async fn find(api: &ApiReader) -> Result<Self> {
        let document: Value = api.read("/openapi.json").await?;
        let paths = document["paths"].as_object().into_iter().flatten();
        let parts = paths.filter(|(path, operations)| is_part(path, &operations["get"]));
        Ok(Self(parts.map(|(path, _)| path.clone()).collect()))
    }

    /// Records an experiment, apart from its launches.
    pub async fn record(
        &self,
        recording: &mut Recording,
        id: ExperimentId,
    ) -> Result<RecordedReport> {
        for route in &self.0 {
            let path = route.replace("{id}", &id.to_string());
            recording.record_if_given(&path).await?;
        }
        let json = recording.record(&report_path(id)).await?;
        recording.room.bytes = recording.room.bytes.saturating_sub(json.len());
        parse(&json)
    }
}

pub fn report_path(id: ExperimentId) -> String {
    format!("/experiments/{id}/report")
}

/// Tells whether an operation gives a part of an experiment as JSON or text, for its id alone.
fn is_part(path: &str, operation: &Value) -> bool {
    let Some(part) = path.strip_prefix(EXPERIMENT) else {
        return false;
    };
    let content = &operation["responses"]["200"]["content"];
    let is_readable = content["application/json"].is_object() || content["text/plain"].is_object();
    let mut parameters = operation["parameters"].as_array().into_iter().flatten();
    let needs_more = parameters.any(|given| given["required"] == true && given["name"] != "id");
    is_readable && !needs_more && !part.contains('{') && !PASSED_OVER.contains(&part)
}

/// Records the lists of an experiment's launches while there is room, and gives those launches.
pub async fn record_launch_lists(
    recording: &mut Recording,
    report: &RecordedReport,
) -> Result<Vec<RecordedLaunch>> {
    let path = format!("/experiments/{}/launches", report.id);
    let list = List {
        path: &path,
        query: &[],
        cursor: "after",
        is_essential: false,
    };
    let launches = recording.record_list(list).await?;

    let has_few_points = report.points.len() <= limits::SNAPSHOT_POINTS;
    let points = report.points.iter();
    let points = points.filter(|point| has_few_points || point.state == State::Failed);
    let limit = limits::PAGE_ROWS.to_string();
    for point in points.take(limits::SNAPSHOT_POINTS) {
        let of_point = address(&path, &[("point", &point.key), ("limit", &limit)]);
        recording.record_if_room(&of_point).await?;
    }
    Ok(launches)
}
