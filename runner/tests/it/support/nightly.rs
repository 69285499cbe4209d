//! A nightly benchmark whose levels the test chooses, with a webhook that keeps its calls.

use std::sync::{Arc, Mutex};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::{App, Server, eventually, study};

/// A level at which the program crashes.
pub const CRASH: f64 = -1.0;

/// Point `n` prints the next of the values in the file `values<n>`, and the last one for ever.
const PROGRAM: &str = r#"read -r value later <"$HERE/values$1"
[ -z "$later" ] || echo "$later" >"$HERE/values$1"
case $value in -*) exit 3 ;; esac
echo "time=$value PASSED""#;

const AT_ONCE: &str = "confirm_every = '0.01s'";
const MUCH_LATER: &str = "confirm_every = '1h'";

pub struct Nightly {
    server: Option<Server>,
    pub app: App,
    calls: Arc<Mutex<Vec<Value>>>,
    noise: ChaCha8Rng,
    nights: u32,
    _runtime: tokio::runtime::Runtime,
}

impl Nightly {
    /// No service runs yet.
    pub fn new() -> Self {
        let app = App::new();
        let keys = "args = ['{n}']\nparams.n = 0\nexpect = 'PASSED'";
        app.program("nightly", PROGRAM, keys);
        app.launch_quickly();
        app.settings(&format!("[tracking]\n{AT_ONCE}"));

        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
        let listener = listener.unwrap();
        let address = listener.local_addr().unwrap();
        app.settings(&format!("[webhooks.chat]\nurl = 'http://{address}/'"));
        let calls = Arc::<Mutex<Vec<Value>>>::default();
        let kept = calls.clone();
        let keep = move |axum::Json(body)| async move { kept.lock().unwrap().push(body) };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(keep)).into_future());
        Self {
            server: None,
            app,
            calls,
            noise: ChaCha8Rng::seed_from_u64(1),
            nights: 0,
            _runtime: runtime,
        }
    }

    /// A service that has seen twelve nights at these levels.
    pub fn steady(levels: &[f64]) -> Self {
        let mut nightly = Self::new();
        nightly.start();
        nightly.nights(12, levels);
        nightly
    }

    pub fn start(&mut self) {
        self.server = Some(self.app.serve());
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn server(&self) -> &Server {
        self.server.as_ref().expect("the service runs")
    }

    pub fn edit_settings(&self, old: &str, new: &str) {
        let settings = self.app.read("data/ranksweep.toml");
        assert!(settings.contains(old), "{settings}");
        let edited = settings.replace(old, new);
        self.app.write("data/ranksweep.toml", edited);
    }

    /// Has the re-runs that are queued from now on wait for an hour, or not at all.
    pub fn hold_back_reruns(&self, hold: bool) {
        if hold {
            self.edit_settings(AT_ONCE, MUCH_LATER);
        } else {
            self.edit_settings(MUCH_LATER, AT_ONCE);
        }
    }

    /// Runs the next commit, `c1` at first, and gives its experiment. Point `n` is within half a
    /// percent of `levels[n]`, and is left out if that is zero. It does not wait for re-runs.
    pub fn run(&mut self, levels: &[f64]) -> i64 {
        let points: Vec<usize> = (0..levels.len()).filter(|&n| levels[n] != 0.0).collect();
        for &n in &points {
            let values: Vec<f64> = (0..8)
                .map(|_| levels[n] * self.noise.random_range(0.995..1.005))
                .collect();
            self.prepare(n, &values);
        }
        self.run_as_prepared(&points)
    }

    /// Sets the values that the next launches of a point print.
    pub fn prepare(&self, point: usize, values: &[f64]) {
        let values: Vec<String> = values.iter().map(f64::to_string).collect();
        let file = format!("values{point}");
        self.app.write(&file, values.join(" ") + "\n");
    }

    pub fn run_as_prepared(&mut self, points: &[usize]) -> i64 {
        self.nights += 1;
        let sweep = study("nightly", &format!("n = {points:?}"), 1);
        let source = format!("labels.commit = 'c{}'\n{sweep}", self.nights);
        let Some(server) = &self.server else {
            return self.app.on("run --json", source).json()["id"]
                .as_i64()
                .unwrap();
        };
        let id = server.submit(&source);
        while server.get(&format!("/experiments/{id}?wait=end"))["finished_at"].is_null() {}
        id
    }

    /// Runs the next commit, and waits for the re-runs that follow.
    pub fn night(&mut self, levels: &[f64]) -> i64 {
        let id = self.run(levels);
        self.wait_for_reruns();
        id
    }

    pub fn nights(&mut self, count: usize, levels: &[f64]) -> Vec<i64> {
        (0..count).map(|_| self.night(levels)).collect()
    }

    pub fn active_experiments(&self) -> Vec<Value> {
        list(&self.server().get("/experiments?state=active")["experiments"])
    }

    pub fn wait_for_reruns(&self) {
        if self.server.is_some() {
            // Reading the alerts has them catch up, and queue what they want.
            self.alerts();
            eventually("no re-run is left", || {
                self.active_experiments().is_empty().then_some(())
            });
        }
    }

    /// Gives every alert, the oldest first.
    pub fn alerts(&self) -> Vec<Value> {
        let page = match &self.server {
            Some(server) => server.get("/alerts?limit=1000"),
            None => self.app.json("alerts --limit 1000"),
        };
        assert_eq!(page["next"], json!(null));
        list(&page["alerts"]).into_iter().rev().collect()
    }

    /// Gives the alert in each call that the webhook has had, once no more are due.
    pub fn calls(&self) -> Vec<Value> {
        if let Some(server) = &self.server {
            let is_idle = || {
                let metrics = server.get("/metrics").to_string();
                metrics.contains(r#"webhook_calls{state=\"queued\"} 0"#)
            };
            eventually("the outbox is empty", || is_idle().then_some(()));
        }
        let calls = self.calls.lock().unwrap();
        calls.iter().map(|body| body["alert"].clone()).collect()
    }

    /// Gives the text of each call that the webhook has had.
    pub fn texts(&self) -> Vec<Value> {
        let calls = self.calls.lock().unwrap();
        calls.iter().map(|body| body["text"].clone()).collect()
    }

    /// Replaces the database by a new one that has imported an archive of it, twice.
    pub fn move_through_archive(&mut self) {
        let archive = self.app.cli("export --all").exits(0).out;
        self.app.write("all.jsonl", archive);
        self.stop();
        for ending in ["", "-wal", "-shm"] {
            _ = std::fs::remove_file(self.app.path(&format!("data/ranksweep.db{ending}")));
        }
        self.start();
        for _ in 0..2 {
            self.app.cli("import all.jsonl").exits(0);
        }
    }
}

#[track_caller]
pub fn list(items: &Value) -> Vec<Value> {
    items.as_array().expect("a list").clone()
}

/// Gives the commits on the two sides of an alert, as in `c3 c4`.
pub fn blamed_commits(alert: &Value) -> String {
    let causes = list(&alert["causes"]);
    let commit = causes.iter().find(|cause| cause["name"] == "label commit");
    let commit = commit.unwrap_or_else(|| panic!("no commit in {alert}"));
    let side = |name: &str| commit[name].as_str().unwrap();
    format!("{} {}", side("baseline"), side("candidate"))
}
