//! Words what a search has found.

use itertools::Itertools;

use crate::base::state::State;
use crate::base::units::{count, figure, quantity};
use crate::experiment::plan::Outline;
use crate::report::types::{BestReport, PointReport};
use crate::stats::Verdict;

/// Names the winner, or of several the one that gains most, and counts what was dropped.
pub fn sentences(
    state: State,
    outline: &Outline,
    points: &[PointReport],
    winners: &[BestReport],
) -> Vec<String> {
    if outline.search.is_none() || points.iter().all(|point| point.launches == 0) {
        return Vec::new();
    }
    let mut sentences = vec![match winners {
        [] if state.is_final() => "The search has no winner.".into(),
        [] => "The search for the best goes on.".into(),
        [only] => of_winner(only),
        several => of_several(several),
    }];
    let dropped = points.iter().filter(|point| point.state == State::Dropped);
    let dropped = dropped.count();
    if dropped > 0 {
        let all = count(points.len(), "point", "points");
        let reach = if outline.is_judged() {
            ", which no comparison or requirement covers"
        } else {
            ""
        };
        sentences.push(format!("The search dropped {dropped} of {all}{reach}."));
    }
    sentences
}

fn of_several(winners: &[BestReport]) -> String {
    let gain = |winner: &BestReport| winner.gain.map_or(0.0, |gain| gain.value);
    let greatest = winners.iter().max_by(|a, b| gain(a).total_cmp(&gain(b)));
    let cases = winners.len();
    let spread = match winners.iter().map(|winner| &winner.label).unique().count() {
        1 => format!("It wins in each of {cases} cases."),
        settings => format!("The {cases} cases have {settings} different winners."),
    };
    greatest
        .map(of_winner)
        .into_iter()
        .chain([spread])
        .join(" ")
}

fn of_winner(winner: &BestReport) -> String {
    let subject = match winner.problem.as_str() {
        "" => "The best".into(),
        problem => format!("For {problem}, the best"),
    };
    let ties = match winner.ties.len() {
        0 => String::new(),
        ties => format!(
            " {} cannot be told from it.",
            count(ties, "other", "others")
        ),
    };
    let gain = against_defaults(winner).map(|gain| format!(": {gain}"));
    format!(
        "{subject} is {}, with a median {} of {}{}.{ties}",
        winner.label,
        winner.metric,
        quantity(winner.median.value, &winner.unit),
        gain.unwrap_or_default()
    )
}

/// Words a winner's gain, such as `1.31× as fast as the defaults (1.27× to 1.35×)`.
fn against_defaults(winner: &BestReport) -> Option<String> {
    if winner.defaults.as_ref() == Some(&winner.point) {
        return Some("these are the defaults".into());
    }
    let gain = winner.gain?;
    let interval = gain.low.zip(gain.high);
    let interval = interval.map(|(low, high)| format!(" ({}× to {}×)", figure(low), figure(high)));
    let advice = match winner.verdict? {
        Verdict::Faster => "",
        Verdict::Slower => ", so keep the defaults",
        Verdict::Inconclusive if interval.is_none() => ", but the launches are too few to be sure",
        Verdict::Equivalent | Verdict::Inconclusive => ", so no gain was shown",
    };
    Some(format!(
        "{}× as fast as the defaults{}{advice}",
        figure(gain.value),
        interval.unwrap_or_default()
    ))
}
