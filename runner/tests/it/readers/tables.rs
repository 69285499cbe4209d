//! The benchmarks that print tables: OSU, IMB, HPL and NCCL's tests.

use serde_json::json;

use super::{fails, judged, notes, read};
use crate::support::*;

#[test]
fn osu_columns_are_told_by_their_header() {
    for (table, row) in [
        (
            "# Size\t\tLatency (us)\n0\t\t0.43\n2 more processes have failed to bind\n",
            json!({"size": 0, "latency": 0.43e-6}),
        ),
        (
            "# Size  Bandwidth (MB/s)  Validation\n# Datatype: MPI_CHAR.\n8   12.50   Pass\n",
            json!({"size": 8, "bandwidth": 12.5e6}),
        ),
        (
            "# [ pairs: 1 ] [ window size: 64 ]\n# Size   MB/s   Messages/s\n8   4.00   500000.00\n",
            json!({"size": 8, "bandwidth": 4e6, "message_rate": 5e5}),
        ),
        (
            "# Size  Avg Latency(us)  P50 Tail Lat(us)  P90 Tail Lat(us)\n4   2.00   1.00   3.00\n",
            json!({"size": 4, "latency": 2e-6}),
        ),
        (
            "# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n4  2.00  1.00  3.00  100\n",
            json!({"size": 4, "latency": 2e-6, "latency_min": 1e-6, "latency_max": 3e-6}),
        ),
        ("# Avg Latency(us)\n      7.00\n", json!({"latency": 7e-6})),
        (
            "# Size  Overall(us)  Compute(us)  Pure Comm.(us)  Overlap(%)\n4  9.00  5.00  6.00  33.33\n",
            json!({"size": 4, "latency": 9e-6, "pure_latency": 6e-6, "overlap": 33.33}),
        ),
        (
            "  Overall(us)  Compute(us)  Coll. Init(us)  MPI_Test(us)  MPI_Wait(us)  Pure Comm.(us)  \
             Min Comm.(us)  Max Comm.(us)  Overlap(%)\n   9.00  5.00  1.00  0.00  3.00  6.00  5.50  6.50  -nan\n",
            json!({"latency": 9e-6, "pure_latency": 6e-6}),
        ),
    ] {
        assert_eq!(
            read("osu", &format!("# OSU MPI Test v7.4\n{table}")),
            json!([row])
        );
    }
}

#[test]
fn osu_datatypes_are_keys_only_where_there_are_several() {
    let table = |name| format!("# Datatype: {name}.\n# Size  Latency (us)\n4   1.00\n");
    let rows = read("osu", &(table("MPI_CHAR") + &table("MPI_INT")));
    assert_eq!(column(&rows, "/datatype"), json!(["MPI_CHAR", "MPI_INT"]));
}

#[test]
fn osu_fails_on_its_validation_and_on_what_it_cannot_read() {
    let header = "# Size  Latency (us)  Validation\n1  1.00  Pass\n";
    for bad in [
        "2  1.00  Fail  0.90",
        "2  1.00  failed",
        "FAILED: MPI_SUM on MPI_INT",
    ] {
        fails(
            "osu",
            &format!("{header}{bad}\n"),
            "check `validation` failed",
        );
    }
    fails(
        "osu",
        "# Size  Latency (ms)\n1  1.00\n",
        "columns are not known",
    );
    fails(
        "osu",
        "#   1   2   4   8\n1  1.00  2.00  3.00  4.00\n",
        "columns are not known",
    );
    fails(
        "osu",
        "This test requires two processes\n",
        "no table that reader `osu` knows",
    );
    assert!(
        judged("osu", &format!("{header}2  -nan  Pass\n")).rows[1]
            .failure
            .is_some()
    );
}

const IMB: &str = "\
#    Intel(R) MPI Benchmarks 2021.7, MPI-1 part
# Benchmarking PingPong
# #processes = 2
#---------
       #bytes #repetitions      t[usec]   Mbytes/sec
         1024         1000         2.00       512.00
         2048 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over

# Benchmarking Sendrecv
# #processes = 2
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]   Mbytes/sec
         1024         1000         1.00         4.00         3.00       512.00
# Benchmarking Uniband
# #processes = 2
       #bytes #repetitions   Mbytes/sec      Msg/sec
         1024         1000      1024.00      1000000
# Benchmarking Barrier
# #processes = 2
 #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
         1000         1.00         4.00         3.00
";

#[test]
fn imb_has_a_table_for_each_benchmark_and_leaves_out_what_timed_out() {
    let expected = json!([
        {"benchmark": "PingPong", "processes": 2, "size": 1024, "latency": 2e-6, "bandwidth": 512e6},
        {"benchmark": "Sendrecv", "processes": 2, "size": 1024, "latency": 3e-6, "bandwidth": 512e6,
         "latency_min": 1e-6, "latency_max": 4e-6},
        {"benchmark": "Uniband", "processes": 2, "size": 1024, "bandwidth": 1024e6, "message_rate": 1e6},
        {"benchmark": "Barrier", "processes": 2, "latency": 3e-6, "latency_min": 1e-6, "latency_max": 4e-6},
    ]);
    assert_eq!(read("imb", IMB), expected);
    has(notes("imb", IMB), "2048 time-out");
    assert!(!notes("imb", IMB).contains("states"));

    let old = IMB.replace("Benchmarks 2021.7", "Benchmark Suite V3.2.4");
    assert_eq!(read("imb", &old)[0]["bandwidth"], 512.0 * 1048576.0);
    let with_idle = IMB.replacen(
        "= 2\n",
        "= 2\n# ( 6 additional processes waiting in MPI_Barrier)\n",
        1,
    );
    has(
        notes("imb", &with_idle),
        "launched on 2 ranks, but its output states 8",
    );
}

#[test]
fn imb_keeps_modes_and_groups_apart() {
    let mode = |name| {
        format!(
            "# Benchmarking Unidir_Put\n# #processes = 2\n#\n#    MODE: {name}\n#\n\
             #bytes #repetitions t[usec] Mbytes/sec\n  4  100  2.00  2.00\n"
        )
    };
    let groups = "# Benchmarking Multi-Bcast\n# ( 2 groups of 1 processes each running simultaneous )\n\
        # Group  0:  0\n#\n# Group  1:  1\n#\n# ( 1 additional process waiting in MPI_Barrier)\n\
        Group #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n\
        0  4  100  1.00  1.00  1.00\n 1  4  100  2.00  2.00  2.00\n";
    let output = mode("AGGREGATE") + &mode("NON-AGGREGATE") + groups;
    let rows = read("imb", &output);
    assert_eq!(
        column(&rows, "/mode"),
        json!(["AGGREGATE", "NON-AGGREGATE", null, null])
    );
    assert_eq!(column(&rows, "/group"), json!([null, null, 0, 1]));
    assert_eq!(column(&rows, "/size"), json!([4, 4, 4, 4]));
    has(notes("imb", &output), "states 3");
}

#[test]
fn imb_fails_on_a_row_with_defects() {
    let checked = |defects| {
        format!(
            "# Benchmarking Bcast\n# #processes = 2\n\
             #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] defects\n  \
             4  100  1.00  2.00  1.50  0.00\na warning\n  8  100  1.00  2.00  1.50  {defects}\n\n{IMB}"
        )
    };
    assert_eq!(read("imb", &checked("0.00"))[1].get("bandwidth"), None);
    fails(
        "imb",
        &checked("0.25"),
        "check `defects` failed: it printed `8 ",
    );
    fails("imb", &checked("0.25").replace('\n', "\r\n"), "`defects`");
    fails(
        "imb",
        &format!("{IMB}!!!!  1  BENCHMARK FAILED  !!!!\n"),
        "`validation`",
    );
}

#[test]
fn hpl_gives_a_point_for_each_result_line() {
    let output = "\
T/V                N    NB     P     Q               Time                 Gflops
WR11C2R4       20000   192     1     2              50.00             1.0668e+02
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   3.1e-03 ...... PASSED
WC0            90000  1024     2     1               9.00       5.400e+04 ( 2.700e+04)
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   4.1e-03 ...... PASSED
              0 tests completed and failed residual checks,
              0 tests skipped because of illegal input values.
";
    let expected = json!([
        {"algorithm": "WR11C2R4", "n": 20000, "nb": 192, "p": 1, "q": 2, "time": 50.0, "rate": 106.68e9},
        {"algorithm": "WC0", "n": 90000, "nb": 1024, "p": 2, "q": 1, "time": 9.0, "rate": 54e12},
    ]);
    assert_eq!(read("hpl", output), expected);
    assert_eq!(notes("hpl", output), "");
    has(
        notes("hpl", &output.replace("2     1 ", "2     4 ")),
        "states 8",
    );
    fails(
        "hpl",
        &output.replacen("PASSED", "FAILED", 1),
        "check `residual` failed",
    );
    fails("hpl", &output.repeat(2), "occurs twice");
}

#[test]
fn nccl_is_read_with_its_old_and_its_new_columns() {
    let expected = json!([{"size": 1024, "latency": 0.012345, "algorithm_bandwidth": 2e9,
        "bus_bandwidth": 3.5e9, "in_place_latency": 0.012, "in_place_bus_bandwidth": 4e9}]);
    let half = "time algbw busbw";
    for (columns, start, verdict) in [
        (
            format!("redop root {half} #wrong {half} #wrong"),
            "sum -1",
            "0",
        ),
        (
            format!("redop root {half} #wrong {half} #wrong"),
            "none 0",
            "N/A",
        ),
        (format!("redop {half} error {half} error"), "sum", "2e-07"),
        (format!("redop {half} error {half} error"), "", "N/A"),
        (format!("root {half} error {half} error"), "0", "0e+00"),
        (format!("{half} error {half} error"), "", "0e+00"),
        (
            format!("redop root {half} #wrong i_min i_max i_p99 i_cv% {half} #wrong i_min"),
            "sum -1",
            "0  1.00  2.00  2.00  1.50",
        ),
    ] {
        let row = |size| {
            format!(
                "  {size}  256  float  {start}  12345  2.00  3.50  {verdict}  12000  2.10  4.00  {verdict}\n"
            )
        };
        let output = format!(
            "#  size count type {columns}\n{}{}{}# Out of bounds values : 0 OK\n",
            row(0),
            row(0),
            row(1024)
        );
        assert_eq!(read("nccl", &output), expected, "{columns}");
        fails(
            "nccl",
            &output.replace("0 OK", "2 FAILED"),
            "`out_of_bounds`",
        );
    }
}

#[test]
fn nccl_fails_on_a_wrong_value_and_counts_its_ranks() {
    let output = |outside, inside| {
        format!(
            "# nThread 1 nGpus 2 minBytes 8\n#\n#  Rank  0 Pid 1\n#  Rank  7 Pid 4\n#\n\
             #  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n  \
             8  2  float  sum  -1  10.00  1.00  1.00  {outside}  10.00  1.00  1.00  {inside}\n"
        )
    };
    has(notes("nccl", &output(0, 0)), "states 4");
    fails("nccl", &output(3, 0), "`wrong_values`");
    fails("nccl", &output(0, 12), "`wrong_values`");
    fails(
        "nccl",
        &output(0, 0).replace("time", "cputime"),
        "columns are not known",
    );
}
