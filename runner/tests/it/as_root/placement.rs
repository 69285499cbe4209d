//! The hosts that ranks run on, and their environment there.

use super::Rig;
use super::cluster::Cluster;
use crate::modules::{run_at_home, set_up_lmod};
use crate::support::*;

#[test]
fn ranks_on_other_hosts_than_planned_fail_and_addresses_do_not() {
    let app = App::new();
    let _rig = Rig::start(&app, "test-hosts");
    // The stand-in for ssh finds a host by its file.
    app.write("rig/10.77.0.1.pid", app.read("rig/a.pid"));
    app.write("rig/10.77.0.2.pid", app.read("rig/b.pid"));
    let swap = r#"for word; do shift; set -- "$@" "$(printf %s "$word" | sed 's/^a:2,b:1$/a:1,b:2/')"; done
        exec "$HERE/rig/mpirun" "$@""#;
    app.script("swapping-mpirun", swap);
    app.settings(
        "[launchers.swapped]\nmpirun = '$HERE/swapping-mpirun'\nhosts = ['a:2', 'b:1']\nmca.osc = '^ucx'\n\
         [launchers.addresses]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['10.77.0.1:1', '10.77.0.2:1']\nmca.osc = '^ucx'",
    );
    let source = |ranks, launcher| {
        format!("{POISSON}ranks = {ranks}\n[run]\nlaunches = 1\nlauncher = '{launcher}'")
    };
    let swapped = app.run(&source(3, "swapped"), 1);
    has(
        &swapped["points"][0]["error"],
        "ran on a:1, b:2 where a:2, b:1 was planned",
    );
    let by_address = app.run(&source(2, "addresses"), 0);
    assert!(by_address["provenances"][0]["placement"].is_null());
}

#[test]
fn a_module_applies_on_every_host() {
    let app = App::new();
    let _rig = Rig::start(&app, "test-hosts");
    set_up_lmod(&app, "module load plum");
    // The remote shell sets the variable again, as its own profile would.
    app.script(
        "rig/ssh",
        &app.read("rig/ssh").replace("env -i", "env -i STALE=remote"),
    );
    app.settings(
        "[launchers.pair]\nmpirun = '$HERE/rig/mpirun'\nhosts = ['a:1', 'b:1']\nmodules = ['plum']",
    );
    let source = "[sweep]\nkernel = 'taster'\nnodes = 2\n[run]\nlaunches = 1\nlauncher = 'pair'";
    run_at_home(&app, source).exits(0);
    assert_eq!(app.read("tasted"), "ripe plum, unset, sweet\n".repeat(2));
}

#[test]
fn launchers_that_share_an_allocation_keep_their_variables_apart() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    cluster.launcher("plum", "env.PLUM = 'plum'");
    cluster.launcher("pear", "env.PEAR = 'pear'");
    app.program(
        "fruit",
        r#"echo "$PLUM$PEAR" >>"$HERE/fruits"; echo time=1"#,
        "",
    );
    let variants = "[variants]\na.launcher = 'plum'\nb.launcher = 'pear'";
    app.run(&(study("fruit", "", 1) + variants), 0);
    assert_eq!(cluster.jobs("all"), 1);
    let mut fruits: Vec<String> = app.read("fruits").lines().map(Into::into).collect();
    fruits.sort();
    assert_eq!(fruits, ["pear", "plum"]);
}

#[test]
fn a_module_applies_under_slurm_and_not_to_a_launcher_that_shares_its_job() {
    let cluster = Cluster::start();
    let app = &cluster.app;
    set_up_lmod(app, "module load plum");
    cluster.launcher("fruit", "modules = ['plum']");
    let variants = "[variants]\na.launcher = 'fruit'\nb.launcher = 'batch'";
    run_at_home(app, &(study("taster", "", 1) + variants)).exits(0);
    assert_eq!(cluster.jobs("all"), 1);
    let mut tasted: Vec<String> = app.read("tasted").lines().map(Into::into).collect();
    tasted.sort();
    assert_eq!(tasted, [", set, ", "ripe plum, unset, sweet"]);
}
