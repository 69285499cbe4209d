use crate::support::{RANKS, assess, launch};

#[test]
fn every_operation_passes_under_every_synchronisation_and_window() {
    for op in ["put", "accumulate", "get"] {
        for (sync, window) in ["fence", "lock", "pscw"]
            .into_iter()
            .flat_map(|s| [(s, "allocate"), (s, "create")])
        {
            for ranks in RANKS {
                launch(
                    ranks,
                    &format!(
                        "rma op={op} sync={sync} window={window} count=7 elements=3 iterations=2"
                    ),
                )
                .passes();
            }
        }
    }
}

#[test]
fn all_ranks_stop_together_when_the_budget_is_spent() {
    let measurement = launch(3, "rma count=5 iterations=1000000 budget=0").passes();
    assert_eq!(measurement.readings[0].samples.len(), 1);
}

#[test]
fn each_check_can_fail() {
    for op in ["put", "accumulate", "get"] {
        launch(2, &format!("rma op={op} count=9 iterations=1"))
            .fault("drop@0")
            .fails("payload");
    }
    launch(2, "rma count=9 iterations=1")
        .fault("value@1")
        .fails("payload");
    launch(2, "rma count=9 iterations=1")
        .fault("shift@1")
        .fails("guards");
}

#[test]
fn a_point_too_large_for_memory_is_refused() {
    assert_eq!(
        assess(&[2], "rma count=200000000 elements=4000")
            .unwrap_err()
            .param,
        "count"
    );
}
