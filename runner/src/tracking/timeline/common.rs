//! Says what some series have in common, and what sets them apart from the others.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::step::Subject;
use crate::tracking::series::coordinates::{amount, compare_values};

/// More metrics or kernels than this, or more values of an axis, are not listed.
const MOST_NAMES: usize = 3;
const MOST_VALUES: usize = 2;

/// The axes whose values read well before their names, as in "8 nodes".
const COUNTED_AXES: [&str; 3] = ["nodes", "ranks", "threads"];

/// A respect in which series differ.
#[derive(Clone, Copy)]
pub enum Facet<'a> {
    Metric,
    Kernel,
    Axis(&'a str),
}

impl Facet<'_> {
    pub fn of(self, subject: &Subject) -> Option<&str> {
        match self {
            Self::Metric => Some(&subject.span.name.metric),
            Self::Kernel => Some(&subject.coordinates.kernel),
            Self::Axis(axis) => subject.coordinates.axes.get(axis).map(String::as_str),
        }
    }

    /// Lists the values that these series have, in order.
    pub fn values<'a>(self, subjects: &[&'a Subject]) -> Vec<&'a str> {
        let values: BTreeSet<&str> = subjects
            .iter()
            .filter_map(|series| self.of(series))
            .collect();
        values
            .into_iter()
            .sorted_by(|left, right| compare_values(left, right))
            .collect()
    }
}

pub struct Common {
    /// Such as "every `Solve`, at 8 nodes and more".
    pub text: String,
    /// Whether that holds of no other series.
    pub is_exact: bool,
}

/// Describes the `chosen` series, which must be among `all`.
pub fn common(chosen: &[&Subject], all: &[&Subject]) -> Common {
    if let [only] = chosen {
        let name = &only.span.name;
        return Common {
            text: format!("{} of {}", quoted(&name.metric), quoted(&name.label)),
            is_exact: true,
        };
    }
    let mut matching = all.to_vec();
    let mut names = Vec::new();
    let mut conditions = String::new();
    let axes = chosen[0].coordinates.axes.keys();
    let facets = [Facet::Metric, Facet::Kernel]
        .into_iter()
        .chain(axes.map(|axis| Facet::Axis(axis)));
    for facet in facets {
        let values = facet.values(chosen);
        let kept: HashSet<&str> = values.iter().copied().collect();
        let is_kept =
            |series: &&Subject| facet.of(series).is_some_and(|value| kept.contains(value));
        if !chosen.iter().all(is_kept) || matching.iter().all(is_kept) {
            continue;
        }
        match facet {
            Facet::Axis(axis) => match condition(axis, &values, &facet.values(&matching)) {
                Some(condition) => conditions += &format!(", {condition}"),
                None => continue,
            },
            _ if values.len() > MOST_NAMES => continue,
            _ => names.push(listed(values.iter().map(|name| quoted(name)), "and")),
        }
        matching.retain(is_kept);
    }

    let is_exact = matching.len() == chosen.len();
    let share = format!("{} of {} series", chosen.len(), matching.len());
    let names = names.join(" of ");
    let text = match (is_exact, names.is_empty()) {
        (true, true) => format!("every series{conditions}"),
        (true, false) => format!("every {names}{conditions}"),
        (false, true) => format!("{share}{conditions}"),
        (false, false) => format!("{names}{conditions}, in {share}"),
    };
    Common { text, is_exact }
}

/// Words a choice of `values` from `all` that an axis has, if that can be done briefly.
fn condition(axis: &str, values: &[&str], all: &[&str]) -> Option<String> {
    let is_counted = COUNTED_AXES.contains(&axis);
    let phrase = |amounts: &str, end: &str| match is_counted {
        true if amounts == "1" => format!("at 1 {}{end}", axis.trim_end_matches('s')),
        true => format!("at {amounts} {axis}{end}"),
        false => format!("with {} {amounts}{end}", quoted(axis)),
    };
    let (first, last) = (values.first()?, values.last()?);
    let is_range = values.len() > 1
        && all.iter().all(|value| amount(value).is_some())
        && all.windows(values.len()).any(|window| window == values);
    if is_range && all.last() == Some(last) {
        Some(phrase(first, " and more"))
    } else if is_range && all.first() == Some(first) {
        Some(phrase(&format!("up to {last}"), ""))
    } else if values.len() <= MOST_VALUES {
        let shown = values.iter().map(|&value| match amount(value) {
            Some(_) => value.to_owned(),
            None => quoted(value),
        });
        Some(phrase(&listed(shown, "or"), ""))
    } else {
        is_range.then(|| phrase(&format!("{first} to {last}"), ""))
    }
}

/// Marks a user's name as one. A backtick in it would end the mark early.
fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "'"))
}

fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    let mut items = items.collect_vec();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() {
        last
    } else {
        format!("{} {conjunction} {last}", items.join(", "))
    }
}
