//! The winners of a search: their grid, and their settings to be pasted.

use std::collections::HashMap;

use itertools::Itertools;

use super::grid::{Grid, GridRow, Tone, interval, with_interval};
use super::kind::TableKind;
use crate::base::units::{figure, quantity};
use crate::report::types::{BestReport, Report};
use crate::stats::Verdict;

/// The most ties, or problems, that are named. The rest are counted.
const NAMED: usize = 3;

/// Lines that are shown as they are, so that they can be pasted.
pub struct Snippet {
    pub title: String,
    pub lines: Vec<String>,
}

/// Makes the grid of a search's winners, unless there are none.
pub fn best_grid(report: &Report) -> Option<Grid> {
    let metrics = report.best.iter().map(|winner| &winner.metric);
    let title = format!("Best by {}, in fresh rounds", metrics.unique().join(" or "));
    let points = report.points.iter().map(|reported| &reported.point);
    let by_key: HashMap<_, _> = points.map(|point| (&point.key, point)).collect();
    let row = |winner: &BestReport| {
        let searched = &report.outline.sweeps[winner.sweep].searched;
        let ties = winner.ties.iter().filter_map(|key| by_key.get(key));
        let ties = ties.map(|point| {
            let kernel = report.outline.kernel(&point.kernel);
            point.describe(kernel, searched.iter().map(String::as_str))
        });
        winner_row(winner, &ties.collect_vec())
    };
    let header = [
        "for",
        "best",
        "median",
        "95% interval",
        "gain over the defaults",
        "cannot be told from it",
    ];
    let rows = report.best.iter().map(row).collect_vec();
    (!rows.is_empty()).then(|| Grid::new(TableKind::Best, title, &header, rows))
}

fn winner_row(winner: &BestReport, ties: &[String]) -> GridRow {
    let shown = |value| quantity(value, &winner.unit);
    let gain = match winner.gain {
        _ if winner.defaults.as_ref() == Some(&winner.point) => "these are the defaults".into(),
        Some(gain) => {
            let ratio = with_interval(gain, |value| figure(value) + "×");
            // A ratio that stood alone would be taken for a gain that was shown.
            match winner.verdict {
                Some(Verdict::Faster) => ratio,
                _ => format!("{ratio}, no gain shown"),
            }
        }
        None => winner.reason.clone().unwrap_or_default(),
    };
    GridRow {
        cells: vec![
            winner.problem.clone(),
            winner.label.clone(),
            shown(winner.median.value),
            interval(winner.median, shown).unwrap_or_default(),
            gain,
            first_few(ties),
        ],
        tone: match winner.verdict {
            Some(Verdict::Faster) => Tone::Good,
            _ => Tone::Plain,
        },
    }
}

fn first_few(names: &[String]) -> String {
    let named = names.iter().take(NAMED).join(", ");
    match names.len().saturating_sub(NAMED) {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}

/// Says why each winner won that does not have the best median.
pub fn best_notes(winners: &[BestReport]) -> impl Iterator<Item = String> {
    winners.iter().filter_map(|winner| {
        let remark = winner.remark.as_ref()?;
        Some(match winner.problem.as_str() {
            "" => remark.clone(),
            problem => format!("For {problem}, {remark}"),
        })
    })
}

/// Writes out each setting that has won, once.
pub fn best_snippets(winners: &[BestReport]) -> Vec<Snippet> {
    let settings_of = |winner: &BestReport| (winner.settings.clone(), winner.flags.clone());
    let wins_by_settings = winners.iter().into_group_map_by(|it| settings_of(it));
    let snippet = |(settings, flags): (String, String)| {
        let wins = &wins_by_settings[&(settings.clone(), flags.clone())];
        let problems = wins.iter().map(|win| win.problem.clone()).collect_vec();
        let title = match wins_by_settings.len() {
            1 => "The best settings".into(),
            _ => format!("The best settings for {}", first_few(&problems)),
        };
        let mut lines = settings.lines().map(String::from).collect_vec();
        if !flags.is_empty() {
            lines.push(format!("# As flags: mpirun {flags}"));
        }
        Snippet { title, lines }
    };
    let settings = winners.iter().map(settings_of).unique();
    settings.map(snippet).collect()
}
