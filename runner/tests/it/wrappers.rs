//! Wrappers that start each rank, and the files that `keep` stores.

use std::fs;

use serde_json::json;

use crate::support::*;

const TRACER: &str = "[wrappers.trace]\npath = 'strace'\n\
    args = ['-e', 'trace=execve', '-o', 'trace of {rank}.txt']\nkeep = ['trace of {rank}.txt']";

fn wrapped(source: String, wrapper: &str) -> String {
    format!("{source}wrapper = '{wrapper}'\n")
}

#[test]
fn each_rank_of_a_kernel_is_traced_and_the_provenance_hashes_the_kernel() {
    let app = App::new();
    app.settings(TRACER);
    let source = format!(
        "{POISSON}ranks = 2\n[run]\nlaunches = 1\nwrapper = 'trace'\n\
         [variants]\nplain.wrapper = false\ntraced = {{}}"
    );
    let report = app.run(&source, 0);
    let provenance = |point: usize| {
        &report["provenances"][report["points"][point]["provenance"].as_u64().unwrap() as usize]
    };
    let (plain, traced) = (provenance(0), provenance(1));
    assert!(plain["binary_sha256"].is_string() && plain["wrapper"].is_null());
    assert_eq!(traced["binary_sha256"], plain["binary_sha256"]);
    has(&traced["wrapper"], "/strace -e trace=execve");

    let files = &app.json("files 1 -o saved")["files"];
    let names = json!(["trace of 0.txt", "trace of 1.txt"]);
    assert_eq!(column(files, "/name"), names);
    let launch = &files[0]["launch"];
    let trace = app.read(&format!("saved/launch-{launch}/trace of 1.txt"));
    has(trace, "\"poisson2d\"");
    let detail = app.serve().get(&format!("/launches/{launch}"));
    assert_eq!(detail["files"], *files);
    has(&detail["command"], "strace");
}

#[test]
fn only_plain_files_within_the_folder_and_the_limit_are_kept() {
    let app = App::new();
    app.write("outside/private.txt", "private");
    let body = r#"mkdir out; printf 'a\0\377' >out/a.txt; : >empty.txt
        ln -s "$HERE/outside/private.txt" soft.txt; ln "$HERE/outside/private.txt" hard.txt
        ln -s "$HERE/outside" away; mkfifo pipe.txt; truncate -s 65M large.txt; echo time=1"#;
    let keys = "args = ['{file}']\nparams.file = 'x'\n\
        keep = ['./out/*', '*.txt', 'away/private.txt', '{file}']";
    app.program("writer", body, keys);
    let source = study("writer", "file = '../../../outside/private.txt'", 1);
    has(&app.run(&source, 0)["notes"], "Not all that `keep` names");

    let files = app.json("files 1 -o saved")["files"].clone();
    let fate = |name: &str| {
        let mut all = files.as_array().unwrap().iter();
        let file = all.find(|file| file["name"] == name).unwrap();
        format!("{} {}", file["bytes"], file["reason"])
    };
    assert_eq!([fate("out/a.txt"), fate("empty.txt")], ["3 null", "0 null"]);
    for name in ["soft.txt", "hard.txt", "pipe.txt"] {
        has(fate(name), "null \"it is a link, or no plain file");
    }
    for name in ["away/private.txt", "../../../outside/private.txt"] {
        has(fate(name), "no such file");
    }
    has(fate("large.txt"), "limit of 64 MiB");
    let saved = fs::read(app.path("saved/launch-1/out/a.txt")).unwrap();
    assert_eq!(saved, b"a\0\xff");
    assert!(app.path("saved/launch-1/empty.txt").exists());

    app.cli("reread 1").exits(0);
    assert_eq!(app.json("files 1")["files"], files);
    has(&app.json("show 1")["notes"], "Not all that `keep` names");
}

#[test]
fn kept_files_need_the_full_token_stay_out_of_archives_and_go_with_their_logs() {
    let app = App::new();
    let body = "echo hunter2 >notes; echo time=1; exit $1";
    let keys = "keep = 'notes'\nargs = ['{status}']\nparams.status = 0";
    app.program("writer", body, keys);
    app.run(&study("writer", "", 1), 0);
    app.run(&study("writer", "status = 3", 1), 1);
    let archive = app.cli("export --all").exits(0).out;
    assert!(!archive.contains("kept_files") && !archive.contains("hunter2"));

    let server = app.serve();
    assert_eq!(server.get("/files/2"), "hunter2\n");
    let bearer = format!("Bearer {}", server.read_token);
    let read_only = [("authorization", bearer.as_str())];
    assert_eq!(server.send("GET /files/1", &read_only, "").0, 403);
    let (_, list) = server.send("GET /experiments/1/files", &read_only, "");
    has(list, "notes");

    let status = |id: u32| server.send(&format!("GET /files/{id}"), &[], "").0;
    app.cli("delete 2").exits(0);
    assert_eq!([status(1), status(2)], [200, 404]);
    let dry_run = app.cli("prune --older-than 0s --dry-run").exits(0);
    has(dry_run.out, "kept files");
    app.cli("prune --older-than 0s").exits(0);
    assert_eq!(status(1), 404);
}

#[test]
fn wrapped_launches_have_their_own_history_and_are_no_baseline_for_plain_ones() {
    let app = App::new();
    app.settings("[wrappers.polite]\npath = 'nice'");
    app.run(&wrapped(study("clock", "", 4), "polite"), 0);
    let gate = "[compare]\nagainst.experiment = 1\nfail_if_slower = '50%'";
    let ran = app.on("run --json", study("clock", "", 4) + gate);
    assert_eq!(ran.json()["gate"], "undecided");
    has(&ran.json()["answer"], "wrapper `polite`");
    let labels = column(&app.json("series --metric time")["series"], "/label");
    assert_eq!(labels.as_array().unwrap().len(), 2);
    has(labels, "wrapper=polite");
}

#[test]
fn a_wrapper_is_frozen_with_its_plan() {
    let app = App::new();
    app.script("first", r#"echo first >>"$HERE/wrapped"; exec "$@""#);
    let without = app.read("data/ranksweep.toml");
    app.settings("[wrappers.tool]\npath = '$HERE/first'");
    let server = app.serve();
    let id = server.submit(&wrapped(study("waiter", "", 2), "tool"));
    app.wait_for_starts(1);
    app.write("data/ranksweep.toml", without);
    app.write("go", "");
    server.ends(id, "passed");
    assert_eq!(app.read("wrapped"), "first\nfirst\n");
    has(app.cli("rerun 1").err, "no longer have the wrapper `tool`");
}

#[test]
fn faulty_wrappers_and_names_are_refused() {
    let app = App::new();
    app.settings("[wrappers.gone]\npath = '$HERE/gone'");
    let source = study("clock", "", 1);
    let check = |source: String| app.on("check", source);
    check(wrapped(source.clone(), "gome")).refuses("did you mean `gone`");
    check(format!("{source}[wrappers.own]\npath = 'nice'")).refuses("wrappers");
    let report = app.run(&wrapped(source.clone(), "gone"), 1);
    has(&report["points"][0]["error"], "its wrapper");

    let sound = app.read("data/ranksweep.toml");
    for (keys, message) in [
        ("keep = '../x'", "within the launch's folder"),
        ("keep = '/etc/hostname'", "within the launch's folder"),
        ("keep = 'out/'", "not a folder"),
        ("keep = '[a'", "no valid wildcard"),
        ("args = ['{size}']", "its only placeholder is {rank}"),
    ] {
        app.write("data/ranksweep.toml", format!("{sound}{keys}"));
        check(source.clone()).refuses(message);
    }
}
