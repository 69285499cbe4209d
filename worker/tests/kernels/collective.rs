use crate::support::{RANKS, assess, launch, metric};

const WITH_DATA: [&str; 4] = ["broadcast", "allreduce", "allgather", "alltoall"];

#[test]
fn every_operation_passes_on_any_number_of_ranks() {
    for operation in WITH_DATA.into_iter().chain(["barrier"]) {
        for (ranks, size) in RANKS.into_iter().zip([4, 70004, 1028, 12]) {
            let point = format!("collective operation={operation} size={size} iterations=3");
            let measurement = launch(ranks, &point).passes();
            let mean = metric(&measurement, "time");
            let slowest = metric(&measurement, "slowest_time");
            assert!(0.0 < mean && mean <= slowest, "{point}: {mean}, {slowest}");
        }
    }
}

#[test]
fn each_check_can_fail() {
    for operation in WITH_DATA {
        let point = format!("collective operation={operation} size=600 iterations=2");
        launch(2, &point).fault("value@1").fails("elements");
    }
    launch(2, "collective operation=barrier iterations=2")
        .fault("early@1")
        .fails("waits");
}

#[test]
fn impossible_points_are_refused() {
    let refusal = assess(&[2], "collective operation=allreduce size=6").unwrap_err();
    assert!(refusal.message.ends_with("such as 8"), "{refusal}");
    assess(&[2], "collective operation=broadcast size=6").unwrap();

    let refusal = assess(&[1000], "collective operation=alltoall size=1GiB").unwrap_err();
    assert!(refusal.message.contains("memory"), "{refusal}");
}
