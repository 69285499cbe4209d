//! The published site: a snapshot of all histories, in a folder.

use std::collections::BTreeSet;

use axum::body::Body;
use itertools::{Itertools, iproduct};
use serde::Deserialize;

use super::experiments::{ExperimentRoutes, record_launch_lists};
use super::page;
use super::reader::{ApiReader, address, parse};
use super::recording::{List, Packing, Recording, Room};
use super::site_file::{GENERATOR_TAG, INDEX_PAGE};
use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::limits;
use crate::http::embedded;
use crate::tracking::series::History;

/// For each of the kinds of detail: other views of series, comparisons, and experiments.
const ROOM_FOR_DETAILS: Room = Room {
    answers: 5_000,
    bytes: 100 << 20,
};

/// The numbers of latest runs that the views ask for. The API's default is the second.
const HISTORY_LIMITS: [usize; 4] = [50, 500, 5_000, 100_000];

/// How many combinations of machine, track and metric get a timeline of their own.
const MOST_TIMELINE_FILTERS: usize = 60;

/// The filters of the list of alerts.
const ALERT_STATES: [&str; 4] = ["open", "acknowledged", "accepted", "dismissed"];

const TEXT_WITHOUT_SCRIPTS: &str = "These pages need JavaScript.";

#[derive(Deserialize)]
struct ListedAlert {
    id: AlertId,
}

#[derive(Deserialize)]
struct ListedExperiment {
    id: ExperimentId,
    points: u32,
}

#[derive(Deserialize)]
struct ListedSeries {
    id: SeriesId,
    is_primary: bool,
}

#[derive(Deserialize)]
struct ListedMachine {
    name: String,
}

#[derive(Deserialize)]
struct Choices {
    tracks: Vec<String>,
    metrics: Vec<String>,
}

/// What the views of the recorded histories link to.
#[derive(Default)]
struct Links {
    /// The addresses of their siblings, and of their views along labels.
    other_views: Vec<String>,
    /// The two experiments beside each change, and the address of their comparison.
    comparisons: BTreeSet<([ExperimentId; 2], String)>,
}

/// Makes the site's files, as lines of `SiteFile`. The page comes last, after all that it needs.
pub async fn site(api: ApiReader) -> Result<Body> {
    let mut recording = Recording::new(api, Packing::InFiles)?;
    recording.record("/server").await?;
    record_timelines(&mut recording).await?;
    record_alerts(&mut recording).await?;
    let links = record_histories(&mut recording).await?;

    recording.room = ROOM_FOR_DETAILS;
    for view in &links.other_views {
        recording.record_if_room(view).await?;
    }
    recording.room = ROOM_FOR_DETAILS;
    let comparisons = links.comparisons.iter().rev();
    let comparisons = comparisons
        .take(limits::PUBLISHED_EXPERIMENTS)
        .collect_vec();
    for (_, comparison) in &comparisons {
        recording.record_if_room(comparison).await?;
    }
    let beside_changes = comparisons.iter().flat_map(|(sides, _)| *sides).collect();
    record_experiments(&mut recording, beside_changes).await?;

    let plotly_path = recording.write_data_file(embedded::PLOTLY.into()).await?;
    let contents = page::Contents {
        start: "/series",
        experiments: None,
        places: recording.places(),
    };
    let page = page::start("History", GENERATOR_TAG)
        + &page::end(&contents, TEXT_WITHOUT_SCRIPTS, Some(&plotly_path));
    recording.write_file(INDEX_PAGE.into(), page).await?;
    recording.into_body().await
}

fn whole_list<'a>(path: &'a str, query: &'a [(&'a str, &'a str)], cursor: &'a str) -> List<'a> {
    List {
        path,
        query,
        cursor,
        is_essential: true,
    }
}

async fn record_timelines(recording: &mut Recording) -> Result<()> {
    let machines: Vec<ListedMachine> = parse(&recording.record("/machines").await?)?;
    let machines = machines
        .into_iter()
        .map(|machine| machine.name)
        .collect_vec();
    let choices: Choices = parse(&recording.record("/timeline/choices").await?)?;
    for filter in timeline_filters(&machines, &choices) {
        let levels = address("/timeline/levels", &filter);
        recording.record(&levels).await?;
        let lists: [&[_]; 3] = [
            &[],
            &[("order", "date")],
            &[("standing", "true"), ("direction", "slower")],
        ];
        for list in lists {
            let mut query = [filter.as_slice(), list].concat();
            recording.record(&address("/timeline", &query)).await?;
            query.push(("minor", "true"));
            recording.record(&address("/timeline", &query)).await?;
        }
    }
    Ok(())
}

/// Lists the filters that get a timeline: none, then each single one, then their combinations.
fn timeline_filters<'a>(
    machines: &'a [String],
    choices: &'a Choices,
) -> Vec<Vec<(&'static str, &'a str)>> {
    let any_or_one_of = |key: &'static str, names: &'a [String]| {
        let names = names.iter().take(MOST_TIMELINE_FILTERS);
        let filters = names.map(move |name| Some((key, name.as_str())));
        [None].into_iter().chain(filters)
    };
    iproduct!(
        any_or_one_of("metric", &choices.metrics),
        any_or_one_of("track", &choices.tracks),
        any_or_one_of("machine", machines)
    )
    .map(|(metric, track, machine)| [metric, track, machine].into_iter().flatten().collect_vec())
    .sorted_by_key(Vec::len)
    .take(MOST_TIMELINE_FILTERS)
    .collect()
}

async fn record_alerts(recording: &mut Recording) -> Result<()> {
    for state in ALERT_STATES {
        let query = [("state", state)];
        let list = whole_list("/alerts", &query, "before");
        recording.record_list::<ListedAlert>(list).await?;
    }
    let list = whole_list("/alerts", &[], "before");
    for alert in recording.record_list::<ListedAlert>(list).await? {
        let path = format!("/alerts/{}", alert.id);
        recording.record_if_given(&path).await?;
    }
    Ok(())
}

async fn record_histories(recording: &mut Recording) -> Result<Links> {
    let list = whole_list("/series", &[("metric", "all")], "after");
    let mut all_series: Vec<ListedSeries> = recording.record_list(list).await?;
    all_series.sort_by_key(|series| !series.is_primary);
    let mut links = Links::default();
    for series in all_series {
        let path = format!("/series/{}", series.id);
        let Some(json) = recording.record_if_given(&path).await? else {
            continue;
        };
        let history: History = parse(&json)?;
        record_other_lengths(recording, &path, history.observations.len()).await?;
        links.add(&path, &history);
    }
    Ok(links)
}

/// Records a history with each limit. A limit that cuts nothing off needs no answer of its own.
async fn record_other_lengths(recording: &mut Recording, path: &str, runs: usize) -> Result<()> {
    let default_limit = HISTORY_LIMITS[1];
    let is_whole = runs < default_limit;
    for limit in HISTORY_LIMITS {
        let limited = format!("{path}?limit={limit}");
        if limit == default_limit || is_whole && runs < limit {
            recording.alias(limited, path);
        } else {
            recording.record_if_given(&limited).await?;
        }
    }
    Ok(())
}

impl Links {
    fn add(&mut self, path: &str, history: &History) {
        let runs = &history.observations;
        if self.other_views.len() < ROOM_FOR_DETAILS.answers {
            let label_keys = runs.iter().flat_map(|run| run.labels.keys()).unique();
            let along_labels = label_keys.map(|key| address(path, &[("by", key)]));
            self.other_views.push(format!("{path}/siblings"));
            self.other_views.extend(along_labels);
        }
        for change in &history.changes {
            let (earlier, later) = runs.split_at(change.index.min(runs.len()));
            let mut counted = earlier.iter().filter(|run| run.excluded.is_none());
            let before = counted.rfind(|run| run.value.is_some());
            let Some((before, after)) = before.zip(later.first()) else {
                continue;
            };
            let sides = [before.experiment, after.experiment];
            let [baseline, candidate] = sides.map(|id| id.to_string());
            let query = [
                ("baseline", baseline.as_str()),
                ("candidate", &candidate),
                ("metric", &history.series.metric),
            ];
            self.comparisons
                .insert((sides, address("/compare", &query)));
        }
    }
}

/// Records the list of all experiments, and the reports of the newest and of those `beside_changes`.
async fn record_experiments(
    recording: &mut Recording,
    beside_changes: Vec<ExperimentId>,
) -> Result<()> {
    let list = whole_list("/experiments", &[], "before");
    let listed: Vec<ListedExperiment> = recording.record_list(list).await?;
    let newest = listed.iter().map(|experiment| experiment.id);
    let too_large = listed
        .iter()
        .filter(|experiment| experiment.points > limits::POINTS_PER_REPORT);
    let too_large: BTreeSet<ExperimentId> = too_large.map(|experiment| experiment.id).collect();
    let wanted = newest.interleave(beside_changes).unique();
    let wanted = wanted.filter(|id| !too_large.contains(id));
    let wanted = wanted.take(limits::PUBLISHED_EXPERIMENTS).collect_vec();

    let routes = ExperimentRoutes::find(&recording.api).await?;
    recording.room = ROOM_FOR_DETAILS;
    for id in wanted {
        if recording.room.bytes == 0 {
            break;
        }
        match routes.record(recording, id).await {
            Ok(report) => _ = record_launch_lists(recording, &report).await?,
            // It was deleted meanwhile, or is too large for a page.
            Err(Error::NotFound(_) | Error::Invalid(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
