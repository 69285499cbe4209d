//! What launches get on a Slurm that is set up as sites do it.

use serde_json::json;

use super::cluster::{Cluster, on_slurm, placed};
use crate::support::*;

/// Each rank notes its node in `nodes`, and the first notes what Slurm gave the step in `step`.
const WITNESS: &str = r#"echo "$SLURMD_NODENAME" >>"$HERE/nodes"
if [ "$SLURM_PROCID" = 0 ]; then
    scontrol --all show step "$SLURM_JOB_ID.$SLURM_STEP_ID" >"$HERE/step"
    echo time=1
fi"#;

fn witnessed() -> Cluster {
    let cluster = Cluster::start();
    cluster.app.program("witness", WITNESS, "");
    cluster
}

fn step_of(cluster: &Cluster, keys: &str, launcher: &str) -> String {
    cluster.app.run(&placed("witness", keys, launcher), 0);
    cluster.app.read("step")
}

#[test]
fn each_rank_gets_whole_cores_unless_the_operator_asks_for_threads() {
    let cluster = witnessed();
    // A core is two of Slurm's CPUs.
    has(step_of(&cluster, "ranks = 2", "batch"), "TRES=cpu=4,");
    let threaded = step_of(&cluster, "ranks = 2\nthreads = 2", "batch");
    has(threaded, "TRES=cpu=8,");
    let too_many = "nodes = 1\nranks_per_node = 5";
    let check = cluster
        .app
        .on("check", placed("witness", too_many, "batch"));
    check.refuses("a host of 4 cores");

    cluster.launcher("threads", "sbatch_args = ['--threads-per-core=2']");
    has(step_of(&cluster, too_many, "threads"), "Tasks=5");
    cluster.launcher("hinted", "sbatch_args = ['--hint=nomultithread']");
    has(step_of(&cluster, "ranks = 2", "hinted"), "TRES=cpu=4,");
}

#[test]
fn a_launch_gets_the_memory_that_check_counts_on() {
    let cluster = witnessed();
    cluster.launcher("shared", "exclusive = false");
    cluster.launcher("chosen", "sbatch_args = ['--mem', '3G']");
    cluster.launcher("narrow", "partition = 'narrow'");
    cluster.launcher("by_core", "partition = 'secret'");
    cluster.shell("scontrol update PartitionName=secret MaxMemPerCPU=1250");
    for (launcher, memory) in [
        ("batch", "mem=16000M"),
        ("shared", "mem=12000M"),
        ("chosen", "mem=3G"),
        ("narrow", "mem=6000M"),
        ("by_core", "mem=5000M"),
    ] {
        has(step_of(&cluster, "ranks = 3", launcher), memory);
    }
    let eight_gigabytes = "ranks = 1\nnx = 20000\nny = 20000";
    let check = |launcher| {
        let source = placed("poisson2d", eight_gigabytes, launcher);
        cluster.app.on("check", source)
    };
    check("batch").exits(0);
    check("chosen").refuses("of memory on hosts that have");
    check("by_core").refuses("of memory on hosts that have");
}

#[test]
fn an_uneven_layout_runs_as_planned() {
    let cluster = witnessed();
    let report = cluster.app.run(&placed("witness", "ranks = 5", "batch"), 0);
    let point = &report["points"][0];
    assert_eq!(point["ranks_by_host"], json!([4, 1]));
    let nodes = cluster.app.read("nodes");
    let ranks_on = |host: &serde_json::Value| nodes.lines().filter(|node| host == node).count();
    let hosts = point["hosts"].as_array().unwrap();
    assert_eq!(hosts.iter().map(ranks_on).collect::<Vec<_>>(), [4, 1]);
}

#[test]
fn only_reserved_nodes_are_used_and_excluded_ones_are_not() {
    let cluster = witnessed();
    cluster.launcher("others", "sbatch_args = ['-x', 'twin']");
    let report = cluster
        .app
        .run(&placed("witness", "each = 'node'", "others"), 0);
    assert_eq!(report["points"].as_array().unwrap().len(), 1);
    assert!(!cluster.app.read("nodes").contains("twin"));

    cluster.shell(
        "scontrol create reservation ReservationName=ours StartTime=now Duration=5 Nodes=twin \
         Users=nobody Flags=MAINT,IGNORE_JOBS",
    );
    eventually("the reservation begins", || {
        let states = cluster.shell("sinfo --noheader --nodes=twin --format=%T");
        states.contains("maint").then_some(())
    });
    cluster.launcher("reserved", "sbatch_args = ['--reservation=ours']");
    let report = cluster
        .app
        .run(&placed("witness", "each = 'node'", "reserved"), 0);
    assert_eq!(column(&report["points"], "/hosts"), json!([["twin"]]));
}

#[test]
fn pairs_share_jobs_within_the_limit_on_nodes() {
    let cluster = witnessed();
    cluster.shell("scontrol update NodeName=ghost State=RESUME");
    eventually("all nodes are idle", || {
        let states = cluster.shell("sinfo --noheader --partition=main --format=%T");
        (states.trim() == "idle").then_some(())
    });
    let source = placed("witness", "each = 'pair'", "batch").replace("= 1", "= 2");
    let report = cluster.app.run(&source, 0);
    assert_eq!(column(&report["points"], "/launches"), json!([2, 2, 2]));
    assert_eq!(cluster.jobs("all"), 1);
    let nodes = cluster.app.read("nodes");
    for node in ["ghost", "twin"] {
        assert_eq!(nodes.lines().filter(|line| *line == node).count(), 4);
    }

    cluster.launcher("narrow", "partition = 'narrow'");
    cluster.app.run(&source.replace("'batch'", "'narrow'"), 0);
    assert_eq!(cluster.jobs("all"), 4);
    let on_three = placed("witness", "nodes = 3", "narrow");
    cluster.app.on("check", on_three).refuses("at most 2 nodes");
}

#[test]
fn a_sample_of_pairs_grows_with_the_hosts() {
    let app = App::new();
    let hosts: Vec<String> = (0..64).map(|host| format!("n{host}")).collect();
    app.settings(&format!("[launchers.many]\nhosts = {hosts:?}"));
    let check = |keys| app.on("check --json", placed("clock", keys, "many"));
    let sample = check("each = 'pair'\npairs_per_host = 3").exits(0).json();
    assert_eq!(sample["point_count"], 192);
    let on_nodes = placed("clock", "each = 'node'\npairs_per_host = 3", "many");
    app.on("check", on_nodes).refuses("is for pairs of hosts");
}

#[test]
fn a_sites_own_mpi_plugin_is_left_alone() {
    let cluster = Cluster::start();
    let command_of_a_launch = || {
        let source = format!("{POISSON}ranks = 2\n[run]\nlaunches = 1\nlauncher = 'batch'");
        cluster.app.run(&source, 0);
        let last = "SELECT command FROM results ORDER BY launch DESC LIMIT 1";
        cluster.app.sql("data/ranksweep.db", last)
    };
    has(command_of_a_launch(), "--mpi=pmix");
    cluster.shell("echo MpiDefault=pmix >>rig/slurm.conf && scontrol reconfigure");
    let command = command_of_a_launch();
    assert!(!command.contains("--mpi"), "{command}");
}

#[test]
fn it_works_from_inside_another_job() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    let variants = "[variants]\nhere.launcher = 'local'\nthere.launcher = 'batch'";
    let source = format!("{POISSON}ranks = 2\n[run]\nlaunches = 1\n{variants}");
    app.write("study.toml", source);
    let mut outer = app.process("srun");
    outer.env("SLURM_CONF", app.path("rig/slurm.conf"));
    outer.args(["--nodelist=twin", "--mem=100", "--mpi=pmix", "env"]);
    outer.args([
        "SLURM_CPU_BIND=mask_cpu:0x100",
        "SLURM_HINT=multithread",
        "SBATCH_WAIT=1",
    ]);
    outer
        .arg(app.built("ranksweep"))
        .args(["run", "study.toml"]);
    Ran::from(outer.output().unwrap()).exits(0);
}

#[test]
fn a_timeout_past_a_limit_is_refused_and_a_default_is_fitted() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    cluster.launcher("short", "sbatch_args = ['--partition=short']");
    let on_short = placed("clock", "ranks = 1", "short");
    let check = app.on("check", on_short.clone() + "timeout = '2m'");
    check.refuses("a job of launcher `short` may last");
    has(&app.run(&on_short, 0)["notes"], "stopped shortly before");
    assert_eq!(cluster.last_job('l'), "1:00");

    cluster.launcher_with_stand_in("debug", "qos = 'debug'", "sacctmgr", "echo 00:03:00");
    let on_debug = placed("clock", "ranks = 1", "debug");
    let check = app.on("check", on_debug.clone() + "timeout = '4m'");
    check.refuses("a job of launcher `debug` may last");
    app.run(&on_debug, 0);
    assert_eq!(cluster.last_job('l'), "3:00");
}

#[test]
fn a_limit_that_only_a_refusal_shows_is_fitted_too() {
    let cluster = Cluster::start();
    let refuses_long_jobs = r#"for word; do
        case $word in --time=*) [ "${word#*=}" -le 12 ] && exec "$REAL" "$@"; esac
    done
    echo 'sbatch: error: QOSMaxWallDurationPerJobLimit' >&2
    exit 1"#;
    cluster.launcher_with_stand_in("limited", "", "sbatch", refuses_long_jobs);
    cluster.app.run(&placed("clock", "ranks = 1", "limited"), 0);
    assert_eq!(cluster.last_job('l'), "11:00");
}

#[test]
fn the_cap_on_node_hours_holds_and_counts_jobs_that_gave_no_result() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    // A quick first run makes the estimate far too low.
    app.write("go", "");
    app.run(&on_slurm("waiter", "", 1), 0);
    std::fs::remove_file(app.path("go")).unwrap();
    cluster.launcher("capped", "max_node_hours = 0.004");
    let server = app.serve();
    let id = server.submit(&(study("waiter", "", 2) + "launcher = 'capped'"));
    app.wait_for_starts(2);
    eventually("the job has run for a while", || {
        (cluster.last_job('M').as_str() >= "0:04").then_some(())
    });
    cluster.shell("scancel --user nobody");

    let report = server.ends(id, "failed");
    assert_eq!(report["points"][0]["failed_launches"], 2);
    assert_eq!(app.read("started").len(), 3);
    let cutoff = "SELECT error FROM launches WHERE error LIKE 'it was stopped after%'";
    let message = app.sql("data/ranksweep.db", cutoff);
    has(&message, "cap on node-hours was reached");
    let seconds: f64 = message.split(' ').nth(4).unwrap().parse().unwrap();
    assert!(seconds <= 0.004 * 3600.0 - 4.0, "{message}");
}

#[test]
fn the_cores_and_memory_that_a_node_keeps_for_the_system_are_not_planned_with() {
    let cluster = witnessed();
    cluster.shell(
        "sed -i '/^NodeName=twin/s/$/ CoreSpecCount=1 MemSpecLimit=12000/' rig/slurm.conf \
         && rig/controller stop && rig/controller start",
    );
    eventually("twin is back", || {
        let state = cluster.shell("sinfo --noheader --nodes=twin --format=%T");
        (state.trim() == "idle").then_some(())
    });
    let this_host = cluster.shell("hostname -s");
    let only_twin = format!("sbatch_args = ['-x', '{}']", this_host.trim());
    cluster.launcher("special", &only_twin);
    has(step_of(&cluster, "ranks = 3", "special"), "TRES=cpu=6,");
    let check = |kernel, keys| cluster.app.on("check", placed(kernel, keys, "special"));
    check("witness", "nodes = 1\nranks_per_node = 4").refuses("a host of 3 cores");
    check("poisson2d", "ranks = 1\nnx = 20000\nny = 20000").refuses("of memory on hosts that have");
}

#[test]
fn a_time_limit_past_the_partitions_is_warned_of_unless_the_qos_lifts_that() {
    let cluster = Cluster::start();
    let keys = "partition = 'short'\ntime_limit = '1h'";
    let notes = |launcher, timeout: &str| {
        let source = placed("clock", "ranks = 1", launcher) + timeout;
        cluster.app.on("check --json", source).exits(0).json()["notes"].clone()
    };
    cluster.launcher("long", keys);
    has(notes("long", ""), "but the site allows 1 min");
    let lifts_it = "echo '02:00:00|PartitionTimeLimit'";
    let with_qos = format!("{keys}\nqos = 'long'");
    cluster.launcher_with_stand_in("lifted", &with_qos, "sacctmgr", lifts_it);
    assert_eq!(notes("lifted", "timeout = '30m'"), json!([]));
}

#[test]
fn two_machines_do_not_each_spend_the_whole_cap() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    let on_both_machines = |prefix: &str, keys: &str| {
        let mut source = study("waiter", "", 1) + "[variants]\n";
        for machine in ["east", "west"] {
            app.settings(&format!(
                "[launchers.{prefix}_{machine}]\nkind = 'slurm'\nmachine = '{machine}'\n\
                 env.SLURM_CONF = '$HERE/rig/slurm.conf'\n{keys}"
            ));
            source += &format!("{machine}.launcher = '{prefix}_{machine}'\n");
        }
        source
    };
    // A quick first run makes the estimate far too low.
    app.write("go", "");
    app.run(&on_both_machines("free", ""), 0);
    std::fs::remove_file(app.path("go")).unwrap();

    let report = app.run(&on_both_machines("capped", "max_node_hours = 0.002"), 1);
    let errors = column(&report["points"], "/error");
    has(&errors, "cap on node-hours was reached");
    has(&errors, "it was not started");
    assert_eq!(app.read("started").len(), 3);
}
