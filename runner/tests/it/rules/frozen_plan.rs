//! What was submitted is what runs: later edits of the settings change later experiments only.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::Value;

use super::{choices, steps};
use crate::support::*;

const SETTINGS: &str = "data/ranksweep.toml";
const LAUNCHES: u32 = 2;

/// Each launch waits for a ticket. Its time is made of its argument, its launcher's variable and
/// its template.
const PROGRAM: &str = r#"
until [ -e "$HERE/go" ] || rm "$HERE/ticket" 2>/dev/null; do sleep 0.02; done
echo "time=$1$FROM_LAUNCHER$(cat deck)""#;

/// One state of the settings. Its number has two digits, and shows in every part of a definition.
#[derive(Clone, Copy)]
struct Edition(u32);

impl Edition {
    fn save(self, app: &App) {
        let Self(number) = self;
        app.write("deck", number.to_string());
        let settings = format!(
            "[launchers.local]\nenv.FROM_LAUNCHER = '{number}'\n\
             [programs.probe]\npath = '../probe'\nargs = ['{number}']\nversion = {number}\n\
             templates = ['../deck']\n\
             metrics.time = {{ pattern = 'time=(\\S+)', unit = '{}', better = 'lower' }}\n",
            self.unit()
        );
        app.write(SETTINGS, settings);
    }

    fn unit(self) -> &'static str {
        ["s", "ms", "us"][self.0 as usize % 3]
    }

    fn time(self) -> f64 {
        f64::from(self.0 * 10_101)
    }
}

struct Model {
    /// By experiment, from id 1 on, the edition that it was submitted under.
    submitted: Vec<Edition>,
    latest: Edition,
    /// Whether the settings file holds that edition, or nothing.
    is_saved: bool,
}

impl Model {
    /// Sends a request for a new experiment, which must succeed exactly if the settings are there.
    fn ask_for_experiment(&mut self, server: &Server, request: &str, body: &str) {
        let (status, answer) = server.send(request, &[], body);
        assert_eq!(status == 201, self.is_saved, "{request}: {answer}");
        if self.is_saved {
            self.submitted.push(self.latest);
        }
    }

    fn check(&self, server: &Server) {
        for (id, edition) in (1..).zip(&self.submitted) {
            let report = server.get(&format!("/experiments/{id}/report"));
            let point = &report["points"][0];
            assert_eq!(point["error"], Value::Null, "experiment {id}");
            assert_eq!(report["kernels"][0]["version"], edition.0);
            assert_eq!(point["metrics"]["time"]["unit"], edition.unit());
            for time in point["metrics"]["time"]["values"].as_array().unwrap() {
                assert_eq!(time, edition.time(), "experiment {id}");
            }
        }
        for series in server.get("/series")["series"].as_array().unwrap() {
            if series["metric"] == "time" {
                let times = series["recent"].as_array().unwrap();
                let edition = Edition(times[0].as_f64().unwrap() as u32 % 100);
                assert!(times.iter().all(|time| time == edition.time()), "{series}");
                assert_eq!(series["unit"], edition.unit());
            }
        }
    }
}

/// Lets one launch end, if any experiment can run.
fn let_one_launch_end(app: &App, server: &Server) {
    let can_run = |experiment: &Value| {
        let progress = &experiment["progress"];
        experiment["state"] != "paused" && progress["passed"] != progress["planned"]
    };
    app.write("ticket", "");
    eventually("a launch takes the ticket", || {
        let active = server.get("/experiments?state=active");
        let is_idle = !active["experiments"]
            .as_array()
            .unwrap()
            .iter()
            .any(can_run);
        (is_idle || !app.path("ticket").exists()).then_some(())
    });
}

#[test]
fn every_experiment_runs_the_definitions_that_it_was_submitted_under() {
    let mut choices = choices();
    let app = App::new();
    app.script("probe", PROGRAM);
    let mut model = Model {
        submitted: Vec::new(),
        latest: Edition(10),
        is_saved: true,
    };
    model.latest.save(&app);
    let mut server = app.serve();
    let source = study("probe", "", LAUNCHES);
    model.ask_for_experiment(&server, "POST /experiments", &source);

    let operations = [
        "submit", "rerun", "edit", "edit", "edit", "empty", "remove", "pause", "resume", "restart",
        "kill", "launch", "launch",
    ];
    for _ in 0..steps(60) {
        let id = choices.random_range(1..=model.submitted.len() as i64);
        let operation = *operations.choose(&mut choices).unwrap();
        println!("{operation} {id}");
        match operation {
            "submit" => model.ask_for_experiment(&server, "POST /experiments", &source),
            "rerun" => {
                model.ask_for_experiment(&server, &format!("POST /experiments/{id}/rerun"), "");
            }
            "edit" => {
                model.latest = Edition(choices.random_range(10..100));
                model.latest.save(&app);
                model.is_saved = true;
            }
            "empty" | "remove" => {
                app.write(SETTINGS, "");
                if operation == "remove" {
                    std::fs::remove_file(app.path(SETTINGS)).unwrap();
                }
                model.is_saved = false;
            }
            "pause" | "resume" => drop(server.act(id, operation)),
            "restart" => {
                server.stop();
                server = app.serve();
            }
            "kill" => {
                server.kill();
                server = app.serve();
            }
            _ => let_one_launch_end(&app, &server),
        }
        model.check(&server);
    }

    app.write("go", "");
    for id in 1..=model.submitted.len() as i64 {
        server.act(id, "resume");
        assert_eq!(server.ends(id, "passed")["points"][0]["launches"], LAUNCHES);
    }
    model.check(&server);
}
