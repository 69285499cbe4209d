//! Turns what a program said about its own run into checks and notes.

use ranksweep_protocol::Check;

use super::findings::Findings;
use super::metrics::plain_check;
use crate::base::units;
use crate::experiment::settings::{NamedPattern, Program};

/// A check for each pattern under `reject`.
pub fn rejections(program: &Program, findings: &Findings) -> Vec<Check> {
    let check = |rule: &NamedPattern| match findings.quote(&rule.statement) {
        Some(line) => plain_check(&rule.name, false, format!("it printed `{line}`")),
        None => plain_check(&rule.name, true, "it printed no sign of a failure".into()),
    };
    program.self_report.reject.iter().map(check).collect()
}

/// The lines that its `notes` ask for, and a note if it states other ranks than were launched.
pub fn notes(program: &Program, findings: &Findings, launched_ranks: u32) -> Vec<String> {
    let name = &program.info.name;
    let report = &program.self_report;
    let lines = report.notes.iter();
    let mut notes: Vec<String> = lines
        .filter_map(|note| findings.quote(&note.statement))
        .map(|line| format!("`{name}` printed `{line}`."))
        .collect();
    let of_ranks = report
        .ranks
        .iter()
        .flat_map(|ranks| findings.statements(ranks));
    let stated = of_ranks.filter_map(|finding| finding.greatest_count);
    if let Some(stated) = stated.reduce(f64::max)
        && stated != f64::from(launched_ranks)
    {
        notes.push(format!(
            "`{name}` was launched on {}, but its output states {stated}.",
            units::count(launched_ranks as usize, "rank", "ranks")
        ));
    }
    notes
}
