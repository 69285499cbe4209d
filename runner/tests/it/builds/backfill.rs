//! Histories in git's order, and the filling in of ranges of commits.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::at;
use crate::support::nightly::{Nightly, list};
use crate::support::*;

fn quick_app() -> App {
    let app = App::new();
    app.launch_quickly();
    app
}

fn commit_costs(repo: &Repo, costs: impl IntoIterator<Item = u32>) -> Vec<String> {
    costs
        .into_iter()
        .map(|cost| repo.commit_cost(cost))
        .collect()
}

fn backfill(app: &App, range: &str) -> Ran {
    app.on(
        &format!("run --json --commits {range}"),
        study("solver", "", 1),
    )
}

fn history(app: &App) -> Value {
    let series = &app.json("series")["series"][0]["id"];
    app.json(&format!("history {series}"))["observations"].clone()
}

fn costs_in_history(app: &App) -> Vec<u32> {
    let values = list(&column(&history(app), "/value")).into_iter();
    values.map(|value| value.as_f64().unwrap() as u32).collect()
}

/// The commit at which an alert or an entry of the timeline begins.
fn first_commit_of(change: &Value) -> Value {
    let mut causes = list(&change["causes"]).into_iter();
    causes.find(|cause| cause["name"] == "commit").unwrap()["candidate"].clone()
}

#[test]
fn a_range_is_measured_coarse_first_and_once_and_shown_in_gits_order() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    let commits = commit_costs(&repo, 10..=15);
    repo.git("remote add origin git@example.org:lab/solver.git");
    app.run(&at(&commits[2]), 0);

    let first = backfill(&app, "main~5..main").exits(0).json();
    assert_eq!(
        column(&first["commits"], "/experiment"),
        json!([3, 1, 4, 5, 2])
    );
    let runs = history(&app);
    assert_eq!(column(&runs, "/labels/commit"), json!(commits[1..]));
    assert_eq!(costs_in_history(&app), [11, 12, 13, 14, 15]);
    assert_eq!(runs[0]["commit"]["subject"], "Change cost");
    let url = format!("https://example.org/lab/solver/commit/{}", commits[1]);
    assert_eq!(runs[0]["commit"]["url"], url);

    // Only what is excluded is measured again.
    app.cli("exclude 4 --reason busy").exits(0);
    let again = backfill(&app, "main~5..").exits(0).json();
    assert_eq!(
        column(&again["commits"], "/experiment"),
        json!([3, 1, 6, 5, 2])
    );
    assert_eq!(costs_in_history(&app), [11, 12, 13, 13, 14, 15]);

    // Another sweep has not been measured.
    let other = app.on(
        "run --json --commits main~1..main",
        study("solver", "size = [1, 2]", 1),
    );
    assert_eq!(other.exits(0).json()["commits"][0]["skipped"], false);
}

#[test]
fn the_order_is_gits_whatever_the_dates_and_lasts_through_an_archive() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    let mut commits = Vec::new();
    for (cost, year) in (1..).zip([2020, 2019, 2090, 2021, 2021, 2001]) {
        repo.commit_cost(cost);
        let mut amend = app.process("git");
        amend.args([
            "-C",
            "repo",
            "-c",
            "user.name=T",
            "-c",
            "user.email=t@example.org",
        ]);
        amend.args(["commit", "--amend", "--no-edit"]);
        amend.env("GIT_COMMITTER_DATE", format!("{year}-01-01T12:00:00Z"));
        Ran::from(amend.output().unwrap()).exits(0);
        commits.push(repo.git("rev-parse HEAD"));
    }
    commits.extend([commits[1].clone(), commits[5].clone()]);
    commits.shuffle(&mut ChaCha8Rng::seed_from_u64(3));
    for commit in &commits {
        app.run(&at(commit), 0);
    }
    assert_eq!(costs_in_history(&app), [1, 2, 2, 3, 4, 5, 6, 6]);

    let elsewhere = App::new();
    app.cli("export --all -o all.archive").exits(0);
    let archive = app.path("all.archive");
    elsewhere
        .cli(&format!("import --format archive {}", archive.display()))
        .exits(0);
    assert_eq!(
        column(&history(&elsewhere), "/at"),
        column(&history(&app), "/at")
    );
}

#[test]
fn a_rewritten_branch_goes_on_after_the_old_one() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    let old = commit_costs(&repo, 1..=4);
    backfill(&app, "main~3..main").exits(0);
    repo.git("reset --hard main~3");
    // Git's dates are whole seconds.
    let measured = jiff::Timestamp::now().as_second();
    eventually("a second has passed", || {
        (jiff::Timestamp::now().as_second() > measured + 1).then_some(())
    });
    commit_costs(&repo, [7, 8]);

    backfill(&app, &format!("{}..main", old[3])).refuses("rewritten");
    backfill(&app, &format!("{}..main", old[0])).exits(0);
    app.run(&at(&old[0]), 0);
    assert_eq!(costs_in_history(&app), [1, 2, 3, 4, 7, 8]);
}

#[test]
fn a_shallow_clone_that_has_the_range_keeps_its_order() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    let commits = commit_costs(&repo, 1..=6);
    app.write("repo/.git/shallow", format!("{}\n", commits[1]));
    backfill(&app, "main~5..main").refuses("--unshallow");
    backfill(&app, "main~4..main").exits(0);
    assert_eq!(costs_in_history(&app), [3, 4, 5, 6]);
}

#[test]
fn a_backfill_leaves_the_baseline_with_the_newest_commit() {
    let app = quick_app();
    commit_costs(&Repo::with_solver(&app, ""), 1..=3);
    let source = study("solver", "", 1);
    app.on("run --commits main~2..main --label branch=main", &source)
        .exits(0);
    let report = app.run(&(source + "[compare]\nagainst.labels.branch = 'main'"), 0);
    assert_eq!(report["compare"]["against"]["experiment"], 1);
}

#[test]
fn an_interrupted_backfill_goes_on_and_passes_over_a_commit_that_does_not_build() {
    for has_server in [false, true] {
        let app = quick_app();
        let repo = Repo::with_solver(&app, "");
        repo.commit(
            "hook",
            "until [ -e $HERE/go ]; do sleep 0.05; done; [ $(cat cost) != 2 ] || exit 1",
        );
        commit_costs(&repo, 1..=3);
        let _server = has_server.then(|| app.serve());
        app.write("study.toml", study("solver", "", 1));
        let mut command = app.in_background("run study.toml --commits main~3..main");
        command.says("Experiment 1");
        command.signal(Signal::INT);
        has(
            command.finish().exits(1).err,
            "Stopped. The same command goes on",
        );
        if has_server {
            assert_eq!(app.json("list")["experiments"][0]["state"], "paused");
        }

        app.write("go", "");
        let resumed = backfill(&app, "main~3..main").exits(1).json();
        assert_eq!(column(&resumed["commits"], "/experiment"), json!([2, 3, 1]));
        assert_eq!(column(&history(&app), "/value"), json!([1.0, null, 3.0]));
    }
}

#[test]
fn a_backfill_is_cancelled_as_a_whole() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    repo.commit("hook", "sleep 600");
    commit_costs(&repo, 1..=3);
    let server = app.serve();
    for _ in 0..2 {
        server.ask(
            "POST /backfills?commits=main~3..main",
            &study("solver", "", 1),
        );
    }
    let dry_run = app.cli("cancel 2 --backfill --dry-run").exits(0).out;
    has(dry_run, "3 commits will stay unmeasured");
    assert_eq!(server.get("/experiments/3")["state"], "queued");
    app.cli("cancel 2 --backfill").exits(0);
    let states = column(&app.json("list")["experiments"], "/state");
    assert_eq!(states, json!(["cancelled", "cancelled", "cancelled"]));
}

#[test]
fn a_backfill_announces_the_change_that_stands_once_and_at_its_commit() {
    let mut service = Nightly::new();
    service.start();
    let repo = Repo::with_solver(&service.app, "");
    let noisy = |index: u32| index * 7 % 5 + if index < 15 { 1000 } else { 1500 };
    let mut commits = commit_costs(&repo, (0..5).map(noisy));
    repo.commit("hook", "exit 1");
    repo.commit("hook", "");
    commits.extend(commit_costs(&repo, (5..23).map(noisy)));

    backfill(&service.app, &format!("{}..main", commits[0])).exits(1);
    // The call waits for the trial and the bisection, between which the queue is empty.
    eventually("the webhook is called", || service.calls().pop());
    service.wait_for_reruns();
    let calls = service.calls();
    assert_eq!(calls.len(), 1, "{calls:?}");
    assert_eq!(calls[0]["blame"], "code", "{calls:?}");
    assert_eq!(calls[0]["culprits"][0]["commit"], commits[15]);
    assert_eq!(first_commit_of(&calls[0]), commits[15]);
    assert_eq!(service.alerts().len(), 1);
    let timeline = service.app.json("timeline --metric time");
    assert_eq!(timeline["total"], 1);
    assert_eq!(first_commit_of(&timeline["entries"][0]), commits[15]);
}

#[test]
fn a_schedule_measures_every_commit_of_its_branch() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    let schedule =
        "name = 'nightly'\nschedule = { cron = '0 2 29 2 *', zone = 'UTC', every_commit = true }\n";
    app.on(
        "schedule add",
        format!("track = false\n{schedule}{}", at("main")),
    )
    .refuses("track = false");
    app.on("schedule add", schedule.to_owned() + &at("main"))
        .exits(0);
    let take_turn = || {
        let sql =
            "UPDATE schedules SET next_at = (SELECT count(*) FROM experiments) RETURNING name";
        app.sql("data/ranksweep.db", sql);
        let mut server = app.serve();
        let scheduled = eventually("the schedule has had its turn", || {
            let scheduled = server.get("/schedules")[0].clone();
            (!scheduled["next_at"].as_str()?.starts_with("1970")).then_some(scheduled)
        });
        eventually("all has run", || {
            (server.get("/experiments?state=active")["experiments"] == json!([])).then_some(())
        });
        server.stop();
        scheduled
    };
    take_turn();
    commit_costs(&repo, 2..=4);
    take_turn();
    assert_eq!(take_turn()["error"], json!(null));
    assert_eq!(costs_in_history(&app), [1, 2, 3, 4, 4]);

    repo.git("reset --hard main~1");
    repo.commit_cost(5);
    has(&take_turn()["error"], "rewritten");
    assert_eq!(costs_in_history(&app), [1, 2, 3, 4, 4, 5]);
}

#[test]
fn a_range_that_cannot_be_measured_is_refused_with_the_fix() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    commit_costs(&repo, 1..=3);
    for (range, message) in [
        ("main", "two dots"),
        ("..main", "two dots"),
        ("main~1...main", "two dots"),
        ("main..main", "the same commit"),
        ("main..main~1", "give the older one first"),
        ("v9..main", "has no revision `v9`"),
        ("main~1..--all", "no dash first"),
        ("main~1..main -o out.csv", "makes many"),
        ("main~1..main --label commit=abc", "take that label out"),
        ("main~1..main --set track=false", "name a track"),
        (
            "main~1..main --set variants.a.revision=main --set variants.b.revision=HEAD",
            "out of the variants",
        ),
    ] {
        backfill(&app, range).refuses(message);
    }

    repo.git("checkout -b private");
    repo.commit_cost(4);
    let request = "POST /backfills?commits=main..private";
    let (_, refusal) = app.serve().send(request, &[], &study("solver", "", 1));
    has(refusal, "none of the branches that a token may choose");
    assert_eq!(app.json("list")["experiments"], json!([]));
}

#[test]
fn a_range_and_a_bisection_go_on_when_detached() {
    let app = quick_app();
    let repo = Repo::with_solver(&app, "");
    let commits = commit_costs(&repo, [10, 10, 10, 20]);
    let has_ended = |id: u32| {
        let line = format!("Experiment {id} has ended: passed");
        eventually(&line, || {
            app.read("data/detached.log").contains(&line).then_some(())
        });
    };
    let queued = backfill(&app, "main~3..main --detach").exits(0).json();
    assert_eq!(column(&queued["commits"], "/experiment"), json!([2, 3, 1]));
    has_ended(3);
    assert_eq!(costs_in_history(&app), [10, 10, 20]);

    app.write("study.toml", study("solver", "", 4));
    let detached = app.cli("bisect study.toml main~1 main --detach -o found.json");
    assert_eq!(detached.exits(0).out, "4\n");
    has_ended(4);
    let found: Value = serde_json::from_str(&app.read("found.json")).unwrap();
    assert_eq!(column(&found["culprits"], "/commit"), json!([commits[3]]));
}
