//! A launcher's `modules`, under real Lmod.

use serde_json::Value;

use crate::support::*;

/// `scripts/install-packages` unpacks it there, since its package conflicts with Environment Modules.
const LMOD: &str = "/opt/ranksweep-test-lmod/usr/share/lmod/lmod/libexec/lmod";

/// Makes the test's folder a home whose profile sets up Lmod and then runs `commands`.
///
/// The module `plum` sets `FLAVOUR`, unsets `STALE`, and puts `taste` on the path. The program
/// `taster` notes all three in the file `tasted`.
pub fn set_up_lmod(app: &App, commands: &str) {
    assert!(
        std::fs::exists(LMOD).unwrap(),
        "run scripts/install-packages test"
    );
    let home = app.path("").display().to_string();
    app.write(
        ".bash_profile",
        format!(
            "export MODULEPATH={home}modules\nmodule() {{ eval \"$({LMOD} bash \"$@\")\"; }}\n{commands}\n"
        ),
    );
    app.write(
        "modules/plum.lua",
        format!("setenv('FLAVOUR', 'ripe plum')\nunsetenv('STALE')\nprepend_path('PATH', '{home}plum')\n"),
    );
    app.script("plum/taste", "echo sweet");
    let note = r#"echo "$FLAVOUR, ${STALE-unset}, $(taste)" >>"$HERE/tasted"; echo time=1"#;
    app.program("taster", note, "");
}

/// Runs an experiment from a shell that has `STALE` set and has loaded no module.
pub fn run_at_home(app: &App, source: &str) -> Ran {
    app.write("study.toml", source);
    let mut command = app.command("run --json study.toml");
    command.env("HOME", app.path("")).env("STALE", "set");
    command.output().unwrap().into()
}

#[test]
fn a_module_applies_whether_or_not_the_profile_has_loaded_it() {
    for profile in ["", "module load plum"] {
        let app = App::new();
        set_up_lmod(&app, profile);
        app.settings("[launchers.fruit]\nmodules = ['plum']");
        let source = study("taster", "", 1) + "launcher = 'fruit'";
        let report: Value = run_at_home(&app, &source).exits(0).json();
        assert_eq!(app.read("tasted"), "ripe plum, unset, sweet\n", "{profile}");
        assert_eq!(report["provenances"][0]["modules"], "plum");
    }
}

#[test]
fn a_module_that_lmod_does_not_have_is_refused() {
    let app = App::new();
    set_up_lmod(&app, "");
    app.settings("[launchers.fruit]\nmodules = ['pear']");
    let ran = run_at_home(&app, &(study("taster", "", 1) + "launcher = 'fruit'"));
    assert_ne!(ran.status, 0);
    has(ran.out + &ran.err, "the modules pear cannot be loaded");
}
