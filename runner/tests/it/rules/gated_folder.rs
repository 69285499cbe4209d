//! A running service, random operations on gated experiments, and a model of what they measured.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::*;

/// What the test knows of an experiment of `meter`, without asking the service.
#[derive(Clone, Debug)]
pub struct Model {
    /// For each `n`, the time of every launch, or `None` if they all crashed.
    pub times: BTreeMap<u32, Option<u32>>,
    pub launches: u32,
    pub unit: &'static str,
    pub is_main: bool,
    pub is_partial: bool,
    pub is_excluded: bool,
    pub is_pruned: bool,
    pub is_rerun: bool,
    pub was_rerun: bool,
    /// The experiment that its gate is against.
    pub baseline: Option<i64>,
}

impl Model {
    pub fn has_failed(&self) -> bool {
        self.times.values().any(Option::is_none)
    }

    pub fn is_sound(&self) -> bool {
        !self.has_failed() && !self.is_partial && !self.is_excluded
    }
}

pub struct GatedFolder {
    pub server: Server,
    pub app: App,
    pub experiments: BTreeMap<i64, Model>,
    pub choices: ChaCha8Rng,
    /// Whether all experiments join one history. Its scatter then widens their intervals.
    shares_history: bool,
    unit: &'static str,
    submissions: u32,
}

impl GatedFolder {
    pub fn new(shares_history: bool) -> Self {
        let app = App::with_meter();
        // Re-runs for alerts would measure whatever level the next step has set.
        app.settings("[tracking]\nconfirm_every = '1h'");
        Self {
            server: app.serve(),
            app,
            experiments: BTreeMap::new(),
            choices: super::choices(),
            shares_history,
            unit: "s",
            submissions: 0,
        }
    }

    /// Makes one random operation. If that gave an experiment its verdict, it returns its id.
    pub fn step(&mut self) -> Option<i64> {
        let Some(id) = self.any_experiment() else {
            return self.submit();
        };
        let operation = self.choices.random_range(0..20);
        println!("operation {operation}, experiment {id}");
        match operation {
            0..=7 => return self.submit(),
            8..=10 => return self.rerun(id),
            11..=12 => return self.reread(id),
            13..=14 => self.toggle_exclusion(id),
            15..=16 => self.delete(id),
            17 => self.toggle_unit(),
            18 => self.prune(),
            _ => self.restart(),
        }
        None
    }

    pub fn any_experiment(&mut self) -> Option<i64> {
        self.experiments.keys().copied().choose(&mut self.choices)
    }

    pub fn report(&self, id: i64) -> Value {
        self.server.get(&format!("/experiments/{id}/report"))
    }

    /// Submits an experiment, which is mostly gated against main. The service may refuse that.
    fn submit(&mut self) -> Option<i64> {
        let sizes: [&[u32]; 4] = [&[1], &[2], &[1, 2], &[1, 2]];
        let sizes = *sizes.choose(&mut self.choices).unwrap();
        // Gates that are refused test little, so main is first given a baseline that can serve.
        let has_baseline = self
            .experiments
            .values()
            .any(|model| model.is_main && model.is_sound());
        let is_main = !has_baseline || self.choices.random_bool(0.4);
        let is_gated = has_baseline && self.choices.random_bool(0.7);
        let launches = if !is_main && !is_gated && self.choices.random_bool(0.7) {
            2
        } else {
            5
        };
        self.submissions += 1;
        let track = if self.shares_history {
            0
        } else {
            self.submissions
        };
        let branch = if is_main { "main" } else { "pr" };
        let mut source = format!("track = 't{track}'\nlabels.branch = '{branch}'\n");
        source += &study("meter", &format!("n = {sizes:?}"), launches);
        if is_gated {
            source += &gate_against("labels.branch = 'main'");
        }

        let times = self.arrange_times(sizes.iter().copied());
        let (status, body) = self.server.send("POST /experiments", &[], &source);
        if status != 201 {
            let is_explained = body.contains("matches nothing") || body.contains("never trip");
            assert!(is_gated && is_explained, "{status} {body}");
            return None;
        }
        let id = serde_json::from_str::<Value>(&body).unwrap()["id"]
            .as_i64()
            .unwrap();
        let baseline = self.report(id)["compare"]["against"]["experiment"].as_i64();
        if let Some(baseline) = baseline {
            let chosen = &self.experiments[&baseline];
            assert!(chosen.is_main && chosen.is_sound(), "{chosen:?} was chosen");
        }
        let model = Model {
            times,
            launches,
            unit: self.unit,
            is_main,
            is_partial: false,
            is_excluded: false,
            is_pruned: false,
            is_rerun: false,
            was_rerun: false,
            baseline,
        };
        Some(self.await_end(id, model))
    }

    /// Sets the level and the crashes of the next experiment, and gives the times that it will have.
    fn arrange_times(&mut self, sizes: impl Iterator<Item = u32>) -> BTreeMap<u32, Option<u32>> {
        let level = *[0, 1, 1, 1, 2].choose(&mut self.choices).unwrap();
        self.app.write("level", level.to_string());
        let mut times = BTreeMap::new();
        for n in sizes {
            let crashes = self.choices.random_bool(0.15);
            let marker = format!("crash-{n}");
            self.app.write(&marker, "");
            if !crashes {
                std::fs::remove_file(self.app.path(&marker)).unwrap();
            }
            times.insert(n, (!crashes).then_some(level));
        }
        times
    }

    fn await_end(&mut self, id: i64, model: Model) -> i64 {
        println!("experiment {id}: {model:?}");
        self.server.ends(
            id,
            if model.has_failed() {
                "failed"
            } else {
                "passed"
            },
        );
        self.experiments.insert(id, model);
        id
    }

    /// Runs an experiment's failed points again, or all if none failed.
    fn rerun(&mut self, id: i64) -> Option<i64> {
        let original = self.experiments[&id].clone();
        // This keeps each history too short to widen an interval, unless all share one.
        if original.is_rerun || original.was_rerun {
            return None;
        }
        self.experiments.get_mut(&id).unwrap().was_rerun = true;
        let only_failed = original.has_failed();
        let mut times = self.arrange_times(original.times.keys().copied());
        let verb = format!("rerun?failed={only_failed}");
        let rerun = self.server.act(id, &verb)["id"].as_i64().unwrap();
        // Points that held up the gate run again too, so the service says which it took.
        let repeated = column(&self.report(rerun)["points"], "/params/n");
        times.retain(|&n, _| repeated.as_array().unwrap().contains(&n.into()));
        let model = Model {
            is_partial: times.len() < original.times.len(),
            times,
            unit: self.unit,
            is_excluded: false,
            is_pruned: false,
            is_rerun: true,
            ..original
        };
        Some(self.await_end(rerun, model))
    }

    fn reread(&mut self, id: i64) -> Option<i64> {
        let model = self.experiments.get_mut(&id).unwrap();
        if model.is_pruned {
            return None;
        }
        self.server.act(id, "reread");
        model.unit = self.unit;
        Some(id)
    }

    fn toggle_exclusion(&mut self, id: i64) {
        let model = self.experiments.get_mut(&id).unwrap();
        model.is_excluded = !model.is_excluded;
        let path = format!("/experiments/{id}/exclusion");
        if model.is_excluded {
            self.server
                .ask(&format!("PUT {path}"), r#"{"reason": "noisy"}"#);
        } else {
            self.server.ask(&format!("DELETE {path}"), "");
        }
    }

    fn delete(&mut self, id: i64) {
        self.server.ask(&format!("DELETE /experiments/{id}"), "");
        self.experiments.remove(&id);
    }

    fn toggle_unit(&mut self) {
        let previous = format!("unit = '{}'", self.unit);
        self.unit = if self.unit == "s" { "ms" } else { "s" };
        self.app
            .replace_in_settings(&previous, &format!("unit = '{}'", self.unit));
    }

    fn prune(&mut self) {
        self.server.ask("POST /prune", r#"{"older_than": "0s"}"#);
        for model in self.experiments.values_mut() {
            model.is_pruned = true;
        }
    }

    fn restart(&mut self) {
        self.server.stop();
        self.server = self.app.serve();
    }
}
