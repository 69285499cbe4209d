use crate::support::{RANKS, assess, is_open_mpi, launch};

const ALGORITHMS: [&str; 3] = ["direct", "ring", "mpi"];

#[test]
fn every_algorithm_passes_on_every_layout() {
    for algorithm in ALGORITHMS {
        for ranks in RANKS {
            launch(
                ranks,
                &format!("reduce size=8056 iterations=7 algorithm={algorithm}"),
            )
            .passes();
        }
        // Fewer elements than ranks, and a last node that is smaller.
        launch(
            5,
            &format!("reduce size=16 iterations=6 virtual_node_size=2 algorithm={algorithm}"),
        )
        .passes();
        launch(
            3,
            &format!("reduce size=80056 iterations=4 virtual_node_size=2 algorithm={algorithm}"),
        )
        .passes();
    }
    // Larger than the caches.
    launch(2, "reduce size=16000024 iterations=2").passes();
}

#[test]
fn all_ranks_take_the_faster_stores_and_the_launch_records_them() {
    for algorithm in ["direct", "ring"] {
        let point = format!("reduce size=8056 iterations=2 algorithm={algorithm}");
        for (fault, faster) in [
            ("slow_ordinary@1", "streaming"),
            ("slow_streaming@1", "ordinary"),
        ] {
            let measurement = launch(2, &point).fault(fault).passes();
            assert_eq!(measurement.provenance["stores"], faster);
        }
    }
    let with_mpi = launch(2, "reduce size=8056 iterations=2 algorithm=mpi").passes();
    assert!(!with_mpi.provenance.contains_key("stores"));
}

#[test]
fn the_tags_survive_delays_on_single_ranks() {
    let ranks = if is_open_mpi() { 3 } else { 2 };
    for (options, rank) in [
        ("algorithm=ring", 0),
        ("algorithm=direct", 1),
        ("algorithm=ring virtual_node_size=2", 1),
    ] {
        launch(ranks, &format!("reduce size=296 iterations=2000 {options}"))
            .fault(&format!("delay@{rank}"))
            .passes();
    }
}

#[test]
fn the_check_sees_a_wrong_value_and_a_lost_block() {
    for algorithm in ALGORITHMS {
        launch(
            2,
            &format!("reduce size=1KiB iterations=2 algorithm={algorithm}"),
        )
        .fault("drop@1")
        .fails("sums");
    }
    launch(2, "reduce size=1KiB iterations=2")
        .fault("nan@1")
        .fails("sums");
}

#[test]
fn a_size_that_is_no_number_of_doubles_is_refused() {
    assert!(
        assess(&[2], "reduce size=1001")
            .unwrap_err()
            .message
            .contains("such as 1000")
    );
}
