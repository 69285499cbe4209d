use ranksweep_protocol::arguments::TEXT_BYTES;

use crate::support::{RANKS, assess, launch, metric};

const SMALL: &str = "ebmc particles=1009 bands=3 data=10007 tracking_rate=1e6";

#[test]
fn facts_do_not_depend_on_the_layout_or_the_fetch() {
    let first = launch(1, SMALL).passes().facts;
    assert_eq!(
        (&first["trips"], &first["absorbed"]),
        (&1.into(), &1009.into())
    );
    for fetch in ["iallgather", "rget"] {
        for ranks in RANKS {
            // At 5 ranks: three nodes, the last of them smaller and alone in its group.
            let nodes = if ranks < 3 {
                format!("virtual_node_size=1 group_nodes={ranks}")
            } else {
                "virtual_node_size=2 group_nodes=2".into()
            };
            assert_eq!(
                launch(ranks, &format!("{SMALL} fetch={fetch} {nodes}"))
                    .passes()
                    .facts,
                first
            );
        }
    }
    assert_eq!(
        launch(3, &format!("{SMALL} tracking=sleep")).passes().facts,
        first
    );
    assert_ne!(launch(1, &format!("{SMALL} seed=2")).passes().facts, first);
}

#[test]
fn the_tallies_follow_the_theory() {
    let measurement = launch(
        2,
        "ebmc particles=400000 bands=4 data=1KiB tracking_rate=1e7",
    )
    .passes();
    let count = 400_000.0;
    let deviation =
        (measurement.facts["collisions"].as_f64().unwrap() / count - 4.0) / (12.0 / count).sqrt();
    assert!(deviation.abs() < 4.0, "{deviation}");
    for (band, share) in [4.0 / 13.0, 1.0 / 13.0, 8.0 / 65.0, 32.0 / 65.0]
        .into_iter()
        .enumerate()
    {
        assert!(
            (measurement.facts["absorbed_by_band"][band]
                .as_f64()
                .unwrap()
                / count
                - share)
                .abs()
                < 0.003
        );
    }
    assert!(
        metric(&measurement, "slowdown") >= 1.0,
        "no tracking is skipped"
    );
}

#[test]
fn scattering_upward_takes_more_trips() {
    let run = |ranks| {
        launch(ranks, SMALL)
            .arg("matrix=3 3\n0.2 0.5 1\n0.3 0.6 1\n0.5 0.5 1")
            .passes()
            .facts
    };
    let facts = run(2);
    assert!(facts["trips"].as_u64().unwrap() > 2);
    assert_eq!(run(3), facts);
}

#[test]
fn a_matrix_up_to_the_limit_gets_through_mpirun_and_a_longer_one_is_refused() {
    let rows = "3,3\n0,0,1\n0,0,1\n0,0,1\n";
    let matrix = |bytes: usize| format!("matrix={rows}{}", "#".repeat(bytes - rows.len()));
    let facts = launch(2, SMALL).arg(&matrix(TEXT_BYTES)).passes().facts;
    assert_eq!(facts["absorbed_by_band"][1], 0);
    let refusal = assess(&[2], &format!("{SMALL} {}", matrix(TEXT_BYTES + 1))).unwrap_err();
    assert!(refusal.param == "matrix" && refusal.message.contains("limit of 120.0 KiB"));
}

#[test]
fn by_hand_a_matrix_comes_from_a_file_that_must_not_be_empty() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let point = launch(1, SMALL).arg(&format!("matrix=@{}", file.path().display()));
    assert!(point.clone().by_hand().refused().ends_with("it is empty"));
    std::fs::write(&file, "3 3\r\n0 0 1\r\n0 0 1\r\n0 0 1").unwrap();
    assert!(
        point
            .clone()
            .by_hand()
            .output()
            .expect_status(0)
            .stdout
            .contains("matrix=(4 lines)")
    );
    assert!(
        point.refused().contains("not its name"),
        "a submitted point reads no file"
    );
}

#[test]
fn a_rank_that_finishes_early_shows_in_the_spread() {
    // The one particle falls to rank 1, and costs it a second.
    let point = "ebmc particles=1 bands=1 data=8 tracking_rate=1 tracking=sleep";
    let measurement = launch(2, point).passes();
    let spread = measurement.readings[0].spread.unwrap();
    assert_eq!((spread.min_rank, spread.max_rank), (0, 1));
    assert!(spread.max - spread.min > 0.25 && metric(&measurement, "min_time") == spread.min);
}

#[test]
fn each_check_can_fail() {
    launch(2, &format!("{SMALL} virtual_node_size=1 group_nodes=2"))
        .fault("drop@1")
        .fails("bands");
    launch(2, SMALL).fault("particle@1").fails("absorbed");
    launch(2, SMALL).fault("value@1").fails("tallies");
}

#[test]
fn impossible_points_are_refused() {
    assert_eq!(
        assess(&[2, 2], "ebmc group_nodes=3").unwrap_err().param,
        "group_nodes"
    );
    assert!(assess(&[2, 2], "ebmc group_nodes=3 virtual_node_size=1").is_ok());
    assert_eq!(assess(&[2], "ebmc matrix=2,2").unwrap_err().param, "matrix");
    assert_eq!(
        assess(&[2], "ebmc data=100TiB bands=65536")
            .unwrap_err()
            .param,
        "data"
    );
}
