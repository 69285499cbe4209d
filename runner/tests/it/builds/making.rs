//! What is built, how often, and what is recorded of it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::json;

use super::{at, times};
use crate::support::*;

const PROGRAM: &str = r#"#include <mpi.h>
#include <stdio.h>
int main(int count, char **words) {
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("time=%d\n", COST);
    return MPI_Finalize();
}
"#;

#[test]
fn a_file_beside_the_code_builds_an_mpi_program_outside_the_working_tree() {
    let app = App::new();
    app.settings("[launchers.local]\nenv.FROM_LAUNCHER = '7'");
    let repo = Repo::new(&app, "repo");
    app.write("repo/solver.c", PROGRAM);
    app.write(
        "repo/Makefile",
        "solver:\n\tmpicc $(CFLAGS) -DCOST=$(FROM_LAUNCHER) -o solver solver.c\n",
    );
    let definition =
        Repo::solver_from("..", "").replace("'./build', '{cflags}'", "'make', 'CFLAGS={cflags}'");
    let definition = definition.replace("'{extra}'", "'EXTRA={extra}'");
    let commit = repo.commit("bench/study.toml", &(study("solver", "", 1) + &definition));
    repo.git("remote add origin https://ann:hunter2secret@example.org/lab/solver.git");

    // A git hook has these set.
    let mut command = app.command("run --json repo/bench/study.toml");
    command
        .env("GIT_DIR", "elsewhere")
        .env("GIT_INDEX_FILE", "elsewhere");
    let report = Ran::from(command.output().unwrap()).exits(0).json();
    assert_eq!(times(&report), json!([7.0]));
    assert_eq!(report["labels"]["commit"], commit);
    let provenance = &report["provenances"][0];
    assert_eq!(provenance["commit_subject"], "Change bench/study.toml");
    assert_eq!(provenance["build_commands"], "make CFLAGS=-O2 EXTRA=-g");
    assert_eq!(provenance["repository"], "https://example.org/lab/solver");
    has(&provenance["compiler"], "mpicc: ");
    has(&provenance["build_log"], "mpicc -O2 -DCOST=7");
    has(&provenance["build_time"], "s");
    assert_eq!(repo.git("status --porcelain --ignored"), "");
}

#[test]
fn a_build_is_made_once_for_its_commit_its_flags_and_its_compilers() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    app.script("tools/cc", "echo cc 1");
    let path = std::env::var("PATH").unwrap();
    app.settings(&format!(
        "[launchers.local]\nenv.PATH = '$HERE/tools:{path}'"
    ));
    app.run(
        &study("solver", "cflags = ['-O2', '-O3']\nsize = [1, 2]", 1),
        0,
    );
    assert_eq!(repo.builds(), 2);
    app.run(&at("main"), 0);
    assert_eq!(repo.builds(), 2);

    app.script("tools/cc", "echo cc 2, an upgrade");
    let report = app.run(&at("main"), 0);
    assert_eq!(repo.builds(), 3);
    // Scratch space is purged file by file.
    std::fs::remove_file(report["provenances"][0]["binary"].as_str().unwrap()).unwrap();
    app.run(&at("main"), 0);
    assert_eq!(repo.builds(), 4);
}

#[test]
fn submodules_are_at_the_commits_that_the_revision_names() {
    let app = App::new();
    let inner = Repo::new(&app, "inner");
    inner.commit_cost(4);
    let library = Repo::new(&app, "library");
    library.git("submodule --quiet add ../inner");
    library.commit("README", "");
    let repo = Repo::with_solver(&app, "");
    repo.git("submodule --quiet add ../library");
    repo.commit("hook", "cp library/inner/cost .");
    inner.commit_cost(5);
    assert_eq!(times(&app.run(&at("main"), 0)), json!([4.0]));

    // The working tree's own copies serve where their origin has gone.
    repo.git("submodule --quiet update --init --recursive");
    repo.commit("README", "");
    for folder in ["inner", "library"] {
        std::fs::remove_dir_all(app.path(folder)).unwrap();
    }
    assert_eq!(times(&app.run(&at("main"), 0)), json!([4.0]));
}

#[test]
fn a_checkout_is_whole_or_fails() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    repo.commit_cost(2);
    repo.commit_cost(3);
    repo.git("config uploadpack.allowFilter true");
    let origin = app.path("repo").display().to_string();
    repo.git(&format!(
        "clone --quiet --filter=blob:none file://{origin} ../partial"
    ));
    let report = app.run(&(at("main~1") + &Repo::solver_from("partial", "")), 0);
    assert_eq!(times(&report), json!([2.0]));

    let blob = repo.git("rev-parse main~2:cost");
    let (folder, file) = blob.split_at(2);
    std::fs::remove_file(app.path(&format!("repo/.git/objects/{folder}/{file}"))).unwrap();
    let report = app.run(&at("main~2"), 1);
    has(&report["points"][0]["error"], "cost");
    assert_eq!(repo.builds(), 1);
}

/// Serves a folder to those who log in as `ann:hunter2secret`, and gives its port.
fn serve_files(folder: PathBuf) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|line| line.split([' ', '?']).nth(1));
            let file = std::fs::read(folder.join(&path.unwrap_or("/")[1..]));
            let has_login = head
                .iter()
                .any(|line| line.ends_with("YW5uOmh1bnRlcjJzZWNyZXQ="));
            let (status, body) = match file {
                _ if !has_login => (
                    "401 No\r\nWWW-Authenticate: Basic realm=\"git\"",
                    Vec::new(),
                ),
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 No", Vec::new()),
            };
            let length = body.len();
            _ = write!(
                stream,
                "HTTP/1.0 {status}\r\nContent-Length: {length}\r\n\r\n"
            );
            _ = stream.write_all(&body);
        }
    });
    port
}

#[test]
fn a_url_is_fetched_at_each_submission_and_its_credentials_show_nowhere() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    let port = serve_files(app.path("repo"));
    let run_from = |login: &str| {
        let url = format!("http://{login}@127.0.0.1:{port}/.git");
        app.write("study.toml", at("main") + &Repo::solver_from(&url, ""));
        let mut command = app.command("run --json study.toml");
        Ran::from(command.env("no_proxy", "127.0.0.1").output().unwrap())
    };
    for cost in [1, 2] {
        repo.commit_cost(cost);
        repo.git("update-server-info");
        let report = run_from("ann:hunter2secret").exits(0).json();
        assert_eq!(times(&report), json!([f64::from(cost)]));
    }
    let refusal = run_from("ann:hunter2wrong").exits(2);
    let refusal = refusal.out + &refusal.err;
    has(&refusal, "cannot be fetched");
    let archive = app.cli("export --all").exits(0).out;
    has(&archive, "commit_subject");
    assert!(!(refusal + &archive).contains("hunter2"));
    let mut search = app.process("grep");
    search.args(["-r", "hunter2", "data/spool", "data/repositories"]);
    Ran::from(search.output().unwrap()).exits(1);
}
