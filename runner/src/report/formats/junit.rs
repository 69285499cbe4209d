//! For CI systems: a test case for each point and each comparison.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::base::state::State;
use crate::base::text::plain;
use crate::report::{Comparison, Gate, PointReport, change};
use crate::stats::Verdict;

pub(super) fn write(
    name: &str,
    points: &[PointReport],
    comparisons: &[Comparison],
    gate: Option<Gate>,
) -> String {
    let xml = |text: &str| plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let case = |class: &str, name: &str, (mut status, message): (TestCaseStatus, String)| {
        status.set_message(xml(&message));
        let mut case = TestCase::new(xml(name), status);
        case.set_classname(xml(class));
        case
    };
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let mut suite = TestSuite::new(xml(name));
    for point in points {
        let result = match point.state {
            State::Passed => (TestCaseStatus::success(), String::new()),
            State::Failed => (failure(), point.error.clone().unwrap_or_default()),
            state => (TestCaseStatus::skipped(), state.to_string()),
        };
        suite.add_test_case(case(&point.point.kernel, &point.label, result));
    }
    for found in comparisons {
        let result = match found.verdict {
            _ if found.trips_gate => (
                failure(),
                format!("{} than its baseline", change(found.badness())),
            ),
            Verdict::Inconclusive if gate == Some(Gate::Undecided) => {
                (failure(), "inconclusive".into())
            }
            Verdict::Inconclusive => (TestCaseStatus::skipped(), "inconclusive".into()),
            _ => (TestCaseStatus::success(), String::new()),
        };
        suite.add_test_case(case(
            "comparison",
            &format!("{} {}", found.label, found.metric),
            result,
        ));
    }
    let mut report = Report::new("ranksweep");
    report.add_test_suite(suite);
    report.to_string().expect("it is written to memory")
}
