//! A gate passes when points were compared with a sound baseline and none was slower, and only then.

use std::collections::BTreeSet;

use super::gated_folder::{GatedFolder, Model};
use super::steps;

/// Works out a gate at 5% from the times alone. Without noise, any difference is as sure as can be.
fn expected_gate(baseline: &Model, candidate: &Model) -> &'static str {
    let tested: Vec<(u32, u32)> = candidate
        .times
        .iter()
        .filter_map(|(n, &time)| baseline.times.get(n)?.zip(time))
        .filter(|_| baseline.unit == candidate.unit)
        .collect();
    let has_slower = tested.iter().any(|(before, after)| after > before);
    // With up to two points, five launches a side always suffice, and two on either side never do.
    let has_launches = baseline.launches == 5 && candidate.launches == 5;

    if has_slower && has_launches && !baseline.is_excluded {
        "failed"
    } else if baseline.is_sound() && !candidate.has_failed() && !tested.is_empty() && has_launches {
        "passed"
    } else {
        "undecided"
    }
}

#[test]
fn a_gate_passes_exactly_when_there_is_evidence() {
    let mut folder = GatedFolder::new(false);
    let mut gates_checked = BTreeSet::new();
    for _ in 0..steps(30) {
        if let Some(id) = folder.step()
            && let Some(baseline) = folder.experiments[&id].baseline
        {
            let expected = match folder.experiments.get(&baseline) {
                Some(baseline) => expected_gate(baseline, &folder.experiments[&id]),
                None => "undecided",
            };
            let report = folder.report(id);
            assert_eq!(report["gate"], expected, "{id}: {}", report["answer"]);
        }
        for _ in 0..5 {
            gates_checked.extend(compare_any_two(&mut folder));
        }
    }
    assert_eq!(gates_checked.len(), 3, "take more STEPS");
}

/// Checks the gate of a random comparison, and returns it.
fn compare_any_two(folder: &mut GatedFolder) -> Option<&'static str> {
    let baseline = folder.any_experiment()?;
    let candidate = folder.any_experiment()?;
    let expected = if baseline == candidate {
        "undecided"
    } else {
        expected_gate(
            &folder.experiments[&baseline],
            &folder.experiments[&candidate],
        )
    };
    let path = format!("/compare?baseline={baseline}&candidate={candidate}&fail_if_slower=5%25");
    let comparison = folder.server.get(&path);
    assert_eq!(
        comparison["gate"], expected,
        "{path}: {}",
        comparison["answer"]
    );
    Some(expected)
}
