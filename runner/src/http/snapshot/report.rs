//! The HTML report: a snapshot of some experiments, in one file.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use itertools::Itertools;
use serde_json::json;

use super::experiments::{ExperimentRoutes, RecordedReport, record_launch_lists, report_path};
use super::page;
use super::reader::{ApiReader, address, too_large};
use super::recording::{Packing, Recording, Room};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::base::state::State;
use crate::experiment::plan::Outline;
use crate::queue::Experiment;
use crate::report::formats::Format;
use crate::report::{CompareQuery, choose_metrics};

/// For launches, so that a report stays small enough to be mailed.
const ROOM_FOR_LAUNCHES: Room = Room {
    answers: 2_000,
    bytes: 8 << 20,
};

/// Of a larger experiment, a reader without scripts gets only the answer.
const MOST_POINTS_AS_TEXT: usize = 1_000;

/// Makes the report of these experiments. Its first page draws all `metrics`, and its other views
/// open on the first.
pub async fn experiment_report(
    api: ApiReader,
    ids: &[ExperimentId],
    metrics: &[String],
) -> Result<Response> {
    let (mut recording, reports) = record_experiments(api, ids).await?;
    let kernels = reports.iter().flat_map(|report| report.kernels.clone());
    let outline = Outline {
        kernels: kernels.collect(),
        ..Outline::default()
    };
    let metrics = choose_metrics(&outline, metrics)?;
    let mut texts = Vec::new();
    for report in &reports {
        texts.push(as_text(&recording.api, report, &metrics).await?);
    }
    record_launches(&mut recording, &reports).await?;

    let mut query = Vec::from_iter(metrics.first().map(|metric| ("metric", metric.as_str())));
    let further_metrics = metrics.iter().skip(1).join(",");
    if !further_metrics.is_empty() {
        query.push(("also", &further_metrics));
    }
    finish(
        recording,
        &reports,
        &address("/", &query),
        &texts.join("\n"),
    )
    .await
}

/// Makes the report of a comparison, which holds both its experiments too.
pub async fn comparison_report(
    api: ApiReader,
    [baseline, candidate]: [ExperimentId; 2],
    query: &CompareQuery,
) -> Result<Response> {
    let mut fields = json!(query);
    fields["baseline"] = baseline.to_string().into();
    fields["candidate"] = candidate.to_string().into();
    let fields = fields.as_object().into_iter().flatten();
    let mut parameters = fields
        .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
        .collect_vec();
    let asked = address("/compare", &parameters);
    let text: String = api.read(&format!("{asked}&format=table")).await?;

    let (mut recording, reports) = record_experiments(api, &[baseline, candidate]).await?;
    recording.record(&asked).await?;
    // The view leaves out what is the default.
    parameters.retain(|parameter| *parameter != ("on_inconclusive", "pass"));
    let start = address("/compare", &parameters);
    recording.alias(start.clone(), &asked);
    record_launches(&mut recording, &reports).await?;
    finish(recording, &reports, &start, &text).await
}

async fn record_experiments(
    api: ApiReader,
    ids: &[ExperimentId],
) -> Result<(Recording, Vec<RecordedReport>)> {
    let ids = ids.iter().copied().unique().collect_vec();
    if ids.len() > limits::EXPERIMENTS_PER_REPORT {
        let limit = limits::EXPERIMENTS_PER_REPORT;
        let error = Diagnostic::new(format!("a report holds at most {limit} experiments"));
        return Err(error
            .help("name fewer, or use `publish` for a whole history")
            .into());
    }
    let mut names = Vec::new();
    for id in &ids {
        let experiment: Experiment = api.read(&format!("/experiments/{id}")).await?;
        // Working out such a report only to refuse it would take most of a small host's memory.
        if experiment.points > limits::POINTS_PER_REPORT {
            return Err(too_large());
        }
        names.push(experiment.name);
    }
    let routes = ExperimentRoutes::find(&api).await?;
    let mut recording = Recording::new(api, Packing::InPage)?;
    let title = names.iter().unique().join(", ");
    recording.write(&page::start(&title, "")).await?;
    recording.record("/server").await?;
    let mut reports = Vec::new();
    for id in ids {
        reports.push(routes.record(&mut recording, id).await?);
    }
    Ok((recording, reports))
}

/// Records launches while there is room, in the order in which a reader is likely to want them.
///
/// Their logs are never recorded, since a program may print anything.
async fn record_launches(recording: &mut Recording, reports: &[RecordedReport]) -> Result<()> {
    recording.room = ROOM_FOR_LAUNCHES;
    let mut launches = Vec::new();
    for report in reports {
        launches.extend(record_launch_lists(recording, report).await?);
    }
    launches.retain(|launch| matches!(launch.state, State::Passed | State::Failed));
    launches.sort_by_key(|launch| (launch.state != State::Failed, launch.round));
    for launch in launches {
        let path = format!("/launches/{}", launch.id);
        recording.record_if_room(&path).await?;
    }
    Ok(())
}

/// Gives a report as the terminal shows it, with those of `metrics` that it has.
async fn as_text(api: &ApiReader, report: &RecordedReport, metrics: &[String]) -> Result<String> {
    if report.points.len() > MOST_POINTS_AS_TEXT {
        return Ok(report.answer.clone());
    }
    let kernels = &report.kernels;
    let is_measured = |name: &&String| kernels.iter().any(|kernel| kernel.metric(name).is_some());
    let metric_list = metrics.iter().filter(is_measured).join(",");
    let mut query = vec![("format", "table")];
    if !metric_list.is_empty() {
        query.push(("metric", &metric_list));
    }
    api.read(&address(&report_path(report.id), &query)).await
}

async fn finish(
    mut recording: Recording,
    reports: &[RecordedReport],
    start: &str,
    text: &str,
) -> Result<Response> {
    let contents = page::Contents {
        start,
        experiments: Some(reports.iter().map(|report| report.id).collect()),
        places: recording.places(),
    };
    let end = page::end(&contents, text, None);
    recording.write(&end).await?;
    let headers = [(header::CONTENT_TYPE, Format::Html.content_type())];
    Ok((headers, recording.into_body().await?).into_response())
}
