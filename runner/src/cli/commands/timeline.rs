//! `timeline`.

use itertools::Itertools;

use crate::base::text::{clip, plain};
use crate::base::units::count;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::Result;
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::report::Difference;
use crate::tracking::series::SeriesFilter;
use crate::tracking::timeline::{Family, Timeline, TimelineEntry, TimelineFilter};

/// The most that an entry shows of its causes, of each one's values, and of a family's ids.
const MOST_CAUSES: usize = 5;
const CAUSE_CHARS: usize = 40;
const MOST_IDS: usize = 3;

pub fn show(
    api: &Connection,
    style: Style,
    series: &SeriesFilter,
    filter: &TimelineFilter,
) -> Result {
    let request = Request::get("timeline")
        .parameters(series)
        .parameters(filter);
    let timeline: Timeline = api.json(request)?;
    if let Some(hint) = &timeline.hint {
        terminal::note(hint);
    }
    style.show(&timeline, describe)
}

fn describe(timeline: &Timeline) -> String {
    if timeline.total == 0 {
        return "No change was found.\n".into();
    }
    let mut blocks = timeline.entries.iter().map(describe_entry).collect_vec();
    if timeline.entries.len() < timeline.total {
        blocks.push(format!(
            "{} of {} shown.\n",
            timeline.entries.len(),
            count(timeline.total, "entry", "entries")
        ));
    }
    blocks.join("\n")
}

fn describe_entry(entry: &TimelineEntry) -> String {
    let heading = format!(
        "{}. {} on {}, track {} (experiment {}): {} series, {}",
        entry.rank,
        entry.at.local(),
        entry.machine,
        entry.track,
        entry.experiment,
        entry.series.len(),
        fate(entry)
    );
    let mut details = entry.families.iter().map(describe_family).collect_vec();
    details.extend(entry.causes.iter().take(MOST_CAUSES).map(describe_cause));
    if entry.causes.len() > MOST_CAUSES {
        details.push(format!(
            "and {} more: `ranksweep compare {} {}`",
            entry.causes.len() - MOST_CAUSES,
            entry.previous,
            entry.experiment
        ));
    }
    details.extend(
        entry
            .notes
            .iter()
            .map(|note| format!("note: {}", note.text)),
    );
    details.extend(
        entry
            .alerts
            .iter()
            .map(|alert| format!("alert {} is {}", alert.id, alert.state)),
    );
    let details = details.iter().map(|line| plain(line)).join("\n   ");
    format!("{}\n   {details}\n", plain(&heading))
}

fn fate(entry: &TimelineEntry) -> String {
    match (entry.undone_at, entry.undone) {
        (Some(at), _) => format!("undone by {}", at.local()),
        (None, 0) => "still stands".into(),
        (None, undone) => format!("undone in {undone}"),
    }
}

fn describe_family(family: &Family) -> String {
    let ids = family.series.iter().take(MOST_IDS).join(", ");
    let more = if family.series.len() > MOST_IDS {
        ", …"
    } else {
        ""
    };
    format!(
        "{:<12}  {} (series {ids}{more})",
        family.change, family.common
    )
}

fn describe_cause(cause: &Difference) -> String {
    let shown = |value: &Option<String>| clip(value.as_deref().unwrap_or("(none)"), CAUSE_CHARS);
    format!(
        "also changed: {}, from {} to {}",
        cause.name,
        shown(&cause.baseline),
        shown(&cause.candidate)
    )
}
