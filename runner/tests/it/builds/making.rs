//! What is built, how often, and what is recorded of it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ranksweep::base::limits::KEPT_REPOSITORIES;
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
fn an_upgrade_behind_a_wrapper_or_of_a_library_gives_a_new_build() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    app.script(
        "repo/build",
        r#"echo >>"$HERE/builds"; cc -o solver main.c "$HERE/lib/libcost.so""#,
    );
    let main = "#include <stdio.h>\nint cost(void);\n\
                int main(void) { printf(\"time=%d\\n\", cost()); }";
    repo.commit("main.c", main);
    let install_cost = |cost: u32| {
        app.write("lib/cost.c", format!("int cost(void) {{ return {cost}; }}"));
        let mut cc = app.process("cc");
        cc.args(["-shared", "-o", "lib/libcost.so", "lib/cost.c"]);
        Ran::from(cc.output().unwrap()).exits(0);
    };
    install_cost(1);
    app.script(
        "tools/mpicc",
        "echo $HERE/mpi/cc -I$HERE/mpi -L$HERE/mpi -lmpi",
    );
    app.script("mpi/cc", "");
    let path = std::env::var("PATH").unwrap();
    app.settings(&format!(
        "[launchers.local]\nmpirun = 'mpirun.mpich'\nenv.PATH = '$HERE/tools:{path}'"
    ));
    let builds_after_a_run = || {
        app.run(&at("main"), 0);
        repo.builds()
    };
    assert_eq!([builds_after_a_run(), builds_after_a_run()], [1, 1]);
    for (builds, file) in (2..).zip(["mpi/libmpi.a", "mpi/mpi.h", "mpi/cc"]) {
        app.script(file, "an upgrade");
        assert_eq!(builds_after_a_run(), builds, "{file}");
    }
    for builds in [5, 6] {
        install_cost(builds as u32);
        assert_eq!([builds_after_a_run(), builds_after_a_run()], [builds; 2]);
    }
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

#[test]
fn copies_of_repositories_keep_their_bound_but_none_that_is_in_use_goes() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    let copy = |name: &str, hours_unused: u64| {
        let path = app.path(&format!("data/repositories/{name}"));
        std::fs::create_dir_all(&path).unwrap();
        let used_at = SystemTime::now() - Duration::from_secs(3600 * hours_unused);
        let folder = std::fs::File::open(&path).unwrap();
        folder.set_modified(used_at).unwrap();
        path
    };
    let url = format!("file://{}", app.path("repo").display());
    let fetch = || {
        app.on("check", at("main") + &Repo::solver_from(&url, ""))
            .exits(0)
    };
    let numbers = 0..KEPT_REPOSITORIES as u64;
    let idle = Vec::from_iter(numbers.clone().map(|n| copy(&format!("{n}.git"), 48 + n)));
    let cut_short = copy("short.part", 30);
    fetch();
    let is_gone = |path: &&PathBuf| !path.exists();
    let gone = Vec::from_iter(idle.iter().chain([&cut_short]).filter(is_gone));
    assert_eq!(gone, [idle.last().unwrap(), &cut_short]);

    let in_use = Vec::from_iter(numbers.map(|n| copy(&format!("new{n}.git"), 1)));
    fetch();
    assert_eq!(in_use.iter().filter(is_gone).count(), 0);
    assert_eq!(idle.iter().filter(is_gone).count(), idle.len());
}
