//! `meter`, a program without noise, for tests that must know each verdict in advance.

use super::{App, study};

/// It prints the number in the file `level`, unless there is a file `crash-N` for its `n`.
const METER: &str =
    r#"[ -e "$HERE/crash-$1" ] && exit 1; echo "time=$(cat "$HERE/level") rate=$2""#;

const SETTINGS: &str = r"args = ['{n}', '{rate}']
params = { n = 1, rate = 100 }
metrics.rate = { pattern = 'rate=(\S+)', unit = 'MB/s', better = 'higher' }";

impl App {
    pub fn with_meter() -> Self {
        let app = Self::new();
        app.program("meter", METER, SETTINGS);
        app
    }

    /// Runs `action` while each launch of `meter` with this `n` crashes.
    pub fn while_crashing<T>(&self, n: u32, action: impl FnOnce() -> T) -> T {
        let marker = format!("crash-{n}");
        self.write(&marker, "");
        let result = action();
        std::fs::remove_file(self.path(&marker)).unwrap();
        result
    }

    /// Replaces every `from` in the operator's settings, which must have one.
    #[track_caller]
    pub fn replace_in_settings(&self, from: &str, to: &str) {
        let settings = self.read("data/ranksweep.toml");
        super::has(&settings, from);
        self.write("data/ranksweep.toml", settings.replace(from, to));
    }

    /// The messages of the failed test cases in what `line` prints as JUnit.
    pub fn junit_failures(&self, line: &str) -> Vec<String> {
        junit_failures(&self.cli(&format!("{line} --format junit")).out)
    }
}

/// An experiment of `meter` with enough launches to gate up to six points.
pub fn meter_study(keys: &str) -> String {
    study("meter", keys, 5)
}

/// A gate at 5% against an earlier experiment, such as `experiment = 1`.
pub fn gate_against(baseline: &str) -> String {
    format!("[compare]\nagainst.{baseline}\nfail_if_slower = '5%'\n")
}

/// The messages of the failed test cases.
pub fn junit_failures(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("failure"))
        .map(|failure| failure.attribute("message").unwrap().into())
        .collect()
}
