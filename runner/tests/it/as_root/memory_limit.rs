//! The memory that expressions see in a container or a job.

use std::os::unix::process::CommandExt;

use crate::support::*;

#[test]
fn memory_is_no_more_than_the_control_group_allows() {
    let app = App::new();
    app.write(
        "study.toml",
        study("clock", "derive.cost = 'memory / 1MiB'", 1),
    );
    // Only this process sees these limits, which are those of both versions of control groups.
    let script = "mount -t tmpfs tmpfs /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory &&
        echo 67108864 | tee /sys/fs/cgroup/memory.max >/sys/fs/cgroup/memory/memory.limit_in_bytes &&
        exec \"$0\" check study.toml --json";
    let mut command = app.process("unshare");
    command.uid(0).gid(0).args(["--mount", "sh", "-c", script]);
    command.arg(app.command("").get_program());
    let checked = Ran::from(command.output().unwrap()).exits(0).json();
    assert_eq!(checked["points"][0]["params"]["cost"], 64.0);
}
