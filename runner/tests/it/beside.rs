//! Programs that an experiment's own file defines, and settings that include other files.

use serde_json::{Value, json};

use crate::support::*;

const SOLVER: &str = r"
[programs.solver] # s3cr3t
path = './solver'
args = ['{n}']
verify = ['true', 's3cr3t']
templates = ['factor']
params.n = 1

[programs.solver.metrics]
time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }

[sweep]
kernel = 'solver'
ranks = 1
n = 2

[run]
launches = 1
";

/// Its program prints `n` times the number in its template.
fn with_repository() -> App {
    let app = App::new();
    app.script(
        "repo/solver",
        r#"echo "time=$(($1 * $(cat factor))) other=9""#,
    );
    app.write("repo/factor", "3");
    app.write("repo/bench.toml", SOLVER);
    app
}

fn time(report: &Value) -> &Value {
    &report["points"][0]["metrics"]["time"]["median"]
}

#[test]
fn the_owner_runs_a_program_beside_the_file_with_and_without_a_server() {
    let app = with_repository();
    assert_eq!(app.json("check repo/bench.toml")["point_count"], 1);
    let report = app.json("run repo/bench.toml");
    assert_eq!((time(&report), &report["notes"]), (&json!(6.0), &json!([])));
    app.cli("run repo/bench.toml --detach --set n=3").exits(0);
    assert_eq!(time(&app.json("resume 2 --wait")), 9.0);

    let _server = app.serve();
    let changed = app.json("run repo/bench.toml --set \"programs.solver.args=['{n}0']\"");
    assert_eq!(time(&changed), 60.0);
    has(
        &changed["notes"],
        "another `path` or `args` in experiment 2",
    );

    // For standard input, paths start at the working folder.
    let mut piped = app.command("run - --json");
    let file = std::fs::File::open(app.path("repo/bench.toml")).unwrap();
    let piped = piped.current_dir(app.path("repo")).stdin(file);
    assert_eq!(
        time(&Ran::from(piped.output().unwrap()).exits(0).json()),
        6.0
    );
    app.cli("reread 4").refuses("standard input");
    assert_eq!(
        app.json("history 1")["observations"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    app.write("repo/bad.toml", SOLVER.replace("n = 2", "m = 2"));
    app.cli("check repo/bad.toml").refuses("bad.toml:15");
    app.write("repo/bad.toml", SOLVER.replace("args", "arsg"));
    app.cli("check repo/bad.toml").refuses("bad.toml:4");
}

#[test]
fn a_token_runs_stored_programs_unchanged_and_defines_none() {
    let app = with_repository();
    let server = app.serve();
    app.cli("run repo/bench.toml").exits(0);
    let defining = SOLVER.replace("./solver", app.path("repo/solver").to_str().unwrap());
    let place = json!({"folder": app.path("repo")}).to_string();
    for route in [
        "/experiments",
        "/check",
        "/schedules",
        "/dry-run/save-schedule",
    ] {
        for key in ["", &server.token] {
            let headers = [
                ("ranksweep-owner-key", key),
                ("ranksweep-source-file", &place),
            ];
            let (status, problem) = server.send(&format!("POST {route}"), &headers, &defining);
            assert_eq!(status, 422);
            has(problem, "a token alone");
        }
    }
    let mut remote = app.command(&format!("run repo/bench.toml --server {}", server.url));
    Ran::from(
        remote
            .env("RANKSWEEP_TOKEN", &server.token)
            .output()
            .unwrap(),
    )
    .refuses("a token alone");
    assert!(!app.read("data/server.json").contains("owner"));

    app.write("repo/factor", "5");
    std::fs::remove_file(app.path("repo/bench.toml")).unwrap();
    server.act(1, "rerun");
    assert_eq!(time(&server.ends(2, "passed")), 6.0);
    let source = server
        .get("/experiments/2/source")
        .as_str()
        .unwrap()
        .to_owned();
    let clone = server.submit(&source.replace("n = 2", "n = 4"));
    assert_eq!(time(&server.ends(clone, "passed")), 12.0);
    let refusal = |source: &str| server.send("POST /experiments", &[], source).1;
    has(
        refusal(&source.replace("stored =", "path = 'true'\nstored =")),
        "runs unchanged",
    );
    has(
        refusal(&source.replace("solver", "other")),
        "no such stored program",
    );
    has(
        refusal(&study("solver", "", 1)),
        "there is no kernel `solver`",
    );

    let other = App::new();
    let archive = app.cli("export --all").out;
    assert!(
        !archive.contains("s3cr3t") && !source.contains("s3cr3t"),
        "{source}"
    );
    other.write("all.jsonl", archive);
    other.cli("import all.jsonl").exits(0);
    other.cli("rerun 1").refuses("was imported");
    other.on("run", &source).refuses("no such stored program");
    app.cli("delete 1 2 3").exits(0);
    has(refusal(&source), "no such stored program");
}

#[test]
fn a_schedule_keeps_its_programs_through_edits_and_restarts() {
    let app = with_repository();
    let schedule = "name = 'a'\nschedule = { cron = '0 2 29 2 *', zone = 'UTC' }";
    app.write("repo/bench.toml", format!("{schedule}\n{SOLVER}"));
    let source = app.json("schedule add repo/bench.toml")["source"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(!source.contains("s3cr3t"), "{source}");
    app.cli("schedule pause a").exits(0);
    app.cli("schedule resume a").exits(0);
    app.serve().ask(
        "PUT /schedules/a",
        &source.replace("'a'", "'b'").replace("n = 2", "n = 5"),
    );

    app.sql(
        "data/ranksweep.db",
        "UPDATE schedules SET next_at = 0 RETURNING name",
    );
    let server = app.serve();
    let id = eventually("it is due", || {
        server.get("/schedules")[0]["last_experiment"].as_i64()
    });
    assert_eq!(time(&server.ends(id, "passed")), 15.0);
}

#[test]
fn a_file_s_program_hides_its_namesake_for_that_experiment_alone() {
    let app = with_repository();
    let named = |name: &str| {
        SOLVER
            .replace("s.solver", &format!("s.{name}"))
            .replace("'solver'", &format!("'{name}'"))
    };
    app.write(
        "repo/bench.toml",
        named("clock") + "[programs.idle]\npath = 'true'",
    );
    let report = app.json("run repo/bench.toml");
    assert_eq!(time(&report), 6.0);
    has(
        &report["notes"],
        "in place of the program of that name in the settings",
    );
    has(&report["notes"], "`programs.idle` has no effect");
    assert_eq!(time(&app.json("rerun 1")), 6.0);
    assert!(time(&app.run(&study("clock", "", 1), 0)).as_f64().unwrap() < 2.0);

    app.write(
        "repo/bench.toml",
        named("clock").replace("'time=", "'other="),
    );
    app.cli("reread 1").exits(0);
    assert_eq!(time(&app.json("show 1")), 9.0);
    app.write("repo/bench.toml", named("stream"));
    has(
        &app.json("check repo/bench.toml")["notes"],
        "built-in kernel",
    );
    app.cli("reread 1").refuses("no longer defines `clock`");
}

#[test]
fn an_alert_is_confirmed_with_the_stored_program() {
    let app = App::new();
    app.settings("[tracking]\nconfirm_every = '0.1s'");
    let time = r"metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }";
    let program = format!("[programs.own]\npath = './clock'\nargs = ['1']\n{time}\n");
    let server = app.serve();
    for night in 0..13 {
        app.write("level", if night < 12 { "1" } else { "2" });
        app.run(&(program.clone() + &study("own", "", 1)), 0);
    }
    eventually("re-runs confirm the alert", || {
        (server.get("/alerts")["alerts"][0]["state"] == "confirmed").then_some(())
    });
}

#[test]
fn included_files_count_as_they_are_now() {
    let app = with_repository();
    let (program, experiment) = SOLVER.split_at(SOLVER.find("[sweep]").unwrap());
    app.write(
        "repo/programs.toml",
        format!("allow.env = ['A']\n{program}"),
    );
    app.write(
        "site/more.toml",
        "include = '../repo/programs.toml'\nallow.env = ['B']",
    );
    app.write(
        "data/ranksweep.toml",
        "include = ['../site/more.toml', '../repo/programs.toml']",
    );
    let _server = app.serve();
    assert_eq!(
        time(&app.run(&format!("{experiment}env = {{ A = 1, B = 1 }}"), 0)),
        6.0
    );
    app.write("repo/programs.toml", program.replace("{n}", "{n}0"));
    assert_eq!(time(&app.run(experiment, 0)), 60.0);

    app.write("repo/programs.toml", program.replace("args", "arsg"));
    app.on("check", experiment)
        .refuses("programs.toml, line 4, column 1: unknown key `arsg`");
    app.write("repo/programs.toml", program);
    app.on("check", experiment).exits(0);
}

#[test]
fn faults_of_includes_name_their_file_and_line() {
    let app = App::new();
    app.write(
        "data/ranksweep.toml",
        "include = ['a.toml']\n[programs.x]\npath = 'true'",
    );
    for (included, message) in [
        (
            "\ninclude = ['gone.toml']",
            "a.toml, line 2, column 12: `include` names",
        ),
        ("include = ['.']", "is not a file"),
        ("include = [1]", "must be text in quotes"),
        ("include = ['./ranksweep.toml']", "goes in a circle"),
        (
            "\n\n[programs.x]\npath = 'false'",
            "a.toml, line 3, column 11: [programs.x] is in",
        ),
    ] {
        app.write("data/a.toml", included);
        app.cli("kernels").refuses(message);
    }
    app.write("data/a.toml", "include = '0.toml'");
    for number in 0..100 {
        app.write(
            &format!("data/{number}.toml"),
            format!("include = '{}.toml'", number + 1),
        );
    }
    app.cli("kernels").refuses("limit of 100 included files");
}

#[test]
fn another_file_s_program_of_the_same_name_and_command_gets_a_note() {
    let app = with_repository();
    app.cli("run repo/bench.toml").exits(0);
    let other = SOLVER.replace("'time=", "'other=");
    app.script("other/solver", "true");
    app.write("other/factor", "3");
    let notes = |file: &str, source: &str| {
        app.write(file, source);
        app.json(&format!("check {file}"))["notes"].clone()
    };
    has(notes("other/bench.toml", &other), "from another file");
    // Neither a second checkout nor a corrected pattern is another program.
    assert_eq!(notes("other/bench.toml", SOLVER), json!([]));
    assert_eq!(notes("repo/bench.toml", &other), json!([]));
}

#[test]
fn the_note_on_another_file_s_program_stays_while_that_file_defines_it() {
    let app = with_repository();
    app.script("other/solver", "echo other=1");
    app.write("other/factor", "3");
    app.write("other/bench.toml", SOLVER.replace("'time=", "'other="));
    app.cli("run repo/bench.toml").exits(0);
    app.cli("run other/bench.toml").exits(0);
    let notes = |line: &str| app.json(&format!("check {line}"))["notes"].clone();
    has(
        notes("other/bench.toml"),
        "from another file, in experiment 1",
    );
    for apart in ["track=side", "programs.solver.version=2"] {
        assert_eq!(notes(&format!("other/bench.toml --set {apart}")), json!([]));
    }
    app.program("solver", "echo time=1", "");
    app.write("plain.toml", study("solver", "", 1));
    has(notes("plain.toml"), "from another file, in experiment 2");

    // A definition that has moved is still the same program.
    app.write("repo/bench.toml", "");
    assert!(
        !notes("other/bench.toml")
            .to_string()
            .contains("another file")
    );
    app.write("other/bench.toml", "");
    assert_eq!(notes("plain.toml"), json!([]));
}

#[test]
fn the_same_definition_gets_a_note_in_another_repository_and_none_in_a_clone() {
    let app = with_repository();
    let repo = Repo::new(&app, "repo");
    repo.commit("factor", "3");
    repo.git("clone --quiet . ../clone");
    app.script("other/solver", "echo time=1");
    app.write("other/factor", "3");
    Repo::new(&app, "other").commit("bench.toml", SOLVER);
    app.cli("run repo/bench.toml").exits(0);
    assert_eq!(app.json("check clone/bench.toml")["notes"], json!([]));
    has(
        &app.json("check other/bench.toml")["notes"],
        "another git repository in experiment 1",
    );
}
