//! The command line, and what holds for every kernel.

use std::process::Command;

use crate::support::{CATALOG, assess, launch, succeed, without_mpirun};

#[test]
fn every_kernel_leads_with_time_and_works_with_its_defaults() {
    for kernel in &CATALOG.kernels {
        assert_eq!(kernel.metrics[0].name, "time");
        assert!(
            assess(&[2], &kernel.name).unwrap().memory_per_host > 0,
            "{}",
            kernel.name
        );
        let help = without_mpirun(&[&kernel.name, "--help"], b"").stdout;
        assert!(
            kernel
                .params
                .iter()
                .all(|param| help.contains(&format!("{}=", param.name)))
        );
    }
}

#[test]
fn a_launch_describes_its_hosts_and_set_up() {
    let measurement = launch(2, "pingpong iterations=3").passes();
    assert_eq!(
        (measurement.hosts.len(), measurement.hosts[0].ranks),
        (1, 2)
    );
    assert_eq!(measurement.hosts[0].binding.split(' ').count(), 2);
    assert_eq!(measurement.provenance["mpi_library"], CATALOG.mpi_library);
    assert!(!measurement.provenance.contains_key("fault"));
}

#[test]
fn by_hand_it_prints_text() {
    let outcome = launch(2, "pingpong size=1KiB iterations=3")
        .by_hand()
        .output();
    let text = &outcome.expect_status(0).stdout;
    assert!(
        text.starts_with("pingpong size=1024") && text.contains("passed"),
        "{text}"
    );
    assert!(!text.contains("@ranksweep"), "{text}");
}

#[test]
fn further_points_keep_the_values_that_they_do_not_change() {
    let outcome = launch(
        2,
        "pingpong size=1 iterations=3 --then size=2 --then iterations=4",
    )
    .by_hand()
    .output();
    let lines = outcome.expect_status(0).stdout.lines();
    let points: Vec<_> = lines.filter(|line| line.starts_with("pingpong")).collect();
    assert_eq!(
        points,
        [
            "pingpong size=1 iterations=3",
            "pingpong size=2 iterations=3",
            "pingpong size=2 iterations=4"
        ]
    );
    let with_and_without_threads = launch(2, "reduce algorithm=mpi --then algorithm=ring");
    assert!(
        with_and_without_threads
            .refused()
            .contains("cannot share a launch")
    );
}

#[test]
fn bad_input_gets_one_message_that_names_the_fix() {
    assert!(
        launch(2, "pingpnog")
            .refused()
            .ends_with("did you mean `pingpong`?")
    );
    assert!(
        launch(2, "pingpong szie=1")
            .refused()
            .ends_with("did you mean `size`?")
    );
    assert!(launch(2, "pingpong size").refused().contains("NAME=VALUE"));
    assert!(launch(1, "pingpong").refused().contains("`ranks`"));
    assert_eq!(
        assess(&[2], "pingpong size=lots").unwrap_err().param,
        "size"
    );
    assert!(
        without_mpirun(&["assess"], b"{")
            .refusal()
            .contains("JSON list")
    );
}

#[test]
fn a_failed_check_is_reported_in_full() {
    let measurement = launch(2, "pingpong iterations=3")
        .fault("value@1")
        .fails("payload");
    assert_eq!(measurement.provenance["fault"], "value@1");
}

#[test]
fn a_panic_on_one_rank_ends_them_all() {
    let outcome = launch(2, "pingpong").fault("panic@1").output();
    assert!(!matches!(outcome.status, Some(0 | 124 | 137)), "{outcome}");
    assert!(
        outcome.errors()[0].starts_with("rank 1 was made to panic"),
        "{outcome}"
    );
}

#[test]
fn the_reason_for_an_abort_gets_through_a_slow_starter() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("slow_proxy.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/preloaded/slow_proxy.c");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", source, "-o"]);
    succeed(compiler.arg(&library));

    let slowed = launch(2, "pingpong").env("LD_PRELOAD", library.to_str().unwrap());
    let outcome = slowed.fault("panic@1").output();
    assert_eq!(outcome.errors().len(), 1, "{outcome}");
}
