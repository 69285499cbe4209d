//! Each key of an experiment and of the settings takes effect, is refused, or is warned about.

use std::fs;

use serde_json::{Value, json};

use crate::support::{App, column, has, study};

/// Counts the additions on the root, which tells the algorithm of a reduction.
const COUNTER: &str = r#"
#include <mpi.h>
#include <stdio.h>
static int additions;
static void add(void *in, void *out, int *length, MPI_Datatype *type) { additions++; }
int main(int argc, char **argv) {
    int rank, one = 1, sum = 0;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(add, 1, &op);
    MPI_Reduce(&one, &sum, 1, MPI_INT, op, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("additions=%d\n", additions);
    return MPI_Finalize();
}
"#;

const COUNTER_SWEEP: &str = "[sweep]\nkernel = 'counter'\nranks = 4\n[run]\nlaunches = 1\n";

fn app_with_counter() -> App {
    let app = App::new();
    app.write("counter.c", COUNTER);
    let mut compiler = app.process("mpicc");
    let status = compiler.args(["counter.c", "-o", "counter"]).status();
    assert!(status.unwrap().success());
    app.settings(
        r"[programs.counter]
        path = '$HERE/counter'
        metrics.additions = { pattern = 'additions=(\d+)', better = 'lower' }",
    );
    app
}

#[test]
fn a_chosen_collective_algorithm_is_the_one_that_runs() {
    let app = app_with_counter();
    app.settings("[launchers.chain]\nmca.coll_tuned_reduce_algorithm = 'pipeline'");
    let variants = "[variants]\n\
        linear.mca.coll_tuned_reduce_algorithm = 1\n\
        pipeline.mca.coll_tuned_reduce_algorithm = 3\n\
        by_launcher.launcher = 'chain'\n\
        default.mca.coll_tuned_reduce_algorithm = 0\n";
    let report = app.run(&[COUNTER_SWEEP, variants].concat(), 0);
    let points = &report["points"];
    let additions = column(points, "/metrics/additions/median");
    assert_eq!(additions, json!([3.0, 1.0, 1.0, 2.0]));
    // The switch is in the points' set-up, which keeps their series apart from those without it.
    let switches = column(points, "/setup/mca/coll_tuned_use_dynamic_rules");
    assert_eq!(switches, json!(["1", "1", "1", null]));
    let provenance = points[2]["provenance"].as_u64().unwrap() as usize;
    let recorded = &report["provenances"][provenance]["mca"];
    has(recorded, "coll_tuned_use_dynamic_rules=1");
    assert_eq!(report["notes"], json!([]));
}

#[test]
fn results_with_an_ignored_algorithm_are_marked_and_keep_a_series_of_their_own() {
    let source = [COUNTER_SWEEP, "mca.coll_tuned_reduce_algorithm = 1"].concat();
    let earlier = app_with_counter();
    earlier.run(&source, 0);
    let archive = earlier.cli("export --all").exits(0).out;
    let without_switch = archive
        .replace(r#","coll_tuned_use_dynamic_rules":"1""#, "")
        .replace(" coll_tuned_use_dynamic_rules=1", "");

    let app = app_with_counter();
    app.write("earlier.jsonl", without_switch);
    app.cli("import earlier.jsonl").exits(0);
    let note = "`mca.coll_tuned_reduce_algorithm` had no effect";
    has(&app.json("show 1")["notes"], note);
    app.run(&source, 0);
    let series = app.serve().get("/series");
    assert_eq!(series["series"].as_array().unwrap().len(), 2, "{series}");
}

#[test]
fn an_algorithm_that_open_mpi_does_not_have_fails_its_point() {
    let source = [COUNTER_SWEEP, "mca.coll_tuned_reduce_algorithm = 99"].concat();
    let report = app_with_counter().run(&source, 1);
    has(&report["points"][0]["error"], "coll_tuned_reduce_algorithm");
}

#[test]
fn a_variable_of_the_launcher_wins_over_the_defaults_for_one_host() {
    let app = App::new();
    app.program(
        "teller",
        r#"echo "$OMPI_MCA_osc" >"$HERE/osc"; echo time=1"#,
        "",
    );
    app.settings("[launchers.local]\nenv.OMPI_MCA_osc = 'sm'");
    app.run(&study("teller", "", 1), 0);
    assert_eq!(app.read("osc"), "sm\n");
}

#[test]
fn keys_without_effect_are_noted() {
    let app = App::new();
    app.program("deaf", "echo time=1", "params.n = 1\nexpect_file = 'out'");
    app.settings("[launchers.bound]\nargs = ['--bind-to', 'none']");
    app.settings("[launchers.mapped]\nargs = ['--map-by', 'node']");
    app.settings("[launchers.hydra]\nmpirun = 'mpirun.mpich'\nmca.btl = 'self'");
    let server = app.serve();
    let notes = |source: &str| server.ask("POST /check", source)["notes"].clone();
    let clock = |sweep_keys: &str, rest: &str| study("clock", sweep_keys, 6) + rest;
    assert_eq!(notes(&clock("cost = [1, 2]", "")), json!([]));

    let compare = "[compare]\nbaseline.cost = 1\n";
    let other_sweep = "[[sweep]]\nkernel = 'waiter'\nranks = 1\n";
    for (source, expected) in [
        (
            clock("variants = ['a']", "[variants]\na = {}\nb = {}"),
            "[variants.b] has no",
        ),
        (
            clock("exclude = ['cost > 9']", ""),
            "`cost > 9` under `exclude` has no",
        ),
        (clock("each = 'node'", ""), "`each` has no"),
        (
            clock("", "bind = 'core'\n[variants]\na.bind = 'none'"),
            "`bind` under [run] has no",
        ),
        (
            clock("", "bind = 'core'\nlauncher = 'bound'"),
            "`bind` has no",
        ),
        (
            clock("threads = 1", "launcher = 'mapped'"),
            "`threads` has no",
        ),
        (clock("", "build = 'x'"), "`build` has no"),
        (
            clock("", "launcher = 'hydra'"),
            "launcher hydra, `mca` has no",
        ),
        (
            clock("", "env.MPIR_CVAR_NOLOCAL = 1"),
            "Open MPI does not read it",
        ),
        (clock("", "env.UCX_TLS = 'sm'"), "do not go through UCX"),
        (
            clock("", "env.RANKSWEEP_SIMD = 'scalar'"),
            "only the worker's kernels",
        ),
        (
            clock("", "mca.btl_tcp_links = 2"),
            "talk through shared memory",
        ),
        (clock("", "mca.mtl = 'psm2'"), "`pml` is `ob1`"),
        (
            clock(
                "",
                "mca = { btl = 'self,tcp', btl_vader_eager_limit = 4096 }",
            ),
            "`btl` leaves `vader` out",
        ),
        (
            clock("", "mca.coll_tuned_reduce_algorithm_segmentsize = 64"),
            "chooses no algorithm",
        ),
        (
            clock(
                "",
                "mca = { coll_tuned_bcast_algorithm = 1, coll_tuned_use_dynamic_rules = 0 }",
            ),
            "`coll_tuned_use_dynamic_rules` is off",
        ),
        (
            clock(
                "cost = [1, 2]",
                &format!("{compare}on_inconclusive = 'fail'"),
            ),
            "there is no gate",
        ),
        (
            clock("cost = [1, 2]", &format!("{compare}{other_sweep}")).replacen(
                "[sweep]",
                "[[sweep]]",
                1,
            ),
            "leaves 1 point with nothing to be compared with",
        ),
        (
            clock("", "").replace("= 6", "= { min = 6, max = 6, precision = '1%' }"),
            "`precision` has no",
        ),
    ] {
        let notes = notes(&source);
        assert_eq!(notes.as_array().unwrap().len(), 1, "{source}\n{notes}");
        has(notes, expected);
    }

    let scheduled = study("deaf", "n = 2", 1) + "[schedule]\ncron = '0 2 * * *'\nzone = 'UTC'";
    let report = server.ends(server.submit(&scheduled), "passed");
    has(&report["notes"], "`schedule` has no effect");
    let findings: Value = app.cli("doctor --json").json();
    for warning in ["parameter `n` has no effect", "`expect_file` has no effect"] {
        has(&report["notes"], warning);
        has(&findings, warning);
    }
}

#[test]
fn variants_that_would_all_run_the_same_are_refused() {
    let app = App::new();
    app.settings("[launchers.fixed]\nargs = ['--bind-to', 'none', '-x', 'OMP_PLACES=cores']");
    for (variants, key) in [
        ("a.build = 'old'\nb.build = 'new'", "build"),
        ("a.bind = 'core'\nb.bind = 'none'", "bind"),
        ("a.env.OMP_PLACES = 'threads'\nb = {}", "env.OMP_PLACES"),
    ] {
        let source = study("clock", "", 1) + "launcher = 'fixed'\n[variants]\n" + variants;
        let message = format!("the variants differ in `{key}`, which has no effect");
        app.on("check", source).refuses(&message);
    }
}

#[test]
fn quoted_bounds_hold() {
    let app = App::new();
    let keys = "args = ['{rate}']\nparams.rate = { default = '1.5', min = '0.5', max = '2000' }";
    app.program("rated", "echo time=1", keys);
    let check = |rate| app.on("check", study("rated", &format!("rate = {rate}"), 1));
    check("99999").refuses("must be at most 2000");
    check("'abc'").refuses("must be a finite number");
    check("2").exits(0);
}

#[test]
fn only_plain_braces_are_filled_in() {
    let app = App::new();
    app.write("deck", "{n} ${n} {!n} {{n}} {other}\n");
    let keys = "params.n = 4\nargs = ['{n}', '${n}', '{!m}']\ntemplates = ['$HERE/deck']";
    let body = r#"{ cat deck; echo "$@"; } >"$HERE/given"; echo time=1"#;
    app.program("reader", body, keys);
    let report = app.run(&study("reader", "", 1), 0);
    assert_eq!(app.read("given"), "4 ${n} {n} {4} {other}\n4 ${n} {m}\n");
    assert_eq!(report["notes"], json!([]));
}

#[test]
fn a_submission_waits_for_the_settings_to_be_saved_but_not_for_deleted_ones() {
    let app = App::new();
    let server = app.serve();
    let settings = app.read("data/ranksweep.toml");
    let path = app.path("data/ranksweep.toml");
    let check = || server.send("POST /check", &[], &study("clock", "", 1));

    fs::write(&path, "").unwrap();
    std::thread::scope(|scope| {
        let submission = scope.spawn(check);
        // A request that needs no settings is answered meanwhile.
        server.get("/experiments");
        fs::write(&path, settings).unwrap();
        assert_eq!(submission.join().unwrap().0, 200);
    });

    fs::remove_file(&path).unwrap();
    has(check().1, "there is no kernel `clock`");
}
