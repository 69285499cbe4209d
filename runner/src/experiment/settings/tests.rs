use std::path::Path;

use super::*;
use crate::base::diagnostic::Diagnostic;

fn parse(text: &str) -> Result<Settings, Diagnostic> {
    Settings::parse(text.as_bytes(), Path::new("/data"))
}

#[test]
fn launchers_without_hosts_share_the_local_machine() {
    let settings = parse("\u{feff}[launchers.a]\r\nworker = 'bin/w'\r\nargs = ['--mca', 'osc', '^ucx', '-v']\r\n[launchers.b]\nhosts = ['x:2', 'y']").unwrap();
    let [local, a, b] = [LOCAL, "a", "b"].map(|name| settings.launcher(name).unwrap());
    assert_eq!(
        [&local.machine, &a.machine, &b.machine],
        [LOCAL, LOCAL, "b"]
    );
    assert_eq!(
        (a.worker.as_deref(), &a.args[..], &a.mca["osc"][..]),
        (
            Some(Path::new("/data/bin/w")),
            &["-v".to_owned()][..],
            "^ucx"
        )
    );
    assert_eq!(b.slots().collect::<Vec<_>>(), [("x", 2), ("y", 1)]);
}

#[test]
fn mistakes_are_placed_and_explained() {
    for (text, line, expected) in [
        ("[launchers.a]\nhost = ['x']", 2, "did you mean `hosts`?"),
        (
            "[launchers.a]\nhosts = ['x:two']",
            2,
            "such as \"node1:64\"",
        ),
        ("[launchers.a]\npartition = 'p'", 2, "kind = \"slurm\""),
        ("[programs.p]\npath = '/p'\nargs = ['{m}']", 3, "{m}"),
        (
            "[programs.p]\npath = '/p'\nmetrics.t = { pattern = '(', unit = 's', better = 'lower' }",
            3,
            "regular expression",
        ),
        (
            "[programs.p]\npath = '/p'\nmetrics.t = { pattern = '(.)', unit = 's' }",
            3,
            "`better`",
        ),
        (
            "[programs.p]\npath = '/p'\nparams.n = { default = 0, min = 1 }",
            3,
            "at least 1",
        ),
        ("[webhooks.w]\nurl = 'chat'", 2, "http://"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(
            error.to_string().contains(expected) && error.place.as_ref().unwrap().line == line,
            "{text}: {error}"
        );
    }
}

const EVERY_KEY: &str = r#"
[launchers.slurm]
kind = "slurm"
mpirun = "bin/mpirun"
worker = "bin/worker"
machine = "big"
modules = ["gcc"]
env = { A = 1, B = "1.10", C = true }
mca = { btl = "self" }
args = ["--mca", "osc", "^ucx", "-v"]
probe = ["ibstat"]
memory = "256GiB"
spool = "spool"
max_node_hours = 0.1
partition = "p"
account = "a"
qos = "q"
time_limit = "1h 0.3s"
exclusive = false
start_with = "srun"
mpi = "pmix"
sbatch_args = ["--mem=0"]
gpus = 4

[programs.p]
path = "./{build}/p"
default_build = "b"
args = ["{whole}", "{!whole}"]
params.whole = { default = 3, min = 1, max = 9007199254740993 }
params.real = { default = 2.0, min = 0.1, max = 1e300 }
params.size = "1MiB"
params.time = { type = "duration", default = "0.3s" }
params.flag = true
params.text = "7"
params.way = { values = [1, "b"], default = 1 }
metrics.t = { pattern = '(.)', file = "f", take = "median", unit = "s", better = "lower" }
expect = "ok"
expect_file = "f"
verify = "./check {size}"
inputs = ["in"]
templates = ["deck"]
version = 2
help = "h"
"#;

#[test]
fn definitions_are_the_same_after_being_stored() {
    let definitions = parse(EVERY_KEY).unwrap().definitions();
    let json = serde_json::to_string(&definitions).unwrap();
    let restored: Definitions = serde_json::from_str(&json).unwrap();
    assert_eq!(restored.launchers, definitions.launchers);
    assert_eq!(restored.programs, definitions.programs);
}

#[test]
fn definitions_that_format_2_stored_are_read() {
    let launcher = r#"{"kind":"slurm","mpirun":null,"worker":null,"hosts":[],"machine":"m",
        "modules":[],"env":{"A":"1"},"mca":{},"args":[],"probe":[],"memory":1024,"spool":null,
        "max_node_hours":null,"partition":"p","account":null,"qos":null,"time_limit":60.0,
        "exclusive":null,"start_with":"srun","mpi":null,"sbatch_args":[],"gpus":null}"#;
    let written = "[launchers.m]\nkind = 'slurm'\nenv.A = 1\nmemory = '1KiB'\npartition = 'p'\n\
        time_limit = '1m'\nstart_with = 'srun'";
    let launcher: LauncherSettings = serde_json::from_str(launcher).unwrap();
    assert_eq!(launcher, parse(written).unwrap().launchers["m"]);

    let program = r#"{"info":{"name":"p","version":1,"summary":"","params":[],"metrics":[]},
        "path":"/p","default_build":null,"args":[],"expect":null,"expect_file":null,"verify":[],
        "metrics":[{"name":"t","pattern":"(.)","file":null,"take":"Median"}],
        "inputs":[],"templates":[]}"#;
    let program: Program = serde_json::from_str(program).unwrap();
    assert_eq!(program.metrics[0].take, Take::Median);
}

#[test]
fn no_error_repeats_a_secret() {
    for text in [
        "webhooks = 'https://chat/SECRET'",
        "webhooks = ['https://chat/SECRET']",
        "webhooks.w = 'https://chat/SECRET'",
        "webhooks.'https://chat/SECRET' = 'x'",
        "[webhooks.'https://chat/SECRET']",
        "[[webhooks]]\nurl = 'https://chat/SECRET'",
        "webhooks.w.url = 'chat/SECRET'",
        "webhooks.w.url = ['https://chat/SECRET']",
        "webhooks.w.url = https://chat/SECRET",
        "webhooks.w.url = \"https://chat/\\SECRET\"",
        "webhooks.w = { url = 'https://chat', secret = 7777 }",
        "webhooks.w = { url = 'https://chat', secret = 77777777777777777777777 }",
        "webhooks.w = { url = 'https://chat', secret = 7777e7777 }",
        "webhooks.w = { url = 'https://chat', secret = ['SECRET'] }",
        "webhooks.w = { url = 'https://chat', 'https://chat/SECRET' = 1 }",
        "webhooks.w = { url = 'https://chat', secrets = 'SECRET' }",
        "launchers.a = 'KEY=SECRET'",
        "launchers.a.env = 'KEY=SECRET'",
        "launchers.a.env = ['KEY=SECRET']",
        "launchers.a.env.KEY = ['SECRET']",
        "launchers.a.env.KEY = SECRET",
        "launchers.a.env.'KEY=SECRET' = []",
        "launchers.a.args = '-x KEY=SECRET'",
        "launchers.a.sbatch_args = '--export=KEY=SECRET'",
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(
            !error.contains("SECRET") && !error.contains("7777"),
            "{text}: {error}"
        );
    }
}

#[test]
fn bounds_take_effect_or_are_refused() {
    let param = |table: &str| {
        let settings = parse(&format!("[programs.p]\npath = '/p'\nparams.n = {table}"))?;
        Ok::<_, Diagnostic>(settings.programs["p"].info.params[0].clone())
    };
    for (quoted, plain) in [
        (
            "{ default = '1.5', min = '0.5', max = '2000' }",
            "{ default = 1.5, min = 0.5, max = 2000 }",
        ),
        ("{ default = 2, max = '8' }", "{ default = 2, max = 8 }"),
        ("{ default = '2', min = 0.5 }", "{ default = 2, min = 0.5 }"),
    ] {
        assert_eq!(param(quoted).unwrap(), param(plain).unwrap());
    }
    for table in [
        "{ default = 'abc', min = 1 }",
        "{ default = '5s', max = '1m' }",
        "{ default = true, max = 1 }",
        "{ type = 'text', min = 1 }",
    ] {
        let error = param(table).unwrap_err().to_string();
        assert!(error.contains("bounds only numbers"), "{table}: {error}");
    }
}

#[test]
fn keys_without_effect_are_warned_about() {
    let program = |keys: &str| format!("[programs.p]\npath = '/p'\n{keys}");
    let launcher = |keys: &str| format!("[launchers.a]\n{keys}");
    for (text, expected) in [
        (program("expect_file = 'f'"), "`expect_file`"),
        (program("expect = ''"), "`expect`"),
        (
            program("metrics.t = { file = 'f', better = 'lower' }"),
            "`file` of metric `t`",
        ),
        (
            program("metrics.t = { take = 'min', better = 'lower' }"),
            "`take` of metric `t`",
        ),
        (
            program("params.n = { values = [1, 2], max = 1 }"),
            "`max` of parameter `n`",
        ),
        (
            program("params.n = { values = ['1KiB'], type = 'size' }"),
            "`type` of parameter `n`",
        ),
        (
            program("inputs = ['a/deck']\ntemplates = ['b/deck']"),
            "`deck`",
        ),
        (
            launcher("kind = 'slurm'\nmpirun = 'm'\nmpi = 'pmi2'"),
            "`mpi`",
        ),
        (
            launcher("kind = 'slurm'\nmpirun = 'm'\nstart_with = 'srun'"),
            "`mpirun`",
        ),
        (launcher("hosts = ['x:2', 'x:2']"), "lists x twice"),
        (
            launcher("mca.btl = 'self'\nargs = ['--mca', 'btl', 'tcp']"),
            "`mca.btl`",
        ),
        (
            "server.public_url = 'bench.example.org/x'".into(),
            "`public_url`",
        ),
        (
            "server.allowed_hosts = ['bench:8080']".into(),
            "`allowed_hosts`",
        ),
    ] {
        let warnings = parse(&text).unwrap().warnings;
        assert!(
            warnings.len() == 1 && warnings[0].message.contains(expected),
            "{text}: {warnings:?}"
        );
    }
}
