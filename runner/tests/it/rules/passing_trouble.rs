//! Passing trouble is waited out: it fails no launch, and holds up no work that it does not concern.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{choices, steps};
use crate::support::*;

const SETTINGS: &str = "data/ranksweep.toml";
const LAUNCHES: u32 = 3;

/// It counts its launches in the file `launched`, and gives its argument as its time.
const PROGRAM: &str = r#"echo >>"$HERE/launched"; sleep 0.05; echo "time=$1""#;

struct Trial {
    app: App,
    /// The experiments that must pass. Each has its id as its time.
    wanted: Vec<i64>,
    last_id: i64,
}

impl Trial {
    fn submit(&mut self, server: &Server) -> i64 {
        self.last_id += 1;
        let source = study("counted", &format!("n = {}", self.last_id), LAUNCHES);
        assert_eq!(server.submit(&source), self.last_id);
        self.last_id
    }

    /// Returns just after a launch has begun, so that trouble has something to hit.
    fn wait_for_a_launch(&mut self, server: &Server) {
        let launched = self.app.read("launched").len();
        eventually("a launch begins", || {
            if server.get("/experiments?state=active")["experiments"] == json!([]) {
                let id = self.submit(server);
                self.wanted.push(id);
            }
            (self.app.read("launched").len() > launched).then_some(())
        });
    }

    /// Stops the service's process until the program that it launched has ended.
    fn suspend(&self, server: &Server) {
        let service = Pid::from_raw(server.pid() as i32).unwrap();
        kill_process(service, Signal::STOP).unwrap();
        eventually("the program ends", || {
            let is_program = |line: &String| line.starts_with("/bin/sh");
            (!self.app.strays().iter().any(is_program)).then_some(())
        });
        kill_process(service, Signal::CONT).unwrap();
    }

    /// Leaves only the start of the settings, for as long as it takes a launch to begin.
    fn save_half_of_the_settings(&mut self, server: &Server, share: f64) {
        let id = self.submit(server);
        self.wanted.push(id);
        let settings = self.app.read(SETTINGS);
        let length = (settings.len() as f64 * share) as usize;
        self.app.write(SETTINGS, &settings[..length]);
        server.until(id, "it has a result", |experiment| {
            let progress = &experiment["progress"];
            progress["passed"] != 0 || progress["failed"] != 0
        });
        self.app.write(SETTINGS, settings);
    }

    /// Has another data folder take the machine. All but launching must go on meanwhile.
    fn lose_the_machine(&mut self, server: &Server, rival: &Server) {
        let starts = self.app.read("started").len();
        let holder = rival.submit(&study("waiter", "", 1));
        self.app.wait_for_starts(starts + 1);
        let unwanted = self.submit(server);
        server.until(unwanted, "it says why it waits", |experiment| {
            experiment["waiting"].is_string()
        });
        assert_eq!(server.act(unwanted, "pause")["state"], "paused");
        assert_eq!(server.act(unwanted, "cancel")["state"], "cancelled");
        rival.act(holder, "cancel");
    }

    fn check(&self, server: &Server) {
        let list = server.get("/experiments?limit=1000");
        for experiment in list["experiments"].as_array().unwrap() {
            assert_eq!(experiment["progress"]["failed"], 0, "{experiment}");
            assert_eq!(experiment["progress"]["retries"], 0, "{experiment}");
        }
    }
}

#[test]
fn no_launch_fails_and_none_counts_twice() {
    let mut choices = choices();
    let mut trial = Trial {
        app: App::new(),
        wanted: Vec::new(),
        last_id: 0,
    };
    let app = &trial.app;
    app.program("counted", PROGRAM, "args = ['{n}']\nparams.n = 0");
    app.write("data/rival.toml", app.read(SETTINGS));
    let rival = "serve --listen 127.0.0.1:0 --data rival --config data/rival.toml";
    let rival = Server::start(app.command(rival));
    let mut server = app.serve();

    let troubles = ["kill", "restart", "suspend", "half-saved", "busy machine"];
    for _ in 0..steps(12) {
        let trouble = *troubles.choose(&mut choices).unwrap();
        println!("{trouble}");
        trial.wait_for_a_launch(&server);
        match trouble {
            "kill" => {
                server.kill();
                server = trial.app.serve();
            }
            "restart" => {
                server.stop();
                server = trial.app.serve();
            }
            "suspend" => trial.suspend(&server),
            "half-saved" => trial.save_half_of_the_settings(&server, choices.random()),
            _ => trial.lose_the_machine(&server, &rival),
        }
        trial.check(&server);
    }

    for &id in &trial.wanted {
        let report = server.ends(id, "passed");
        let times = &report["points"][0]["metrics"]["time"]["values"];
        assert_eq!(*times, json!(vec![id as f64; LAUNCHES as usize]));
    }
    trial.check(&server);
    assert_eq!(trial.app.strays(), [""; 0]);
}
