//! Reports that are too large to be held in memory more than once.
//!
//! `scripts/bench-commands` shows the very largest, which would take minutes here.

use itertools::Itertools;

use crate::support::*;

/// Just enough for the command line to leave the writing to the service.
const ROWS: usize = 5001;

/// Runs the command that follows in 512 MiB of data, and tells its peak memory in KiB.
const CAPPED: &str = "import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)";

/// Gives what a command prints, and its peak memory in bytes.
fn output_and_memory(app: &App, line: &str) -> (String, usize) {
    let mut python = app.process("python3");
    python.args(["-c", CAPPED, env!("CARGO_BIN_EXE_ranksweep")]);
    let ran = Ran::from(python.args(line.split(' ')).output().unwrap()).exits(0);
    let kibibytes: usize = ran.err.lines().last().unwrap().parse().unwrap();
    (ran.out, kibibytes << 10)
}

#[test]
fn a_large_report_is_written_whole_and_its_text_is_never_held() {
    let app = App::new();
    app.table("bench", &format!("seq {ROWS} | sed 's/$/ 1 2/'"), "");
    // Each line of CSV repeats these, which makes it far larger than the report.
    let labels = (0..10).map(|n| format!("labels.l{n} = '{}'\n", "x".repeat(200)));
    let source = format!("track = false\n{}", String::from_iter(labels));
    app.on("run", source + &study("bench", "", 1)).exits(0);

    let (table, memory_for_table) = output_and_memory(&app, "show 1");
    let rows = table.lines().filter(|line| line.starts_with(" size="));
    let places_of_figure = rows.map(|row| row.find(" 1.00 ")).counts();
    let place_of_heading = table.lines().find_map(|line| line.find(" latency "));
    assert_eq!(places_of_figure, [(place_of_heading, ROWS)].into());

    let (csv, memory_for_csv) = output_and_memory(&app, "export 1");
    assert_eq!(csv.lines().count(), 1 + 3 * ROWS);
    assert!(
        memory_for_csv < memory_for_table + csv.len(),
        "{memory_for_csv} bytes for CSV, and {memory_for_table} for a table"
    );

    let _server = app.serve();
    let both = app.cli("show 1 --json --metric rate -o rates.md").exits(0);
    assert_eq!(app.read("rates.md").matches("| 2.00 MB/s |").count(), ROWS);
    let report = both.json();
    assert_eq!(report["points"].as_array().unwrap().len(), ROWS);
    has(&both.err, report["answer"].as_str().unwrap());
}
