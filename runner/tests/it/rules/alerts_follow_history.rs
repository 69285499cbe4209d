//! Alerts, webhook calls and histories agree, whatever is done to the histories. Each confirmed
//! change is announced exactly once, and answers last.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::{choices, steps};
use crate::support::nightly::{CRASH, Nightly, blamed_commits, list};

const POINTS: usize = 3;

struct Folder {
    nightly: Nightly,
    choices: ChaCha8Rng,
    levels: [f64; POINTS],
    /// The machine that runs go to.
    machine: String,
    /// What each alert that was ever seen has been answered.
    answers: BTreeMap<i64, Value>,
    /// The alerts that have had their call, by their ids in today's database.
    announced: BTreeSet<i64>,
    /// The kind, point and time of each suspicion that a call has told of.
    told: BTreeSet<String>,
    calls_checked: usize,
    deck: Vec<u32>,
}

/// One series' part in an alert.
struct Part {
    alert: Value,
    part: Value,
}

fn id(item: &Value) -> i64 {
    item["id"].as_i64().unwrap()
}

fn counts(observation: &Value) -> bool {
    observation["excluded"].is_null() && !observation["value"].is_null()
}

/// Gives what alerts say, without the ids that differ between databases. The runs that a
/// dismissed alert was about may be gone.
fn without_ids(alerts: &[Value]) -> Vec<Value> {
    let fields = [
        "kind", "state", "finding", "answer", "at", "causes", "summary",
    ];
    let pick = |alert: &Value| fields.iter().map(|field| alert[field].clone()).collect();
    alerts.iter().map(pick).collect()
}

impl Folder {
    fn new() -> Self {
        let levels = [1.0; POINTS];
        Self {
            nightly: Nightly::steady(&levels),
            choices: choices(),
            levels,
            machine: "local".into(),
            answers: BTreeMap::new(),
            announced: BTreeSet::new(),
            told: BTreeSet::new(),
            calls_checked: 0,
            deck: Vec::new(),
        }
    }

    /// Operations are drawn from a shuffled deck, so that a short test has them all too.
    fn step(&mut self) {
        if self.deck.is_empty() {
            self.deck.extend(0..32);
            self.deck.shuffle(&mut self.choices);
        }
        let (name, operation): (_, fn(&mut Self)) = match self.deck.pop().unwrap() {
            0..=7 => ("run", Self::run),
            8..=11 => ("change and run", Self::change_and_run),
            12 => ("stray", Self::stray),
            13..=14 => ("crash", Self::crash),
            15..=16 => ("cancel a re-run", Self::cancel_rerun),
            17..=18 => ("exclude", Self::exclude),
            19..=20 => ("restore", Self::restore),
            21..=22 => ("delete", Self::delete),
            23..=24 => ("acknowledge", |folder| folder.answer("acknowledge")),
            25 => ("accept", |folder| folder.answer("accept")),
            26 => ("prune", Self::prune),
            27 => ("restart", Self::restart),
            28..=30 => ("switch or merge machines", Self::switch_or_merge),
            _ => ("archive", Self::archive),
        };
        println!("{name}, at the levels {:?}", self.levels);
        operation(self);
        self.nightly.wait_for_reruns();
    }

    fn cli(&self, line: &str) {
        println!("  {line}");
        self.nightly.app.cli(line).exits(0);
    }

    fn run(&mut self) {
        self.nightly.run(&self.levels);
    }

    fn change_and_run(&mut self) {
        let factor = [0.5, 0.9, 1.05, 1.3, 2.0]
            .choose(&mut self.choices)
            .unwrap();
        let how_many = self.choices.random_range(1..=2);
        for point in (0..POINTS).sample(&mut self.choices, how_many) {
            self.levels[point] *= factor;
        }
        self.run();
    }

    fn stray(&mut self) {
        for (point, level) in self.levels.into_iter().enumerate() {
            let factor = self.choices.random_range(1.0..1.5);
            self.nightly.prepare(point, &[level * factor, level]);
        }
        self.nightly.run_as_prepared(&Vec::from_iter(0..POINTS));
    }

    fn crash(&mut self) {
        let mut levels = self.levels;
        levels[self.choices.random_range(0..POINTS)] = CRASH;
        for _ in 0..self.choices.random_range(1..=2) {
            self.nightly.night(&levels);
        }
    }

    fn cancel_rerun(&mut self) {
        self.nightly.hold_back_reruns(true);
        self.change_and_run();
        for rerun in self.nightly.active_experiments() {
            self.nightly.server().act(id(&rerun), "cancel");
        }
        self.nightly.hold_back_reruns(false);
    }

    /// Chooses an experiment. Half of the time it is the first of an alert, where most is at stake.
    fn any_experiment(&mut self, origins: &[&str]) -> i64 {
        let mut experiments =
            list(&self.nightly.server().get("/experiments?limit=1000")["experiments"]);
        experiments.retain(|each| origins.iter().any(|origin| each["origin"] == *origin));
        let alerts = self.nightly.alerts();
        let is_first = |each: &&Value| alerts.iter().any(|alert| alert["experiment"] == each["id"]);
        let first = experiments
            .iter()
            .filter(is_first)
            .choose(&mut self.choices);
        let first = first.filter(|_| self.choices.random_bool(0.5));
        id(first.unwrap_or(experiments.choose(&mut self.choices).unwrap()))
    }

    fn exclude(&mut self) {
        let experiment = self.any_experiment(&["user"]);
        self.cli(&format!("exclude {experiment} --reason test"));
    }

    fn restore(&mut self) {
        let histories = self.histories();
        let observations = histories
            .iter()
            .flat_map(|each| list(&each["observations"]));
        let excluded = observations.filter(|observation| !observation["excluded"].is_null());
        if let Some(observation) = excluded.choose(&mut self.choices) {
            self.cli(&format!("restore {}", observation["experiment"]));
        }
    }

    fn delete(&mut self) {
        let experiment = self.any_experiment(&["user", "confirmation"]);
        self.cli(&format!("delete {experiment}"));
        // An alert goes only with the last of its series.
        let series: Vec<Value> = (self.histories().iter())
            .map(|each| each["series"]["id"].clone())
            .collect();
        if self.machine != "local" && series.len() == POINTS {
            let left: BTreeSet<i64> = self.nightly.alerts().iter().map(id).collect();
            self.answers.retain(|alert, _| left.contains(alert));
        }
    }

    fn answer(&mut self, verb: &str) {
        let alerts = self.nightly.alerts();
        let standing = alerts.iter().filter(|alert| alert["state"] != "dismissed");
        if let Some(alert) = standing.choose(&mut self.choices) {
            self.cli(&format!("alerts {verb} {}", id(alert)));
            let answer = format!("{}ed", verb.trim_end_matches('e'));
            self.answers.insert(id(alert), json!(answer));
        }
    }

    fn assert_changes_nothing(&mut self, operation: impl FnOnce(&mut Self)) {
        let state = |folder: &Self| {
            (
                without_ids(&folder.nightly.alerts()),
                folder.nightly.calls(),
            )
        };
        let before = state(self);
        operation(self);
        assert_eq!(state(self), before);
    }

    fn prune(&mut self) {
        self.assert_changes_nothing(|folder| folder.cli("prune --older-than 0.001s"));
    }

    fn restart(&mut self) {
        self.assert_changes_nothing(|folder| {
            folder.nightly.stop();
            folder.nightly.start();
        });
    }

    fn switch_or_merge(&mut self) {
        let next = if self.machine == "local" {
            format!("other{}", self.choices.random::<u32>())
        } else {
            "local".into()
        };
        let setting = |machine: &str| format!("machine = '{machine}'");
        (self.nightly).edit_settings(&setting(&self.machine), &setting(&next));
        let previous = std::mem::replace(&mut self.machine, next);
        if previous == "local" {
            self.run();
            return;
        }
        let machines = list(&self.nightly.server().get("/machines"));
        if machines.iter().any(|machine| machine["name"] == *previous) {
            self.cli(&format!("machines merge {previous} local"));
        }
    }

    fn archive(&mut self) {
        let old_ids: Vec<i64> = self.nightly.alerts().iter().map(id).collect();
        self.assert_changes_nothing(|folder| folder.nightly.move_through_archive());
        let alerts = self.nightly.alerts();
        let ids = || old_ids.iter().zip(alerts.iter().map(id));
        self.answers = ids()
            .map(|(old, new)| (new, self.answers[old].clone()))
            .collect();
        let announced = ids().filter(|(old, _)| self.announced.contains(old));
        self.announced = announced.map(|(_, new)| new).collect();
    }

    fn histories(&self) -> Vec<Value> {
        let server = self.nightly.server();
        let history = |series: &Value| server.get(&format!("/series/{}", id(series)));
        list(&server.get("/series")["series"])
            .iter()
            .map(history)
            .collect()
    }

    fn assert_all_agrees(&mut self) {
        let alerts = self.nightly.alerts();
        let histories = self.histories();
        for history in &histories {
            let parts = standing_parts(&alerts, history);
            assert_changes_agree(history, &parts);
            assert_failures_agree(history, &parts);
            assert_causes_agree(history, &parts);
        }
        self.assert_calls_agree(&alerts, &histories);
        for alert in &alerts {
            // An alert that is split off takes the answer along.
            let answer = self
                .answers
                .entry(id(alert))
                .or_insert(alert["answer"].clone());
            assert_eq!(alert["answer"], *answer, "{alert}");
        }
        assert_eq!(alerts.len(), self.answers.len(), "an alert is gone");
    }

    fn assert_calls_agree(&mut self, alerts: &[Value], histories: &[Value]) {
        let calls = self.nightly.calls();
        for call in &calls[self.calls_checked..] {
            assert!(self.announced.insert(id(call)), "a second call: {call}");
            let parts = list(&call["series"]);
            for part in parts.iter().filter(|part| part["state"] == "confirmed") {
                let mut observations = histories
                    .iter()
                    .flat_map(|each| list(&each["observations"]));
                let first = observations.find(|each| each["experiment"] == part["experiment"]);
                let direction = &part["change"]["direction"];
                let news = format!("{direction} {} {}", part["label"], first.unwrap()["at"]);
                assert!(self.told.insert(news), "told again: {call}");
            }
        }
        self.calls_checked = calls.len();
        for alert in alerts
            .iter()
            .filter(|alert| alert["finding"] == "confirmed")
        {
            let server = self.nightly.server();
            let first = server.get(&format!("/experiments/{}", alert["experiment"]));
            let is_imported = |history: &Value| {
                let observations = list(&history["observations"]);
                (observations.iter())
                    .any(|each| each["experiment"] == first["id"] && each["imported"] == true)
            };
            let needs_call = !histories.iter().any(is_imported);
            assert!(
                !needs_call || self.announced.contains(&id(alert)),
                "no call: {alert}"
            );
        }
    }
}

fn standing_parts(alerts: &[Value], history: &Value) -> Vec<Part> {
    let mut parts = Vec::new();
    for alert in alerts {
        for part in list(&alert["series"]) {
            if part["series"] == history["series"]["id"] && part["state"] != "dismissed" {
                assert_ne!(alert["state"], "dismissed", "{alert}");
                let alert = alert.clone();
                parts.push(Part { alert, part });
            }
        }
    }
    let is_open = |each: &&Part| {
        ["provisional", "confirmed"]
            .map(Value::from)
            .contains(&each.alert["state"])
    };
    let newest_open = parts
        .iter()
        .filter(is_open)
        .map(|each| id(&each.alert))
        .max();
    assert_eq!(history["series"]["alert"].as_i64(), newest_open);
    parts
}

/// Each change of 2% or more in this folder's own runs has one alert, with the same place and
/// size. Beyond those, an alert can only suspect a change in the last level.
fn assert_changes_agree(history: &Value, parts: &[Part]) {
    let changes = list(&history["changes"]);
    let index = |change: &Value| change["index"].as_u64().unwrap() as usize;
    for change in &changes {
        let first = &history["observations"][index(change)];
        let alerted = parts
            .iter()
            .filter(|each| each.part["change"] == *change)
            .count();
        let is_large = change["ratio"].as_f64().unwrap().ln().abs() >= 1.02f64.ln();
        let least = usize::from(is_large && first["imported"] == false);
        assert!(
            (least..=1).contains(&alerted),
            "{alerted} alerts for {change} in {history}"
        );
    }
    for Part { alert, part } in parts.iter().filter(|each| each.alert["kind"] == "change") {
        let change = &part["change"];
        assert_eq!(
            history["observations"][index(change)]["experiment"],
            part["experiment"]
        );
        let is_suspected = part["state"] == "provisional"
            && changes.iter().all(|shown| index(shown) < index(change));
        assert!(
            changes.contains(change) || is_suspected,
            "{alert} is not in {history}"
        );
    }
}

/// Each run that fails after one that passed has one alert, and no run that follows it has.
fn assert_failures_agree(history: &Value, parts: &[Part]) {
    let mut observations = list(&history["observations"]);
    observations.retain(|observation| observation["excluded"].is_null());
    let failures = || parts.iter().filter(|each| each.alert["kind"] == "failure");
    let mut explained = 0;
    for pair in observations.windows(2) {
        let alerted = failures()
            .filter(|each| each.part["experiment"] == pair[1]["experiment"])
            .count();
        let starts_to_fail = counts(&pair[0]) && !counts(&pair[1]);
        let least = usize::from(starts_to_fail && pair[1]["imported"] == false);
        assert!(
            (least..=usize::from(starts_to_fail)).contains(&alerted),
            "{pair:?}"
        );
        explained += alerted;
    }
    let is_from_the_start = |each: &&Part| each.part["experiment"] == observations[0]["experiment"];
    assert_eq!(
        explained + failures().filter(is_from_the_start).count(),
        failures().count()
    );
}

/// An alert blames the commits on the two sides of the start of the series that heads it.
fn assert_causes_agree(history: &Value, parts: &[Part]) {
    let observations = list(&history["observations"]);
    for Part { alert, part } in parts
        .iter()
        .filter(|each| each.alert["series"][0] == each.part)
    {
        assert_eq!(alert["experiment"], part["experiment"]);
        let start = observations
            .iter()
            .position(|each| each["experiment"] == part["experiment"]);
        let (earlier, later) = observations.split_at(start.unwrap());
        if let Some(previous) = earlier.iter().rfind(|each| counts(each)) {
            let commit =
                |observation: &Value| observation["labels"]["commit"].as_str().unwrap().to_owned();
            assert_eq!(
                blamed_commits(alert),
                format!("{} {}", commit(previous), commit(&later[0]))
            );
        }
    }
}

#[test]
fn alerts_calls_and_histories_agree_after_every_step() {
    let mut folder = Folder::new();
    for _ in 0..steps(64) {
        folder.step();
        folder.assert_all_agrees();
    }
    assert!(folder.calls_checked >= 5, "take more STEPS");
}
