//! The benchmarks that print single figures: HPCG, HPCC, STREAM and IOR.

use serde_json::json;

use super::{fails, notes, read};
use crate::support::*;

#[test]
fn hpcg_gives_its_rating_only_if_that_is_valid() {
    for (processes, valid, invalid) in [
        (
            "  Distributed Processes: 8\n",
            "  HPCG result is VALID with a GFLOP/s rating of: 12.5\n  HPCG 2.4 Rating (for historical value) is: 13\n",
            "  HPCG result is: INVALID.\n",
        ),
        (
            "Machine Summary::Distributed Processes=8\n",
            "Final Summary::HPCG result is VALID with a GFLOP/s rating of=12.5\n",
            "Final Summary::HPCG result is=INVALID.\n",
        ),
    ] {
        let output = format!("{processes}{valid}");
        assert_eq!(read("hpcg", &output), json!({"rate": 12.5e9}));
        has(notes("hpcg", &output), "states 8");
        fails("hpcg", invalid, "check `validity` failed");
        fails("hpcg", processes, "`rate` is missing");
    }
}

#[test]
fn hpcc_gives_the_figures_that_it_measured() {
    let summary = "Success=1\nCommWorldProcs=2\nHPL_Tflops=0.025\nStarSTREAM_Triad=9.5\n\
        SingleSTREAM_Triad=12\nPTRANS_GBs=0\nAvgPingPongLatency_usec=-1\n\
        RandomlyOrderedRingLatency_usec=1.5\nMPIRandomAccess_GUPs=2e-05\n";
    let expected =
        json!({"hpl": 25e9, "stream_triad": 9.5e9, "ring_latency": 1.5e-6, "random_access": 2e4});
    assert_eq!(read("hpcc", summary), expected);
    assert_eq!(notes("hpcc", summary), "");
    fails(
        "hpcc",
        &summary.replace("Success=1", "Success=0"),
        "`success`",
    );
    fails("hpcc", "HPL_Tflops=0.025\n", "lacks \"Success=1\"");
}

#[test]
fn stream_is_read_once_and_must_validate() {
    let output = "Data is distributed across 2 MPI ranks\n\
        Function    Best Rate MB/s  Avg time     Min time     Max time\n\
        Copy:    1000.5  0.1  0.1  0.1\nScale:   2000.0  0.1  0.1  0.1\n\
        Add:     3000.0  0.1  0.1  0.1\nTriad:   4000.0  0.1  0.1  0.1\n Solution Validates!\n";
    let expected = json!({"copy": 1000.5e6, "scale": 2e9, "add": 3e9, "triad": 4e9});
    assert_eq!(read("stream", output), expected);
    for (before, after, reason) in [
        (
            "Solution Validates!",
            "Failed Validation on array a()",
            "`validation`",
        ),
        ("Solution Validates!", "", "lacks"),
        ("MB/s", "GiB/s", "`unit`"),
        ("3000.0", "******", "not a finite number"),
        ("Add:", "Copy: 900.0\nAdd:", "both 1000.5 and 900"),
    ] {
        fails("stream", &output.replace(before, after), reason);
    }
}

#[test]
fn ior_gives_its_best_iteration_in_each_release() {
    let iterations = "write  100.00  25.00  0.01  1024  1024  0.1  0.2  0.1  0.4  0\n\
        write  300.00  75.00  0.01  1024  1024  0.1  0.2  0.1  0.4  1\n";
    let maximum = "Max Write: 300.00 MiB/sec (314.57 MB/sec)\n";
    let row = "write  300.00  100.00  200.00  100.00  75.00  25.00  50.00  25.00  0.40000";
    let (best, mean) = (300.0 * 1048576.0, 200.0 * 1048576.0);
    let newest = format!("tasks  : 4\n{iterations}{row}  NA  NA  0  4  2  2  0  1024.0 POSIX  0\n");
    for output in [
        format!("{iterations}{row}  EXCEL\n{maximum}"),
        format!("{iterations}{maximum}{row}  0 4 2 2 MPIIO 0\n"),
        newest.clone(),
    ] {
        assert_eq!(
            read("ior", &output),
            json!({"write": best, "write_mean": mean})
        );
    }
    assert_eq!(
        read("ior", "Max Read:  2.00 MiB/sec (2.10 MB/sec)\n"),
        json!({"read": 2097152.0})
    );
    has(notes("ior", &newest), "states 4");
    let wrong = "WARNING: Incorrect data on read (3 errors found).\n";
    fails("ior", &format!("{wrong}{newest}"), "check `errors` failed");
    fails(
        "ior",
        &format!("{newest}Max Write: 9.00 MiB/sec\n"),
        "both 300 and 9",
    );
    fails("ior", iterations, "none of its metrics");
}
