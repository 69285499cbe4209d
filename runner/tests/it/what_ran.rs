//! What the report says ran, ran, and it shows no secret of the operator's.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "s3cret-l1cence";

fn differences(app: &App, baseline: u32, candidate: u32) -> Value {
    let comparison = app.json(&format!("compare {baseline} {candidate}"));
    comparison["contrast"]["differences"].clone()
}

#[test]
fn a_program_of_another_mpi_fails_also_behind_a_wrapper() {
    let app = App::new();
    app.settings("[launchers.openmpi]\nmpirun = 'mpirun.openmpi'\n[launchers.mpich]\nmpirun = 'mpirun.mpich'");
    for library in ["openmpi", "mpich"] {
        app.world_program(library);
        let hiding_the_status = format!("\"$HERE/world-{library}\"; echo time=2");
        app.program(&format!("wrapped-{library}"), &hiding_the_status, "");
    }
    let on = |program: &str, launcher: &str| {
        study(program, "", 1).replace("ranks = 1", "ranks = 2")
            + &format!("launcher = '{launcher}'")
    };
    for (library, other) in [("openmpi", "mpich"), ("mpich", "openmpi")] {
        let report = app.run(&on(&format!("world-{library}"), library), 0);
        assert_eq!(report["points"][0]["metrics"]["world"]["median"], 2.0);
        for kind in ["world", "wrapped"] {
            let report = app.run(&on(&format!("{kind}-{library}"), other), 1);
            has(&report["points"][0]["error"], "built for another MPI");
        }
    }
    assert_eq!(app.json("reread 6")["state"], "failed");
}

#[test]
fn inherited_tuning_variables_are_recorded_and_shown_as_differences() {
    let app = App::new();
    app.run(&study("clock", "", 1), 0);
    let tuning = [
        ("OMPI_MCA_btl", "self,tcp"),
        ("OMP_NUM_THREADS", "7"),
        ("UCX_TLS", "tcp"),
    ];
    let mut run = app.command("run study.toml");
    run.envs(tuning)
        .env("UCX_AUTH_KEY", SECRET)
        .env("OTHER", SECRET);
    Ran::from(run.output().unwrap()).exits(0);

    let differences = differences(&app, 1, 2);
    assert_eq!(column(&differences, "/name"), json!(["inherited_env"]));
    // The machine may set tuning variables of its own, which then stand between these.
    for (name, value) in tuning {
        has(&differences[0]["candidate"], &format!("{name}={value}"));
    }
    has(app.cli("compare 1 2").out, "What differed");
    assert!(!app.cli("export --all").exits(0).out.contains(SECRET));
}

#[test]
fn open_mpis_own_files_are_recorded_and_an_overridden_variable_is_marked() {
    let app = App::new();
    app.write("study.toml", study("clock", "", 1));
    let run_with = |file: &str| {
        app.write(".openmpi/mca-params.conf", file);
        let mut run = app.command("run study.toml --json");
        run.env("HOME", app.path("")).env("OMPI_MCA_pml", "ucx");
        Ran::from(run.output().unwrap()).exits(0).json()
    };
    let report = run_with("# btl_vader_eager_limit = 1024\n");
    has(
        &report["provenances"][0]["inherited_env"],
        "OMPI_MCA_pml=ucx (overridden by `mca`)",
    );
    run_with("btl_vader_eager_limit = 8192\n");

    let differences = differences(&app, 1, 2);
    assert_eq!(column(&differences, "/name"), json!(["mca_files"]));
    has(&differences[0]["candidate"], "btl_vader_eager_limit=8192");
    assert!(!differences.to_string().contains("1024"));
}

#[test]
fn a_key_that_a_launch_prints_is_not_stored() {
    let app = App::new();
    app.settings(&format!(
        "[launchers.local]\nenv.LM_KEY = '{SECRET}'\nprobe = ['printenv', 'LM_KEY']"
    ));
    let keys = "expect = 'using'\nexpect_file = 'out'\nverify = ['sh', '-c', 'cat out; false']";
    app.program(
        "chatty",
        r#"echo "using $LM_KEY" | tee out; echo time=1"#,
        keys,
    );
    let report = app.run(&study("chatty", "", 1), 1);
    has(&report["points"][0]["error"], "using <hidden>");
    has(app.cli("logs 1").out, "using <hidden>");
    assert!(!app.cli("export --all").exits(0).out.contains(SECRET));
}

#[test]
fn arguments_and_patterns_differ_only_where_both_sides_recorded_them() {
    let app = App::new();
    app.run(&study("clock", "", 1), 0);
    let settings = app.read("data/ranksweep.toml");
    let edited = settings
        .replace("['{cost}']", "['{cost}', '-v']")
        .replace("time=(", "time= *(");
    app.write("data/ranksweep.toml", edited);
    app.run(&study("clock", "", 1), 0);
    let names = column(&differences(&app, 1, 2), "/name");
    assert_eq!(names, json!(["program_args", "program_patterns"]));

    let as_format_2 = "UPDATE provenances
        SET entries = json_remove(entries, '$.program_args', '$.program_patterns', '$.inherited_env')
        WHERE id = 1 RETURNING 'done'";
    app.sql("data/ranksweep.db", as_format_2);
    assert_eq!(differences(&app, 1, 2), json!([]));
}

#[test]
fn a_launchers_variables_reach_the_ranks_and_no_reader() {
    let app = App::new();
    app.settings(&format!(
        "[allow]\nenv = ['KNOB']\n[launchers.local]\nenv = {{ LM_KEY = '{SECRET}', UCX_TLS = 'sm' }}"
    ));
    app.program("licensed", r#"echo "time=${#LM_KEY}""#, "");
    let source = study("licensed", "", 1) + "env.KNOB = '3'";
    let report = app.run(&source, 0);
    assert_eq!(
        report["points"][0]["metrics"]["time"]["median"],
        SECRET.len() as f64
    );
    assert_eq!(
        report["provenances"][0]["env"],
        "KNOB=3 LM_KEY=<hidden> UCX_TLS=sm"
    );
    let stored = "SELECT (SELECT group_concat(entries) FROM provenances) || group_concat(command) FROM results";
    assert!(!app.sql("data/ranksweep.db", stored).contains(SECRET));

    // This makes the experiment what format 2 stored, with an alert that blames the key.
    for statement in [
        "UPDATE provenances SET entries = replace(entries, '<hidden>', 's3cret-l1cence') RETURNING 'done'",
        "UPDATE results SET command = replace(command, '\"$LM_KEY\"', 's3cret-l1cence') RETURNING 'done'",
        r#"INSERT INTO alerts (kind, state, machine, track, experiment, at, causes)
            SELECT 'change', 'confirmed', machine, track, 1, 0,
                '[{"name": "env", "baseline": null, "candidate": "LM_KEY=s3cret-l1cence"}]'
            FROM series LIMIT 1 RETURNING 'done'"#,
    ] {
        app.sql("data/ranksweep.db", statement);
    }
    app.run(&source, 0);
    assert_eq!(differences(&app, 1, 2), json!([]));

    let server = app.serve();
    assert_eq!(
        server.get("/launches/1")["command"],
        server.get("/launches/2")["command"]
    );
    has(
        &server.get("/launches/1")["command"],
        r#"KNOB=3 LM_KEY=\"$LM_KEY\" UCX_TLS=sm"#,
    );
    assert_eq!(
        column(&server.get("/series/1")["observations"], "/marks"),
        json!([[], []])
    );
    assert_eq!(
        server.get("/alerts/1")["causes"][0]["candidate"],
        "LM_KEY=<hidden>"
    );
    for path in [
        "/experiments/1/report",
        "/launches/1",
        "/series/1",
        "/alerts",
    ] {
        assert!(!server.get(path).to_string().contains(SECRET), "{path}");
    }
    assert!(!app.cli("export --all").exits(0).out.contains(SECRET));
    assert_eq!(
        app.sql("data/ranksweep.db", stored).matches(SECRET).count(),
        2
    );
}
