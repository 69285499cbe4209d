//! A bisection's probes and culprits, which take the place of its points.

use super::grid::{Grid, GridRow, Tone, with_interval};
use super::kind::TableKind;
use crate::base::units::figure;
use crate::experiment::plan::Bisection;
use crate::report::bisection::{hash_at, range, ratio_of};
use crate::stats::slowdown;

pub fn bisection_grids(bisection: &Bisection) -> Vec<Grid> {
    let grids = [probes_grid(bisection), culprits_grid(bisection)].into_iter();
    grids.filter(|grid| !grid.rows.is_empty()).collect()
}

pub fn passed_over_notes(bisection: &Bisection) -> impl Iterator<Item = String> {
    bisection.passed_over.iter().map(|commit| {
        let hash = hash_at(bisection, commit.place);
        format!("{hash} was passed over: {}", commit.reason)
    })
}

fn probes_grid(bisection: &Bisection) -> Grid {
    let rows = bisection
        .probes
        .iter()
        .zip(1..)
        .map(|(probe, number): (_, u32)| {
            let span = probe.pair.later.saturating_sub(probe.pair.earlier);
            let ratio = probe.ratio.map(|ratio| with_interval(ratio, figure));
            GridRow::plain(vec![
                number.to_string(),
                probe.purpose.to_string(),
                range(bisection, probe.pair),
                span.to_string(),
                probe.rounds.to_string(),
                ratio.unwrap_or_default(),
            ])
        });
    let header = ["probe", "purpose", "range", "commits", "rounds", "ratio"];
    Grid::new(TableKind::Probes, "Probes".into(), &header, rows.collect())
}

fn culprits_grid(bisection: &Bisection) -> Grid {
    let rows = bisection.culprits.iter().map(|culprit| {
        let commit = match &culprit.commit {
            Some(commit) => commit.clone(),
            None => range(bisection, culprit.pair),
        };
        let hidden = || format!("one of {} commits", culprit.candidates.len());
        let subject = culprit.subject.clone().unwrap_or_else(hidden);
        let ratio = ratio_of(culprit);
        let followed = bisection.followed.as_ref();
        let is_gain = followed.is_some_and(|it| slowdown(ratio, it.better).value < 1.0);
        GridRow {
            cells: vec![commit, subject, with_interval(ratio, figure)],
            tone: if is_gain { Tone::Good } else { Tone::Bad },
        }
    });
    let header = ["commit", "subject", "ratio"];
    Grid::new(
        TableKind::Culprits,
        "Culprits".into(),
        &header,
        rows.collect(),
    )
}
