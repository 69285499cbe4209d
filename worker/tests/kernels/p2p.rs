use crate::support::{RANKS, assess, assess_on, cores, is_open_mpi, launch};

const TRANSPORTS: [&str; 3] = ["rma", "shared", "sendrecv"];

#[test]
fn every_transport_and_group_gives_the_same_corner() {
    for (transport, ranks) in TRANSPORTS
        .into_iter()
        .flat_map(|t| RANKS.map(|ranks| (t, ranks)))
    {
        for group in [1, 13] {
            let measurement = launch(
                ranks,
                &format!("p2p m=103 n=37 iterations=2 group={group} transport={transport}"),
            )
            .passes();
            assert_eq!(measurement.facts["corner"], 3 * (103 + 37 - 2));
        }
    }
}

#[test]
fn the_original_order_gives_the_same_corner_and_takes_no_groups() {
    let measurement = launch(3, "p2p m=103 n=37 iterations=2 order=original").passes();
    assert_eq!(measurement.facts["corner"], 3 * (103 + 37 - 2));
    let refusal = assess(&[2], "p2p order=original group=2").unwrap_err();
    assert_eq!(refusal.param, "order");
}

#[test]
fn grouped_lines_record_the_stores_that_their_size_calls_for() {
    for (shape, stores) in [("m=103 n=37", "ordinary"), ("m=2003 n=2011", "streaming")] {
        let measurement = launch(2, &format!("p2p {shape} iterations=1 group=50")).passes();
        assert_eq!(measurement.provenance["stores"], stores);
    }
}

#[test]
fn openshmem_runs_where_it_can_and_is_refused_elsewhere() {
    let point = "p2p m=103 n=37 iterations=2 transport=openshmem";
    if !is_open_mpi() {
        return assert!(launch(2, point).refused().contains("comes with Open MPI"));
    }
    for ranks in 1..=cores().min(2) {
        assert_eq!(
            launch(ranks, point).passes().facts["corner"],
            3 * (103 + 37 - 2)
        );
    }
    // Ranks with unequal numbers of segments crash. Each has the heap and the worker's data alone.
    let outcome = launch(2.min(cores()), point)
        .env("OMPI_MCA_memheap_base_verbose", "1")
        .output();
    let log = outcome.to_string();
    let counts: Vec<_> = log
        .lines()
        .filter(|line| line.contains("static memory"))
        .collect();
    assert!(
        !counts.is_empty() && counts.iter().all(|line| line.ends_with(" 2 segments")),
        "{log}"
    );

    let crowded = ranksweep_protocol::Layout {
        ranks_by_host: vec![5],
        oversubscribed: true,
        local: true,
    };
    assert!(
        assess_on(crowded, point)
            .unwrap_err()
            .message
            .contains("more ranks than cores")
    );
}

#[test]
fn the_flags_survive_delays_on_single_ranks() {
    for (transport, rank) in [("rma", 0), ("rma", 1), ("shared", 0), ("shared", 1)] {
        let ranks = if is_open_mpi() { 3 } else { 2 };
        let point = format!("p2p m=11 n=7 iterations=3000 transport={transport}");
        launch(ranks, &point)
            .fault(&format!("delay@{rank}"))
            .passes();
    }
}

#[test]
fn each_check_can_fail() {
    let point = "p2p m=21 n=21 iterations=2";
    let measurement = launch(2, point).fault("value@0").fails("grid");
    assert_eq!(
        measurement.facts["corner"], 120,
        "the corner alone would have passed"
    );
    launch(2, &format!("{point} group=4"))
        .fault("nan@1")
        .fails("grid");
    launch(2, point).fault("drop@1").fails("messages");
}

#[test]
fn impossible_points_are_refused() {
    assert_eq!(assess(&[3], "p2p m=3").unwrap_err().param, "m");
    assert_eq!(
        assess(&[1, 1], "p2p transport=shared").unwrap_err().param,
        "transport"
    );
    assert!(
        assess(&[2], "p2p m=1000000000 n=1000000")
            .unwrap_err()
            .message
            .contains("memory")
    );
}
