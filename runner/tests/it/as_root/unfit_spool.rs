//! Spools that cannot hold the copy of a worker.

use crate::support::*;

#[test]
fn a_spool_that_is_noexec_or_small_leaves_the_copy_to_the_data_folder() {
    for mount_option in ["noexec", "size=8m"] {
        let app = App::new();
        app.install_worker("old");
        app.settings(&format!(
            "[launchers.local]\nspool = '$HERE/spool'\nworker = '$HERE/{WORKER}'"
        ));
        let script = format!(
            "mkdir spool && mount -t tmpfs -o {mount_option} tmpfs spool && \
             exec \"$0\" serve --listen 127.0.0.1:0"
        );
        let mut command = app.process("unshare");
        command.args([
            "--mount",
            "sh",
            "-c",
            &script,
            env!("CARGO_BIN_EXE_ranksweep"),
        ]);
        let server = Server::start(command);

        let id = server.submit(&format!("{POISSON}ranks = 1\n[run]\nlaunches = 1"));
        app.wait_for_starts(1);
        assert_eq!(app.entries_in("data/spool"), 1, "{mount_option}");
        app.install_worker("new");
        app.write("go", "");
        server.ends(id, "passed");
        assert_eq!(app.read("started"), "old\nold\n", "{mount_option}");
        assert_eq!(app.entries_in("data/spool"), 0, "{mount_option}");
    }
}
