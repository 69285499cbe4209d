//! What would lose or stall work on a Slurm that is set up as sites do it.

use serde_json::json;

use super::cluster::{Cluster, on_slurm, placed};
use crate::support::*;

#[test]
fn a_job_is_followed_whatever_hides_it() {
    let cluster = Cluster::start();
    cluster.launcher(
        "hidden",
        "partition = 'secret'\nsbatch_args = ['-J', 'mine']",
    );
    cluster.shell("scontrol update PartitionName=secret State=DOWN");
    let mut serve = cluster.app.command("serve --listen 127.0.0.1:0");
    for filter in ["SQUEUE_PARTITION", "SINFO_PARTITION", "SCANCEL_PARTITION"] {
        serve.env(filter, "short");
    }
    let server = Server::start(serve);
    let source = placed("clock", "ranks = 1", "hidden");
    let cancelled = server.submit(&source);
    server.waits_because(cancelled, "is pending");
    server.act(cancelled, "cancel");
    server.ends(cancelled, "cancelled");

    let id = server.submit(&source);
    server.waits_because(id, "is pending");
    cluster.shell("scontrol update PartitionName=secret State=UP");
    let report = server.ends(id, "passed");
    has(
        &report["notes"],
        "`--job-name` in `sbatch_args` has no effect",
    );
    assert_eq!([cluster.jobs("all"), cluster.jobs("cancelled")], [2, 1]);
}

#[test]
fn a_job_that_is_given_up_is_cancelled() {
    let cluster = Cluster::start();
    cluster.launcher_with_stand_in("blind", "", "squeue", "true");
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let server = cluster.app.serve();
    let id = server.submit(&placed("clock", "ranks = 1", "blind"));
    server.until(id, "it is tried again", |experiment| {
        experiment["progress"]["retries"] != 0
    });
    assert!(cluster.jobs("cancelled") >= 1);
}

#[test]
fn a_refusal_that_passes_is_waited_out_and_holds_up_nothing_else() {
    let cluster = Cluster::start();
    let at_the_limit = r#"[ -e "$HERE/room" ] && exec "$REAL" "$@"
    echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2
    exit 1"#;
    cluster.launcher_with_stand_in("limited", "", "sbatch", at_the_limit);
    cluster.launcher("short", "partition = 'short'");
    cluster.shell("scontrol update PartitionName=short State=DRAIN");
    let server = cluster.app.serve();
    let drained = server.submit(&placed("clock", "ranks = 1", "short"));
    server.waits_because(drained, "inactive or drain");
    server.ends(server.submit(&on_slurm("clock", "", 1)), "passed");
    cluster.shell("scontrol update PartitionName=short State=UP");
    let limited = server.submit(&placed("clock", "ranks = 1", "limited"));
    server.waits_because(limited, "QOSMaxSubmitJobPerUserLimit");
    cluster.app.write("room", "");
    for id in [drained, limited] {
        server.ends(id, "passed");
        let progress = &server.get(&format!("/experiments/{id}"))["progress"];
        assert_eq!(progress["retries"], 0);
    }
}

#[test]
fn a_node_that_is_drained_after_submission_is_skipped_or_waited_for() {
    let cluster = Cluster::start();
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let server = cluster.app.serve();
    let on_both = server.submit(&placed("clock", "nodes = 2", "batch"));
    let on_each = server.submit(&on_slurm("clock", "each = 'node'", 2));
    server.waits_because(on_both, "is pending");
    cluster.shell("scontrol update NodeName=twin State=DRAIN Reason=disk");
    cluster.shell("scontrol update PartitionName=main State=UP");

    let report = server.ends(on_each, "passed");
    has(&report["notes"], "twin was skipped: drained (disk)");
    for point in report["points"].as_array().unwrap() {
        let is_skipped = point["pinned"] == json!(["twin"]);
        assert_eq!(point["launches"], if is_skipped { 0 } else { 2 });
    }
    server.waits_because(on_both, "twin is drained (disk)");
    cluster.shell("scontrol update NodeName=twin State=RESUME");
    server.ends(on_both, "passed");
}

#[test]
fn no_number_of_missed_submissions_fails_a_launch() {
    let cluster = Cluster::start();
    let misses_four = r#"printf x >>"$HERE/tries"
    [ "$(cat "$HERE/tries")" = xxxxx ] && exec "$REAL" "$@"
    echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2
    exit 1"#;
    cluster.launcher_with_stand_in("busy", "", "sbatch", misses_four);
    let server = cluster.app.serve();
    let id = server.submit(&placed("clock", "ranks = 1", "busy"));
    server.waits_because(id, "Socket timed out");
    server.ends(id, "passed");
    let progress = &server.get(&format!("/experiments/{id}"))["progress"];
    assert_eq!(progress["retries"], 1);
}

#[test]
fn a_drained_node_that_shows_as_a_limit_of_the_partition_is_waited_for() {
    let cluster = Cluster::start();
    let blames_the_limit = r#"if [ -e "$HERE/blame" ]; then
        "$REAL" "$@" | sed '/|PENDING|/s/[^|]*$/PartitionNodeLimit/'
    else
        exec "$REAL" "$@"
    fi"#;
    cluster.launcher_with_stand_in("blaming", "", "squeue", blames_the_limit);
    cluster.shell("scontrol update PartitionName=main State=DOWN");
    let server = cluster.app.serve();
    let id = server.submit(&placed("clock", "nodes = 2", "blaming"));
    server.waits_because(id, "is pending");
    cluster.shell("scontrol update NodeName=twin State=DRAIN Reason=disk && touch blame");
    server.waits_because(id, "twin is drained (disk)");
    cluster.shell("rm blame && scontrol update PartitionName=main State=UP");
    cluster.shell("scontrol update NodeName=twin State=RESUME");
    server.ends(id, "passed");
}
