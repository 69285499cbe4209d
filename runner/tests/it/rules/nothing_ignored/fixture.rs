//! Tries a case on a copy of a data folder.

use std::fs;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::cases::{Case, Outcome};
use crate::support::*;

/// A folder with a little of everything, of which each step gets a copy.
pub struct Fixture {
    app: App,
    point: String,
}

impl Fixture {
    pub fn new() -> Self {
        let app = Self::with_files();
        let run = |name, commit, values| {
            format!("run study.toml --set name={name} --label commit={commit} --set n={values}")
        };
        app.cli(&run("first", "aaa", "[1,2]")).exits(0);
        app.cli(&run("second", "bbb", "[0,1]")).exits(1);
        app.write(
            "old.csv",
            "date,benchmark,value,better\n2019-01-01,old,1,lower\n",
        );
        for line in [
            "import old.csv --machine alps --track side",
            "exclude 2 --reason hot",
            "notes add old",
            "schedule add nightly.toml",
            "backup fixture.db",
        ] {
            app.cli(line).exits(0);
        }
        let point = app.json("series")["series"][0]["point"]
            .as_str()
            .unwrap()
            .into();
        Self { app, point }
    }

    fn with_files() -> App {
        let app = App::new();
        app.program(
            "fixed",
            r#"[ "$1" != 0 ] && echo "time=$1 size=7""#,
            "args = ['{n}']\nparams.n = 1\n\
             metrics.size = { pattern = 'size=(\\S+)', unit = 'B', better = 'lower' }",
        );
        let study = study("fixed", "", 1);
        let schedule = "name = 'nightly'\nschedule = { cron = '0 2 29 2 *', zone = 'UTC' }";
        app.write("nightly.toml", format!("{schedule}\n{study}"));
        app.write(
            "earlier.toml",
            app.read("nightly.toml").replace("0 2 29", "0 1 29"),
        );
        app.write("study.toml", study);
        app.write("in.csv", "date,benchmark,value\n03/04/2026,sort,1\n");
        app.write(
            "in.json",
            r#"{"results": [{"command": "sort", "times": [1.0]}]}"#,
        );
        let values = (0..60).map(|index| f64::from(100 + index / 30 * 30 + index % 3));
        app.write(
            "steps.jsonl",
            json!({"name": "step", "values": Vec::from_iter(values)}).to_string(),
        );
        app.write("broken.toml", "[");
        app
    }

    fn copy_for(&self, case: &Case) -> App {
        let app = Self::with_files();
        if case.line.contains("timeline") || case.line.contains("$STEPS") {
            crate::timeline::import_three_steps(&app);
            return app;
        }
        if case.line.contains("bisect") {
            let repo = Repo::with_solver(&app, "");
            repo.commit_cost(1);
            repo.commit_cost(2);
            app.write("built.toml", study("solver", "", 4));
        }
        // An alert takes a long history, which a release has left.
        let database = if case.line.contains("alerts") {
            repository().join("runner/tests/releases/format-2.db")
        } else {
            self.app.path("fixture.db")
        };
        fs::copy(database, app.path("data/ranksweep.db")).unwrap();
        app
    }

    /// Gives a case's command line. Some commands need a stand-in while their option is left out.
    fn command_line(&self, case: &Case, option: &str) -> String {
        let mut line = case.line.to_owned();
        for (mark, stand_in) in [
            ("--reason=$REASON", "--reason x"),
            ("--older-than=$AGE", "--older-than 9d"),
            ("--to=$URL", "--to nowhere"),
            ("$ONE", "1"),
        ] {
            let is_left_out = !option.starts_with(case.option_name());
            line = line.replace(mark, if is_left_out { stand_in } else { "" });
        }
        format!("{line} {option}")
            .replace("$POINT", &self.point)
            .replace("$READ", "--better lower --date-order dmy")
            .replace("$SERVED", "")
            .replace("$STEPS", "")
    }

    fn run_command(&self, case: &Case, option: &str, is_served: bool) -> Outcome {
        let app = self.copy_for(case);
        let _server = is_served.then(|| app.serve());
        let ran = app.cli(&self.command_line(case, option));
        let is_refused = ran.status == 2;
        let looked = case.look.map(|line| app.cli(line).out).unwrap_or_default();
        let text = if is_refused {
            ran.err
        } else {
            ran.out + &app.read("out.xml") + &looked
        };
        Outcome { is_refused, text }
    }

    pub fn send_request(&self, case: &Case, option: &str) -> Outcome {
        let app = self.copy_for(case);
        let server = app.serve();
        let line = case.line.replace("$READ", "better=lower&date_order=dmy");
        let mut words = line.split(' ');
        let mut route = format!("{} {}", words.next().unwrap(), words.next().unwrap());
        let mut body = words.next().unwrap_or_default().to_owned();
        let mut headers = vec![("content-type", "application/json")];
        if let Some(name) = body.strip_prefix('@') {
            body = app.read(name);
            headers.clear();
        }
        if let Some((name, value)) = option
            .strip_prefix('.')
            .and_then(|field| field.split_once('='))
        {
            let mut object: Value = serde_json::from_str(&body).unwrap();
            object[name] = serde_json::from_str(value).unwrap();
            body = object.to_string();
        } else {
            route.push(if route.contains('?') { '&' } else { '?' });
            route.push_str(&option.replace("$POINT", &self.point));
        }
        let (status, answer) = server.send(&route, &headers, &body);
        let looked = case.look.map(|line| server.send(line, &[], "").1);
        Outcome {
            is_refused: status >= 400,
            text: answer + &looked.unwrap_or_default(),
        }
    }

    pub fn try_flag(&self, case: &Case, random: &mut ChaCha8Rng) -> Option<String> {
        let is_served =
            case.line.contains("$SERVED") || case.line != "serve" && random.random_bool(0.3);
        let separator = if random.random() { " " } else { "=" };
        let with = self.run_command(case, &case.option.replacen(' ', separator, 1), is_served);
        case.fault(&with, || self.run_command(case, "", is_served))
    }

    /// Gives a global flag a value that cannot go unnoticed if the flag takes effect.
    pub fn try_global_flag(&self, case: &Case, flag: &str, elsewhere: &Server) -> Option<String> {
        let app = self.copy_for(case);
        let value = match flag {
            "--data" => "study.toml/folder",
            "--config" => "broken.toml",
            "--server" => &elsewhere.url,
            _ => "",
        };
        let line = self.command_line(case, &format!("{flag} {value}"));
        let ran = if case.line == "serve" {
            let serve = app.in_background(&format!("{line} --listen 127.0.0.1:0"));
            if flag == "--json" {
                eventually("it serves", || {
                    app.path("data/server.json").exists().then_some(())
                });
                serve.signal(rustix::process::Signal::TERM);
            }
            serve.finish()
        } else {
            app.command(&line)
                .env("RANKSWEEP_TOKEN", "wrong")
                .output()
                .unwrap()
                .into()
        };
        let took_effect = match flag {
            "--json" if ran.status == 2 => return self.fault_of_refusal(case, &ran),
            "--json" => {
                let mut values = serde_json::Deserializer::from_str(&ran.out).into_iter::<Value>();
                !ran.out.is_empty()
                    && values.all(|value| value.is_ok_and(|value| !value.is_number()))
            }
            "--server" => ran.err.contains("the token is missing or wrong"),
            _ => ran.status == 2 && ran.err.contains(value),
        };
        let is_answered = took_effect || ran.err.contains(flag);
        (!is_answered).then(|| format!("`{line}` gave:\n{:.600}{}", ran.out, ran.err))
    }

    /// A refusal under `--json` must name that flag, unless the command is refused without it too.
    fn fault_of_refusal(&self, case: &Case, ran: &Ran) -> Option<String> {
        let is_sound = ran.err.contains("--json") || self.run_command(case, "", false).is_refused;
        (!is_sound).then(|| format!("`{} --json` gave:\n{}", case.line, ran.err))
    }
}
