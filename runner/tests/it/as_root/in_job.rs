//! The launcher `allocation`, in real jobs of Slurm and of Grid Engine.

use serde_json::{Value, json};

use super::Rig;
use crate::support::*;

const RANKSWEEP: &str = env!("CARGO_BIN_EXE_ranksweep");

/// Writes the scripts of three jobs: `kernel` runs a real kernel, `first` starts a program that
/// waits, and `next` resumes that.
fn write_jobs(app: &App) {
    let run = "[run]\nlauncher = 'allocation'\nlaunches = 2";
    app.write("kernel.toml", format!("{POISSON}ranks = [1, 2]\n{run}"));
    app.write(
        "waiter.toml",
        format!("[sweep]\nkernel = 'waiter'\nranks = 1\n{run}"),
    );
    for (job, line) in [
        ("kernel", "run kernel.toml"),
        ("first", "run waiter.toml"),
        ("next", "resume 2"),
    ] {
        let script = format!("exec {RANKSWEEP} {line} --json >{job}.json 2>{job}.log");
        app.script(job, &script);
    }
}

fn shell(app: &App, line: &str) -> Ran {
    let mut command = app.process("sh");
    command.env("SLURM_CONF", app.path("rig/slurm.conf"));
    command.args(["-c", line]).output().unwrap().into()
}

#[track_caller]
fn passed_report(app: &App, job: &str) -> Value {
    let text = app.read(&format!("{job}.json"));
    let log = app.read(&format!("{job}.log"));
    let report: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{log}"));
    assert_eq!(report["state"], "passed", "{}", report["answer"]);
    report
}

/// Checks what the jobs have left: all has passed on one machine, and nothing was retried.
fn check_results(app: &App, machine: &str) {
    let kernel = passed_report(app, "kernel");
    assert_eq!(column(&kernel["points"], "/launches"), json!([2, 2]));
    has(app.read("first.log"), "ranksweep resume 2");
    assert_eq!(passed_report(app, "next")["points"][0]["launches"], 2);
    let experiments = &app.json("list")["experiments"];
    assert_eq!(column(experiments, "/progress/retries"), json!([0, 0]));
    assert_eq!(column(&app.json("machines"), "/name"), json!([machine]));
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn a_slurm_job_runs_a_sweep_and_the_next_resumes_what_its_end_has_cut() {
    let app = App::new();
    let _rig = Rig::start(&app, "test-slurm");
    write_jobs(&app);
    let sbatch = "sbatch --wait --nodelist=$(hostname -s)";
    // One task with two CPUs has two slots, as two tasks have.
    shell(
        &app,
        &format!("{sbatch} --ntasks=1 --cpus-per-task=2 kernel"),
    );

    shell(&app, "sbatch --nodelist=$(hostname -s) --ntasks=2 first").exits(0);
    app.wait_for_starts(1);
    // This sends the signals of a time limit, for which Slurm would make the test wait a minute.
    shell(&app, "scancel --name=first").exits(0);
    eventually("the job ends", || {
        shell(&app, "squeue --noheader")
            .out
            .is_empty()
            .then_some(())
    });
    app.write("go", "");
    shell(&app, &format!("{sbatch} --ntasks=1 next"));
    check_results(&app, "test-main");
}

#[test]
fn a_shell_that_salloc_leaves_outside_its_nodes_counts_their_cores() {
    let app = App::new();
    let _rig = Rig::start(&app, "test-slurm");
    let source = "[sweep]\nkernel = 'clock'\nranks = [4, 5]\n[run]\nlauncher = 'allocation'";
    app.write("study.toml", source);
    for threads in ["", "--hint=nomultithread"] {
        let salloc = format!("salloc --quiet --nodelist=twin --exclusive {threads}");
        let line = format!("{salloc} {RANKSWEEP} check study.toml --json");
        let points = &shell(&app, &line).exits(0).json()["points"];
        assert_eq!(column(points, "/oversubscribed"), json!([false, true]));
    }
}

#[test]
fn open_mpi_spans_the_two_hosts_of_a_staged_job() {
    let app = App::new();
    let _rig = Rig::start(&app, "test-hosts");
    let path = std::env::var("PATH").unwrap();
    app.script(
        "bin/mpirun",
        &format!("PATH='{path}' exec \"$HERE/rig/mpirun\" \"$@\""),
    );
    app.write("hosts", "a 2 main@a UNDEFINED\nb 2 main@b UNDEFINED\n");
    let run = "[run]\nlauncher = 'allocation'\nlaunches = 1\nmca.osc = '^ucx'";
    app.write("study.toml", format!("{POISSON}nodes = 2\n{run}"));

    let mut command = app.command("run study.toml --json");
    command.env("PATH", format!("{}:{path}", app.path("bin").display()));
    // With these, Open MPI reads the job's hosts too, and reaches them through the stand-in for ssh.
    command.envs([("JOB_ID", "1"), ("SGE_ROOT", "/"), ("ARC", "any")]);
    command.env("PE_HOSTFILE", app.path("hosts"));
    command.env("OMPI_MCA_plm_rsh_disable_qrsh", "1");
    let report = Ran::from(command.output().unwrap()).exits(0).json();
    assert_eq!(report["points"][0]["hosts"], json!(["a", "b"]));
}

#[test]
fn a_grid_engine_job_runs_a_sweep_and_the_next_resumes_what_its_time_limit_has_cut() {
    let app = App::new();
    let _rig = Rig::start(&app, "test-grid-engine");
    write_jobs(&app);
    let qsub = "rig/in qsub -sync y -cwd -V";
    shell(&app, &format!("{qsub} -pe mpi 2 kernel"));
    shell(&app, &format!("{qsub} -pe mpi 2 -l s_rt=15,h_rt=60 first"));
    assert_ne!(app.read("started"), "", "{}", app.read("first.log"));
    app.write("go", "");
    shell(&app, &format!("{qsub} next"));
    check_results(&app, "sge-main");
}

#[test]
fn a_job_that_has_the_threads_of_one_core_counts_one_core() {
    let app = App::new();
    // Every CPU that the process may use now shows as a thread of the same core.
    app.write("siblings", "0-1\n");
    let in_job = format!(
        r#"for list in /sys/devices/system/cpu/cpu*/topology/thread_siblings_list; do
            mount --bind siblings "$list" || exit
        done
        LSB_JOBID=1 LSB_MCPU_HOSTS="$(hostname) 2" exec {RANKSWEEP} check study.toml --json"#
    );
    app.script("in-job", &in_job);
    for launcher in ["local", "allocation"] {
        let run = format!("[run]\nlauncher = '{launcher}'");
        app.write(
            "study.toml",
            format!("[sweep]\nkernel = 'clock'\nranks = [1, 2]\n{run}"),
        );
        let points = &shell(&app, "unshare --mount ./in-job").exits(0).json()["points"];
        assert_eq!(column(points, "/oversubscribed"), json!([false, true]));
    }
}
