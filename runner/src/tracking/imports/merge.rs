//! Sets what a file says of one machine and date against what earlier imports have stored.
//!
//! A run is known by its series and its date. So the file's runs take the place of the stored ones
//! of the same series, whatever their labels, and all others stay.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::content::{Content, Run};
use super::row::{Subject, plain_spelling};
use super::units::to_base_unit;
use crate::base::limits;

#[derive(Default)]
pub struct Merged {
    /// Stored experiments by their places, each with what it is to hold. That may be nothing.
    pub changed: Vec<(usize, Content)>,
    pub added: Vec<Content>,
    /// How many of the file's experiments are stored just as they are.
    pub unchanged: u64,
}

/// The ways in which an earlier import may have read the same file differently.
#[derive(Default)]
pub struct EarlierReadings {
    /// The columns that are no parameters now, though it may have made them so.
    pub other_columns: BTreeSet<String>,
    /// Whether it may have dropped all parameters, as release 0.1.0 did with hyperfine's.
    pub had_no_parameters: bool,
}

pub fn merge(stored: &[&Content], stated: Vec<Content>, earlier: &EarlierReadings) -> Merged {
    let mut merged = Merged::default();
    if stored.is_empty() {
        merged.added = stated;
        return merged;
    }
    let mut contents = without_restated_runs(stored, &stated, earlier);
    let mut takes_runs = vec![false; stored.len()];
    let mut places_by_labels = HashMap::<_, Vec<usize>>::new();
    for (place, content) in stored.iter().enumerate() {
        places_by_labels
            .entry(&content.labels)
            .or_default()
            .push(place);
    }

    let mut homeless = Vec::new();
    for content in stated {
        let places = places_by_labels.get(&content.labels).into_iter().flatten();
        // An experiment that had these runs before comes first, so that it keeps its exclusions.
        let home = places
            .filter(|&&place| has_room(&contents[place], &content))
            .max_by_key(|&&place| stored[place].runs.len() - contents[place].runs.len());
        match home {
            Some(&place) => {
                contents[place].runs.extend(content.runs);
                takes_runs[place] = true;
            }
            None => homeless.push(content),
        }
    }
    // Where only the labels were corrected, the experiment stays the same one.
    let mut homeless = homeless.into_iter();
    let emptied = contents
        .iter_mut()
        .filter(|content| content.runs.is_empty());
    for (emptied, content) in emptied.zip(&mut homeless) {
        *emptied = content;
    }
    merged.added = homeless.collect();

    for (place, mut content) in contents.into_iter().enumerate() {
        if content.says_the_same(stored[place]) {
            merged.unchanged += u64::from(takes_runs[place]);
        } else {
            content.order_like(stored[place]);
            merged.changed.push((place, content));
        }
    }
    merged
}

fn without_restated_runs(
    stored: &[&Content],
    stated: &[Content],
    earlier: &EarlierReadings,
) -> Vec<Content> {
    let stated_runs = || stated.iter().flat_map(|content| &content.runs);
    let series: HashSet<_> = stated_runs().map(Run::series_key).collect();
    let metrics: HashSet<_> = series
        .iter()
        .map(|&(key, metric, _)| (key, metric))
        .collect();
    let pooled = without_parameters(stated_runs().filter(|_| earlier.had_no_parameters));
    let is_restated = |run: &Run| {
        // Only its values tell a pooled run from that of a command which has no parameters.
        let is_pooled = (pooled.get(&run.key)).is_some_and(|pooled| pooled.says_the_same(run));
        if is_pooled || series.contains(&run.series_key()) {
            return true;
        }
        let key = as_read_today(&run.subject, &earlier.other_columns).key();
        let metric = plain_spelling(&run.metric);
        match to_base_unit(&run.unit).0 {
            // The unit was forgotten the first time.
            "" => metrics.contains(&(&key, &metric)),
            unit => series.contains(&(&key, &metric, unit)),
        }
    };
    let remainder = |content: &&Content| Content {
        labels: content.labels.clone(),
        runs: content
            .runs
            .iter()
            .filter(|run| !is_restated(run))
            .cloned()
            .collect(),
    };
    stored.iter().map(remainder).collect()
}

/// Gives the runs that these would be without their parameters, by their keys. They all have one metric.
fn without_parameters<'a>(runs: impl Iterator<Item = &'a Run>) -> HashMap<String, Run> {
    let mut pooled = HashMap::<String, Run>::new();
    for run in runs {
        let mut subject = run.subject.clone();
        subject.params.clear();
        pooled
            .entry(subject.key())
            .and_modify(|pool| {
                if pool.has_failed() || run.has_failed() {
                    pool.values.clear();
                } else {
                    pool.values.extend(&run.values);
                }
            })
            .or_insert_with(|| run.clone());
    }
    pooled
}

/// Gives the subject that the same row has today. An earlier release, or an import with other
/// options, may have taken a column such as `git_commit` for a parameter.
fn as_read_today(subject: &Subject, other_columns: &BTreeSet<String>) -> Subject {
    let mut subject = subject.clone();
    subject.benchmark = plain_spelling(&subject.benchmark).into();
    subject
        .params
        .retain(|name, _| !other_columns.contains(name));
    subject
}

/// Tells whether one experiment can hold both: it has only one unit for a benchmark's metric.
fn has_room(kept: &Content, stated: &Content) -> bool {
    if kept.runs.is_empty() {
        return true;
    }
    let mut units = HashMap::new();
    let mut points = HashSet::new();
    kept.runs.iter().chain(&stated.runs).all(|run| {
        points.insert(&run.key);
        let unit = units
            .entry((&run.subject.benchmark, &run.metric))
            .or_insert(&run.unit);
        **unit == run.unit && points.len() <= limits::POINTS
    })
}
