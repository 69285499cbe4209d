//! Damages good input at random. No parser may panic, and what it refuses it must place in the text.
//!
//! `CASES` sets the number of tries for each parser.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use ranksweep_protocol::{Measurement, Reading, parse_duration, parse_size, records};

use crate::base::diagnostic::Diagnostic;
use crate::experiment::plan::tests::{SETTINGS, plan};
use crate::experiment::settings::Settings;
use crate::experiment::spec::overridden;
use crate::tracking::imports;
use crate::tracking::imports::{ImportFormat, ImportOptions};

const SPLINTERS: [&str; 36] = [
    "",
    "0",
    "-1",
    "0.0",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "9223372036854775807",
    "4294967296",
    "99999",
    "[]",
    "{}",
    "''",
    "true",
    "'1EiB'",
    "é",
    "٣",
    "\u{feff}",
    "\0",
    "\r",
    "\n",
    " ",
    "\"",
    "'",
    ",",
    ";",
    ".",
    "/",
    "-",
    "*",
    "%",
    "(",
    "{",
    "]",
    "=",
];

const EXPERIMENT: &str = "name = 'a'
labels = { commit = 'x' }
schedule = { cron = '0 2 * * 1-5', zone = 'Europe/Rome' }
[[sweep]]
kernel = 'k'
nodes = [1, 2]
ranks_per_node = 2
threads = 1
size = { from = '1KiB', to = '2 KiB', times = 2 }
zip = [{ rate = [0.5, 1], way = ['mpi', 'ring'] }]
derive = { nx = 'round(8 * sqrt(ranks))', ny = 'nx % 3' }
exclude = ['nodes == 1 && size > 1KiB']
scaling = 'weak'
[variants.a]
mca = { btl = 'self' }
[variants.b]
[run]
launcher = 'cluster'
launches = { min = 8, max = 30, precision = '5%' }
timeout = '1h 10m'
[compare]
baseline = { variant = 'a' }
fail_if_slower = '5%'
";

/// Gives `read` damaged copies of `good`. It must not panic, nor place an error outside the text.
fn fuzz<T>(good: &str, read: impl Fn(&str) -> Result<T, Diagnostic>) {
    read(good).unwrap();
    let cases = std::env::var("CASES").map_or(300, |cases| cases.parse().unwrap());
    let word_pattern = regex::Regex::new(r"(?s)'[^']{0,9}'|\w+|.").unwrap();
    let words: Vec<&str> = word_pattern
        .find_iter(good)
        .map(|word| word.as_str())
        .collect();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..cases {
        let text = damaged(&words, &mut random);
        let Ok(result) = catch_unwind(AssertUnwindSafe(|| read(&text))) else {
            panic!("{text:?}");
        };
        if let Some(place) = result.err().and_then(|error| error.place) {
            let lines = 1..=text.split('\n').count();
            assert!(lines.contains(&place.line), "{text:?}");
        }
    }
}

/// Joins the words again, with a few of them replaced or added to.
fn damaged(words: &[&str], random: &mut ChaCha8Rng) -> String {
    let mut copy = words.to_vec();
    for _ in 0..random.random_range(1..4) {
        let stock = if random.random() { words } else { &SPLINTERS };
        let index = random.random_range(0..words.len());
        let intruder = *stock.choose(random).unwrap();
        if random.random_bool(0.8) {
            copy[index] = intruder;
        } else {
            copy.insert(index, intruder);
        }
    }
    copy.concat()
}

#[test]
fn experiments() {
    fuzz(EXPERIMENT, plan);
}

#[test]
fn overrides() {
    fuzz("sweep.0.zip.0.rate.1=[1, 2]", |text| {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        overridden(EXPERIMENT, &[(key.into(), value.into())], &[])
    });
}

#[test]
fn settings() {
    let more = r"args = ['{nx}', '--size={size}']
metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }
[launchers.big]
kind = 'slurm'
time_limit = '2h'
args = ['--mca', 'osc', '^ucx']
[webhooks.chat]
url = 'https://chat.example.org/a'
";
    fuzz(&[SETTINGS, more].concat(), |text| {
        Settings::parse(text.as_bytes(), "/".as_ref())
    });
}

#[test]
fn outside_history() {
    let options = ImportOptions {
        better: Some("lower".into()),
        ..ImportOptions::default()
    };
    for (format, good) in [
        (
            ImportFormat::Csv,
            "é\ndate;name;value;ranks;n\n25.03.26 1:30 PM;é;1,5;2;7\n\"4 Mar 2026\";é;;2;7\n",
        ),
        (
            ImportFormat::Csv,
            "date,name,value\n9999-12-30T01:00:00+01:00,a,1\n1774400000,a,2",
        ),
        (
            ImportFormat::Hyperfine,
            r#"{"results":[{"command":"a","mean":1,"times":[1,2],"exit_codes":[0,1],"parameters":{"n":"1"}}]}"#,
        ),
        (
            ImportFormat::Bencher,
            r#"{"a":{"latency":{"value":1.5,"lower_value":1}}}"#,
        ),
        (
            ImportFormat::GithubActionBenchmark,
            r#"window.BENCHMARK_DATA = {"entries":{"s":[{"commit":{"id":"a"},"date":1774400000000,"tool":"go","benches":[{"name":"a","value":"1.5","unit":"ns/op"}]}]}}"#,
        ),
        (
            ImportFormat::GoogleBenchmark,
            r#"{"context":{"date":"2026/03/25-14:30:00"},"benchmarks":[{"name":"a_mean","real_time":1,"cpu_time":NaN,"time_unit":"us","n":2}]}"#,
        ),
    ] {
        fuzz(good, |text| {
            let mut intake = imports::Intake::new(&options)?;
            imports::read(format, text.as_bytes(), &options, &mut intake)
        });
    }
}

#[test]
fn sizes_and_durations() {
    fuzz("1_024.5 KiB", |text| Ok(parse_size(text)));
    fuzz("1h 30.5m", |text| {
        Ok(parse_duration(text).inspect(|seconds| assert!(seconds.is_finite())))
    });
}

#[test]
fn a_workers_records() {
    let reading = Reading {
        name: "time".into(),
        value: Some(1.0),
        samples: vec![1.0, 2.0],
        ..Reading::default()
    };
    let lines = records::encode(&Measurement {
        ranks: 2,
        readings: vec![reading],
        ..Measurement::default()
    });
    fuzz(&lines.join("\n"), |text| {
        records::decode(text.lines()).map_err(|error| Diagnostic::new(error.to_string()))
    });
}
