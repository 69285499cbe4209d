//! A result comes from its own launch, and from all of that launch's output.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;
use serde_json::Value;

use super::{choices, steps};
use crate::support::*;

const TAKES: [&str; 5] = ["first", "last", "min", "max", "median"];

/// Where the program writes, and the keys that make a metric read there.
const TARGETS: [(&str, &str); 4] = [
    (">&1", ""),
    (">&2", ""),
    (">out_$$.txt", "file = 'out_*.txt',"),
    (">>out_0.txt", "file = 'out_*.txt',"),
];

/// A text to be printed, and the numbers that are in it.
struct Output {
    text: String,
    seconds: Vec<f64>,
    has_failure: bool,
}

impl Output {
    fn draw(random: &mut ChaCha8Rng) -> Self {
        let mut output = Self {
            text: String::new(),
            seconds: Vec::new(),
            has_failure: random.random_bool(0.15),
        };
        let count = random.random_range(1..6);
        let failing_place = random.random_range(0..count);
        for place in 0..count {
            output.add_noise(random);
            let seconds = random.random_range(1..5000_u32);
            let (hours, minutes, rest) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
            output.text += &match random.random_range(0..4) {
                0 => format!("time={seconds}\n"),
                1 => format!("\x1b[1mtime=\x1b[32m{seconds}.0\x1b[0m\r\n"),
                2 => format!("time={hours}:{minutes:02}:{rest:02}\n"),
                _ => format!("50%\r100%\rtime={seconds}D0\n"),
            };
            output.seconds.push(seconds.into());
            if output.has_failure && place == failing_place {
                output.text += "FAILED\n";
            }
        }
        output.add_noise(random);
        output
    }

    fn add_noise(&mut self, random: &mut ChaCha8Rng) {
        let most_bytes = *[1, 1000, 1_500_000].choose(random).unwrap();
        let line = "é".repeat(random.random_range(20..5000)) + "\n";
        self.text += &line.repeat(random.random_range(0..most_bytes) / line.len());
    }

    fn value(&self, take: &str) -> f64 {
        let sorted = self
            .seconds
            .iter()
            .copied()
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let last = sorted.len() - 1;
        match take {
            "first" => self.seconds[0],
            "last" => self.seconds[last],
            "min" => sorted[0],
            "max" => sorted[last],
            _ => (sorted[last / 2] + sorted[last.div_ceil(2)]) / 2.0,
        }
    }
}

fn define(app: &App, take: &str, file_key: &str) {
    app.write("data/ranksweep.toml", "");
    app.settings(&format!(
        r"[programs.printer]
        path = '$HERE/printer'
        inputs = ['../out_0.txt']
        verify = ['sh', '-c', '! grep -q FAILED ranksweep.log out_*.txt']
        metrics.time = {{ pattern = 'time=(\S+)', {file_key} take = '{take}', unit = 's', better = 'lower' }}"
    ));
}

#[track_caller]
fn assert_reports(server: &Server, id: i64, output: &Output, take: &str) {
    let report = server.ends(
        id,
        if output.has_failure {
            "failed"
        } else {
            "passed"
        },
    );
    let expected = if output.has_failure {
        Value::Null
    } else {
        output.value(take).into()
    };
    let median = &report["points"][0]["metrics"]["time"]["median"];
    assert_eq!(*median, expected, "the {take} of {:?}", output.seconds);
}

#[test]
fn every_value_is_that_of_the_whole_output_of_its_own_launch() {
    let mut random = choices();
    let app = App::new();
    app.write("out_0.txt", "time=0.5\ntime=99999\n");
    let mut server = app.serve();
    for _ in 0..steps(14) {
        let output = Output::draw(&mut random);
        let (target, file_key) = *TARGETS.choose(&mut random).unwrap();
        let take = *TAKES.choose(&mut random).unwrap();
        app.write("text", &output.text);
        app.write("started", "");
        let body = format!(r#"cat "$HERE/text" {target}; "$HERE/waiter" >/dev/null"#);
        app.script("printer", &body);
        define(&app, take, file_key);

        // The launch has written all by now, and a second try must not find any of that.
        let id = server.submit(&format!("track = false\n{}", study("printer", "", 1)));
        app.wait_for_starts(1);
        match random.random_range(0..7) {
            0 => {
                server.kill();
                server = app.serve();
            }
            1 => {
                server.signal(Signal::STOP);
                server.signal(Signal::CONT);
            }
            _ => {}
        }
        app.write("go", "");
        assert_reports(&server, id, &output, take);
        std::fs::remove_file(app.path("go")).unwrap();

        let other_take = *TAKES.choose(&mut random).unwrap();
        define(&app, other_take, file_key);
        let (status, answer) = server.send(&format!("POST /experiments/{id}/reread"), &[], "");
        if status == 200 {
            assert_reports(&server, id, &output, other_take);
        } else {
            has(answer, "may be in what was cut");
            assert!(other_take != take && output.text.len() > 1 << 20);
            assert_reports(&server, id, &output, take);
        }
    }
}
