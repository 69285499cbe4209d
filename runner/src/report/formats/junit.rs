//! For CI systems: a test case for each requirement, point and comparison.
//!
//! Whatever makes `run` or `compare` exit with a failure is a failed test case here.

use itertools::chain;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::base::state::State;
use crate::base::text::plain;
use crate::report::answer::against_baseline;
use crate::report::types::{
    CompareReport, Comparison, Gate, PointReport, Report, RequirementReport, RequirementVerdict,
};
use crate::stats::Verdict;

pub(super) fn of_report(report: &Report) -> String {
    if report.outline.bisection.is_some() {
        let status = match report.exit_status() {
            0 => TestCaseStatus::success(),
            _ => failure(&report.answer),
        };
        return write(&report.name, [case("bisection", &report.name, status)]);
    }
    let unfinished = if report.outline.is_gated() && !report.state.is_final() {
        Some(gate_failure("the experiment has not ended"))
    } else if report.state == State::Cancelled {
        Some(case("experiment", &report.name, failure(&report.answer)))
    } else {
        None
    };
    // Where a requirement holds the gate up, its own case says so.
    let mut requirements = report.requirements.iter();
    let are_all_met = requirements.all(|report| report.verdict == RequirementVerdict::Met);
    let gate = report.gate.filter(|_| are_all_met);
    let cases = chain!(
        report.requirements.iter().map(requirement_case),
        report.points.iter().map(point_case),
        unfinished,
        gate_cases(&report.comparisons, gate, &report.answer),
    );
    write(&report.name, cases)
}

pub(super) fn of_comparison(report: &CompareReport) -> String {
    let mut cases: Vec<TestCase> = report
        .failures
        .iter()
        .map(|point| case("candidate", &point.label, failure(&point.error)))
        .collect();
    cases.extend(gate_cases(&report.comparisons, report.gate, &report.answer));
    write(&report.name, cases)
}

fn requirement_case(report: &RequirementReport) -> TestCase {
    let status = match report.verdict {
        RequirementVerdict::Met => TestCaseStatus::success(),
        RequirementVerdict::Missed => failure(&report.miss()),
        RequirementVerdict::Undecided => {
            let reason = report.reason.as_deref().unwrap_or_default();
            failure(&format!("undecided, since {reason}"))
        }
    };
    let name = format!("{} {} {}", report.label, report.metric, report.limits());
    case("requirement", &name, status)
}

fn point_case(point: &PointReport) -> TestCase {
    let status = match point.state {
        State::Passed => TestCaseStatus::success(),
        State::Failed => failure(point.error.as_deref().unwrap_or_default()),
        state => skipped(&state.to_string()),
    };
    case(&point.point.kernel, &point.label, status)
}

/// A case for each comparison, and one for a gate whose outcome they do not explain.
fn gate_cases(
    comparisons: &[Comparison],
    gate: Option<Gate>,
    answer: &str,
) -> impl Iterator<Item = TestCase> {
    let has_trip = comparisons.iter().any(|comparison| comparison.trips_gate);
    let is_unexplained = matches!(gate, Some(Gate::Failed | Gate::Undecided)) && !has_trip;
    comparisons
        .iter()
        .map(move |comparison| comparison_case(comparison, gate))
        .chain(is_unexplained.then(|| gate_failure(answer)))
}

fn comparison_case(comparison: &Comparison, gate: Option<Gate>) -> TestCase {
    let reason = comparison.reason.as_deref().unwrap_or("inconclusive");
    let status = match comparison.verdict {
        _ if comparison.trips_gate => failure(&against_baseline(comparison)),
        Verdict::Inconclusive if gate == Some(Gate::Undecided) => failure(reason),
        Verdict::Inconclusive => skipped(reason),
        _ => TestCaseStatus::success(),
    };
    let name = format!("{} {}", comparison.label, comparison.metric);
    case("comparison", &name, status)
}

fn gate_failure(message: &str) -> TestCase {
    case("experiment", "gate", failure(message))
}

fn failure(message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_message(xml_text(message));
    status
}

fn skipped(message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml_text(message));
    status
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname(xml_text(class));
    case
}

/// Replaces the characters that XML cannot hold, even escaped.
fn xml_text(text: &str) -> String {
    plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn write(name: &str, cases: impl IntoIterator<Item = TestCase>) -> String {
    let cases = cases.into_iter();
    let mut suite = TestSuite::new(xml_text(name));
    // Cases are large, so their list is not left to double as it grows.
    suite.test_cases.reserve_exact(cases.size_hint().0);
    suite.add_test_cases(cases);
    let mut document = quick_junit::Report::new("ranksweep");
    document.add_test_suite(suite);
    document.to_string().expect("it is written to memory")
}
