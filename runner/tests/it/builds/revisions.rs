//! Which commit is measured, and who may choose it.

use serde_json::json;

use super::{at, times};
use crate::support::*;

#[test]
fn revisions_share_a_history_and_variants_keep_theirs_apart() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    let commits = [1, 2].map(|cost| repo.commit_cost(cost));
    app.on("run --set revision=HEAD~1", study("solver", "", 1))
        .exits(0);
    app.run(&study("solver", "", 1), 0);
    let variants = "[variants]\nold.revision = 'main~1'\nnew.revision = 'main'";
    let report = app.run(&(study("solver", "", 1) + variants), 0);
    assert_eq!(times(&report), json!([1.0, 2.0]));
    assert_eq!(repo.builds(), 2);

    let server = app.serve();
    let series = server.get("/series?metric=time");
    let mut histories = Vec::new();
    for id in column(&series["series"], "/id").as_array().unwrap() {
        let runs = &server.get(&format!("/series/{id}"))["observations"];
        assert!(!runs.to_string().contains("build_log"));
        histories.push(column(runs, "/labels/commit"));
    }
    assert_eq!(
        json!(histories),
        json!([commits, [commits[0]], [commits[1]]])
    );
}

#[test]
fn a_commit_is_frozen_at_submission_and_kept_by_a_rerun() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    let server = app.serve();
    server.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    let id = server.submit(&at("main"));
    repo.commit_cost(2);
    app.write("go", "");
    assert_eq!(times(&server.ends(id, "passed")), json!([1.0]));

    std::fs::remove_dir_all(app.path("data/spool/builds")).unwrap();
    let rerun = server.act(id, "rerun")["id"].as_i64().unwrap();
    assert_eq!(times(&server.ends(rerun, "passed")), json!([1.0]));
}

#[test]
fn uncommitted_changes_are_left_out_and_named() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    assert_eq!(
        app.on("check --json", at("HEAD")).json()["notes"],
        json!([])
    );
    app.write("repo/cost", "9");
    let report = app.run(&at("HEAD"), 0);
    assert_eq!(times(&report), json!([1.0]));
    has(
        &report["notes"],
        "uncommitted changes in 1 file (cost). They are not measured",
    );

    let with_input =
        Repo::solver_from("repo", "").replace("args =", "inputs = ['repo/cost']\nargs =");
    has(
        app.on("check --json", at("HEAD") + &with_input).out,
        "runs with uncommitted changes",
    );

    app.write("repo/cost", "1");
    let clean = app.run(&(at("HEAD") + &with_input), 0);
    app.write("repo/cost", "9");
    let rerun = app.json(&format!("rerun {} --wait", clean["id"]));
    has(&rerun["notes"], "runs with uncommitted changes");
}

#[test]
fn inputs_that_no_commit_holds_are_named_wherever_they_lie() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    app.write("repo/decks/kept", "");
    app.write("repo/.gitignore", "*.mesh");
    std::os::unix::fs::symlink("cost", app.path("repo/link")).unwrap();
    repo.commit_cost(1);
    Repo::new(&app, "cases").commit("case", "1");
    let url = format!("file://{}", app.path("repo").display());
    let notes = |git: &str, input: &str| {
        let inputs = format!("inputs = ['{input}']\nargs =");
        let source = at("main") + &Repo::solver_from(git, "").replace("args =", &inputs);
        app.on("check --json", source).exits(0).json()["notes"].to_string()
    };
    for input in ["repo/decks", "repo/link", "cases/case", "level"] {
        assert!(!notes("repo", input).contains("uncommitted"), "{input}");
    }

    for file in ["repo/new", "repo/decks/more", "repo/big.mesh", "cases/case"] {
        app.write(file, "2");
    }
    std::fs::remove_file(app.path("repo/link")).unwrap();
    std::os::unix::fs::symlink("build", app.path("repo/link")).unwrap();
    for (git, input, name) in [
        ("repo", "repo/new", "new"),
        ("repo", "repo/decks", "more"),
        ("repo", "repo/big.mesh", "big.mesh"),
        ("repo", "repo/link", "link"),
        ("repo", "cases/case", "case"),
        (&url, "repo/new", "new"),
    ] {
        let told = format!("runs with uncommitted changes in 1 file ({name})");
        has(notes(git, input), &told);
    }
}

#[test]
fn a_parameter_named_revision_wins_over_the_key() {
    let app = App::new();
    app.program(
        "old",
        "echo time=$1",
        "args = ['{revision}']\nparams.revision = 1",
    );
    let in_settings = study("old", "", 1);
    let in_file = study("own", "", 1)
        + "[programs.own]\npath = '/bin/echo'\nargs = ['time={revision}']\nparams.revision = 1\n\
           metrics.time = { pattern = 'time=(.+)', unit = 's', better = 'lower' }";
    for source in [in_settings, in_file] {
        let report = app
            .on("run --json --set revision=7", source)
            .exits(0)
            .json();
        assert_eq!(times(&report), json!([7.0]));
    }
}

#[test]
fn a_line_that_an_error_quotes_has_no_credentials() {
    let app = App::new();
    let definition = Repo::solver_from("https://ann:SECRET@example.org/solver.git", "");
    let source = at("main") + &definition.replace("git =", "gti =");
    let refusal = app.on("check", source).exits(2).err;
    has(&refusal, "https://**********@example.org");
    assert!(!refusal.contains("SECRET"), "{refusal}");
}

#[test]
fn a_token_chooses_only_allowed_branches_and_listed_values() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    repo.commit_cost(2);
    repo.git("checkout --quiet -b review/7");
    let foreign = repo.commit_cost(3);
    let server = app.serve();
    let check = |source: &str| server.send("POST /check", &[], source);
    for source in [at("review/7"), at(&foreign), study("solver", "", 1)] {
        let (status, problem) = server.send("POST /experiments", &[], &source);
        assert!(status >= 400);
        has(problem, "a token may choose from (main)");
    }
    assert_eq!(check(&at("main~1")).0, 200);
    let with = |keys| study("solver", keys, 1) + "revision = 'main'";
    assert_eq!(check(&with("cflags = '-O3'")).0, 200);
    has(check(&with("extra = 'other'")).1, "only a listed value");
    app.on("check", study("solver", "extra = '-g -Wall'", 1))
        .exits(0);

    app.settings("branches = ['review/*']");
    assert_eq!(check(&at(&foreign)).0, 200);
}

#[test]
fn a_schedule_may_choose_what_the_one_who_saved_it_may() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    repo.git("checkout --quiet -b next");
    repo.commit_cost(2);
    let source = format!(
        "schedule = {{ cron = '0 2 1 1 *', zone = 'UTC' }}\n{}",
        at("next")
    );
    has(
        app.serve().send("POST /schedules", &[], &source).1,
        "a token may choose from",
    );
    app.on("schedule add", &source).exits(0);

    let commit = repo.commit_cost(3);
    app.sql(
        "data/ranksweep.db",
        "UPDATE schedules SET next_at = 0 RETURNING name",
    );
    let server = app.serve();
    eventually("it is submitted", || {
        (server.send("GET /experiments/1", &[], "").0 == 200).then_some(())
    });
    assert_eq!(server.ends(1, "passed")["labels"]["commit"], commit);
}

#[test]
fn bad_input_names_its_fix() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    repo.git("tag twin");
    repo.commit_cost(2);
    repo.git("branch twin");
    for (revision, message) in [
        ("--output=written", "with no dash first"),
        ("main~1..main", "must name one commit"),
        ("mian", "has no revision `mian`"),
        ("twin", "write one of refs/heads/twin, refs/tags/twin"),
    ] {
        app.on("check", at(revision)).refuses(message);
    }
    app.on("check", at("refs/tags/twin")).exits(0);
    repo.git("tag 1.10");
    app.on("check --set revision=1.10", at("mian")).exits(0);
    app.on("check", study("clock", "", 1) + "revision = 'main'")
        .refuses("`clock` has none");
    app.on("check", at("main") + &Repo::solver_from("nowhere", ""))
        .refuses("correct `git`");
    let outside = Repo::solver_from("repo", "").replace("'solver'", "'../solver'");
    app.on("check", at("main") + &outside)
        .refuses("within the checkout");

    let origin = app.path("repo").display().to_string();
    repo.git(&format!(
        "clone --quiet --depth 1 file://{origin} ../shallow"
    ));
    let shallow = Repo::solver_from("shallow", "");
    app.on("check", at("HEAD~1") + &shallow)
        .refuses("git fetch --unshallow");
    assert_eq!(times(&app.run(&(at("HEAD") + &shallow), 0)), json!([2.0]));

    app.settings(&format!(
        "[launchers.local]\nenv.PATH = '{}'",
        std::env::var("PATH").unwrap()
    ));
    app.write("study.toml", at("main"));
    let without_git = app
        .command("check study.toml")
        .env("PATH", "/nowhere")
        .output();
    Ran::from(without_git.unwrap()).refuses("apt install git");
}
