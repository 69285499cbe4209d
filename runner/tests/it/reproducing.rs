//! "Reproduce it": the command that a launch's page shows is run, as a person would paste it.

use crate::modules::{run_at_home, set_up_lmod};
use crate::support::*;

/// Registers `reader`, which needs all that a launch's folder and launcher can give it. It fails
/// for `n = 2`, and its `verify` rejects `n = 3`.
pub fn register_reader(app: &App) {
    app.write("mesh/cells.txt", "it's $HOME");
    app.write("deck.in", "size={n}");
    let body = r#"echo "$(cat mesh/cells.txt) $(cat deck.in) $(cat 'a note') $LICENCE_SERVER|"
        [ "$1" != 2 ] || { echo diverged; exit 7; }
        echo time=$1"#;
    app.script(
        "judge",
        "! grep -q time=3 ranksweep.log || { echo too slow; exit 9; }",
    );
    let keys = "args = ['{n}']\nparams.n = 1\ninputs = ['$HERE/mesh']\n\
        templates = ['$HERE/deck.in']\nfiles.'a note' = '`n` is {n}'\nverify = ['$HERE/judge']";
    app.program("reader", body, keys);
}

/// Runs what the page shows for each launch of an experiment, in the order of the points' `n`.
pub fn reproduce_all(app: &App, experiment: i64) -> Vec<Ran> {
    let server = app.serve();
    let report = server.get(&format!("/experiments/{experiment}/report"));
    let mut points = report["points"].as_array().unwrap().clone();
    points.sort_by_key(|point| point["params"]["n"].as_i64());
    let reproduce = |point: &serde_json::Value| {
        let key = point["key"].as_str().unwrap();
        let page = server.get(&format!("/experiments/{experiment}/launches?point={key}"));
        let launch = server.get(&format!("/launches/{}", page["launches"][0]["id"]));
        let mut shell = app.process("sh");
        shell.args(["-c", launch["reproduce"].as_str().unwrap()]);
        shell.current_dir("/").env_remove("RANKSWEEP_DATA");
        shell.env("HOME", app.path("")).env("STALE", "set");
        Ran::from(shell.output().unwrap())
    };
    points.iter().map(reproduce).collect()
}

#[test]
fn passed_and_failed_launches_are_repeated_with_their_files_and_variables() {
    let app = App::new();
    register_reader(&app);
    app.settings("[launchers.licensed]\nenv.LICENCE_SERVER = 'a b'\nargs = ['-x', 'PIN=1234']");
    let source = study("reader", "n = [1, 2, 3]", 1) + "launcher = 'licensed'";
    app.run(&source, 1);
    app.write("deck.in", "edited since");

    let [passed, failed, rejected] = reproduce_all(&app, 1).try_into().ok().unwrap();
    has(
        passed.exits(0).out,
        "it's $HOME size=1 `n` is 1 a b|\ntime=1",
    );
    has(failed.exits(7).out, "size=2 `n` is 2 a b|\ndiverged");
    has(rejected.exits(9).out, "too slow");
    has(app.cli("reproduce 1 --script").exits(0).out, "PIN=1234");

    let server = app.serve();
    let (status, refusal) = server.send("GET /launches/1/script", &[], "");
    assert_eq!(status, 403, "{refusal}");
    app.cli("delete 1").exits(0);
    assert_eq!(app.entries_in("data/spool"), 0);
}

#[test]
fn a_launch_is_repeated_under_its_mpi_and_with_its_modules() {
    let app = App::new();
    app.world_program("mpich");
    set_up_lmod(&app, "");
    app.settings("[launchers.mpich]\nmpirun = 'mpirun.mpich'\nmodules = ['plum']");
    let launcher = "launcher = 'mpich'";
    run_at_home(&app, &(study("taster", "", 1) + launcher)).exits(0);
    let world =
        format!("[sweep]\nkernel = 'world-mpich'\nranks = 2\n[run]\nlaunches = 1\n{launcher}");
    run_at_home(&app, &world).exits(0);

    reproduce_all(&app, 1).remove(0).exits(0);
    assert_eq!(app.read("tasted"), "ripe plum, unset, sweet\n".repeat(2));
    has(reproduce_all(&app, 2).remove(0).exits(0).out, "world=2");
}

#[test]
fn an_imported_launch_is_not_repeated() {
    let app = App::new();
    app.run(&study("clock", "", 1), 0);
    app.cli("export 1 -o all.jsonl").exits(0);
    let other = App::new();
    other.write("all.jsonl", app.read("all.jsonl"));
    other.cli("import all.jsonl").exits(0);
    other.cli("reproduce 1").refuses("was imported");
    assert!(other.serve().get("/launches/1")["reproduce"].is_null());
}
