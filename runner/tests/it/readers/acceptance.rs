//! Accepting a machine in one file, and the files that `init` writes for the readers.

use std::collections::BTreeSet;

use ranksweep::experiment::readers::READERS;
use serde_json::{Value, json};

use crate::examples::blocks;
use crate::support::*;

/// NetPIPE writes a row for each size: bytes, 2²⁰ bits in a second, and seconds.
const NETPIPE_AND_HPCC: &str = r#"require = [
    { metric = "latency", where = "size == 8", max = "1 s" },
    { metric = "bandwidth", where = "size == 64", min = "1 B/s" },
    { metric = "hpl", min = "1 kflop/s" },
]
run.launches = 1
[programs.netpipe]
path = "NPopenmpi"
args = ["-l", "8", "-u", "64", "-p", "0", "-n", "5", "-o", "np.out"]
rows = { pattern = '^ *(?<size>\d+) +(?<bandwidth>\S+) +(?<latency>\S+)', keys = ["size"], file = "np.out" }
metrics.latency = { unit = "s", better = "lower" }
metrics.bandwidth = { unit = "B/s", scale = 131072, better = "higher" }
[programs.hpcc]
path = "hpcc"
reader = "hpcc"
params.n = 200
[[sweep]]
kernel = "netpipe"
[[sweep]]
kernel = "hpcc"
"#;

/// Checks that each point has a history, and gives the sizes among them.
fn sizes_with_histories(app: &App, report: &Value) -> BTreeSet<i64> {
    let points = report["points"].as_array().unwrap();
    let series = app.json("series");
    assert_eq!(series["series"].as_array().unwrap().len(), points.len());
    let sizes = points.iter().map(|point| point["params"]["size"].as_i64());
    sizes.flatten().collect()
}

#[test]
fn packaged_benchmarks_are_held_to_required_figures_in_one_file() {
    let app = App::new();
    let report = app.run(NETPIPE_AND_HPCC, 0);
    let verdicts = column(&report["requirements"], "/verdict");
    assert_eq!(verdicts, json!(["met", "met", "met"]));
    assert_eq!(
        sizes_with_histories(&app, &report),
        [8, 12, 16, 24, 32, 48, 64].into()
    );
    assert!(!report["notes"].to_string().contains("states"));

    let report = app.run(&NETPIPE_AND_HPCC.replace("1 kflop/s", "1 Pflop/s"), 3);
    has(&report["answer"], "hpl");
    let series = app.json("series");
    assert_eq!(series["series"][0]["recent"].as_array().unwrap().len(), 2);
}

#[test]
fn the_file_in_the_docs_accepts_or_fails_a_machine() {
    let page = std::fs::read_to_string(repository().join("docs/benchmarks.md")).unwrap();
    let mut examples = blocks(&page, "toml").into_iter();
    let source = examples
        .find(|block| block.contains("[[require]]"))
        .unwrap();
    assert!(source.lines().count() <= 25);

    let app = App::new();
    let stand_in = |name, output: &str| {
        let body = format!("[ $OMPI_COMM_WORLD_RANK != 0 ] || printf '{output}'");
        app.script(name, &body);
    };
    stand_in(
        "osu_latency",
        "# Size  Latency (us)\n8  1.50\n4194304  400.00\n",
    );
    stand_in("hpcc", "Success=1\nHPL_Tflops=0.06\n");
    let source = source
        .replace("path = \"", "path = \"./")
        .replace("launches = 6", "launches = 1");
    for (megabytes, status) in [("10001.00", 0), ("9999.00", 3)] {
        stand_in(
            "osu_bw",
            &format!("# Size  Bandwidth (MB/s)\n8  20.00\n4194304  {megabytes}\n"),
        );
        let report = app.run(&source, status);
        assert_eq!(sizes_with_histories(&app, &report), [8, 4 << 20].into());
    }
}

#[test]
fn init_writes_a_valid_file_for_each_reader_unless_the_name_is_taken() {
    let app = App::new();
    for reader in &READERS {
        let source = app
            .cli(&format!("init reader:{}", reader.name))
            .exits(0)
            .out;
        let checked = app.on("check --json", source).exits(0).json();
        assert!(
            !checked["notes"].to_string().contains("no effect"),
            "{checked}"
        );
    }
    has(app.cli("init osu").out, "reader = \"osu\"");
    app.program("ior", "echo time=1", "");
    for name in ["stream", "ior"] {
        assert!(
            !app.cli(&format!("init {name}"))
                .exits(0)
                .out
                .contains("reader")
        );
    }
}

#[test]
fn the_file_that_init_writes_for_hpcc_runs() {
    let app = App::new();
    let source = app.cli("init hpcc").exits(0).out;
    // The problem is kept small, however much memory this host has.
    let source = source.replace("* memory", "* min(memory, 256MiB)");
    let report = app
        .on("run --json --set launches=1", source)
        .exits(0)
        .json();
    let point = &report["points"][0];
    assert_eq!(
        point["params"],
        json!({"n": 192, "nb": 192, "p": 1, "q": 2})
    );
    for metric in ["hpl", "dgemm", "fft", "stream_triad", "ring_latency"] {
        assert!(point["metrics"][metric]["median"].as_f64().unwrap() > 0.0);
    }
}
