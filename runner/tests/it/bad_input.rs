//! What is wrong gets one clear message and exit status 2, and what is merely spelled otherwise works.

use crate::support::*;

#[test]
fn a_mistake_is_shown_in_its_place_and_nothing_is_queued() {
    let app = App::new();
    app.on("run", "[sweep]\nkernel = ['p2p', 'rma']")
        .refuses("its own [[sweep]]");
    let ran = app
        .on("run", "[sweep]\nkernel = 'poisson2d'\niteratons = 3")
        .exits(2);
    for part in [
        "study.toml:3:1",
        "iteratons = 3",
        "^^^^^^^^^",
        "did you mean `iterations`?",
    ] {
        has(&ran.err, part);
    }
    for (body, message) in [
        ("kernel = 'poison2d'", "did you mean `poisson2d`?"),
        ("kernel = “rma”", "curly quotes"),
        ("kernel = 'p2p'\nm = 2\nranks = 2", "study.toml:3"),
        ("kernel = 'ebmc'\ngroup_nodes = 3", "group_nodes"),
        ("kernel = 'ebmc'\nmatrix = '2 2 1'", "matrix"),
        ("kernel = 'reduce'\nsize = '900GiB'", "`size`"),
    ] {
        app.on("run", format!("[sweep]\n{body}")).refuses(message);
    }
    app.on(
        "run",
        POISSON
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .refuses("UTF-16");
    app.cli("run absent.toml")
        .refuses("absent.toml cannot be read");
    app.cli("show 1").refuses("there is no experiment 1");
}

#[test]
fn files_as_people_save_them_give_the_same_points() {
    let app = App::new();
    let points = |text: &str| app.on("check --json", text).exits(0).json()["points"].clone();
    let clean = "[sweep]\nkernel = \"reduce\"\nsize = \"1MiB\"\nalgorithm = \"ring\"\nranks = 2\niterations = 1000\n";
    let expected = points(clean);
    for text in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n").trim_end()),
        clean
            .replace("1MiB", "1 MiB")
            .replace("ring", "Ring")
            .replace("1000", "1e3"),
        clean.replace("1MiB", "1mib").replace("= 2", "= 2.0"),
        clean.replace("\"1MiB\"", "1_048_576"),
    ] {
        assert_eq!(points(&text), expected, "{text:?}");
    }
    has(
        app.on("check", clean.replace("\"1MiB\"", "['2MB', '2MiB']"))
            .out,
        "size=2MB",
    );
    app.write("données/étude.toml", clean);
    app.cli("check données/étude.toml --data 'mes données'")
        .exits(0);
}

#[test]
fn a_broken_installation_says_what_to_do() {
    let app = App::new();
    app.write("study.toml", POISSON);
    Ran::from(
        app.command("run study.toml")
            .env("PATH", "/nowhere")
            .output()
            .unwrap(),
    )
    .refuses("no MPI was found");
    app.script(
        "old-worker",
        r#"echo '{"protocol": 0, "version": "0.0.1"}'"#,
    );
    app.script("other-release", "echo 'mpirun (Open MPI) 3.1.6'");
    for (launcher, keys, message) in [
        ("lost", "worker = '/no/worker'", "/no/worker was not found"),
        ("mixed", "mpirun = 'mpirun.mpich'", "belongs to another MPI"),
        (
            "old",
            "worker = '$HERE/old-worker'",
            "install both from one release",
        ),
        (
            "stale",
            "mpirun = '$HERE/other-release'",
            "belongs to another MPI",
        ),
    ] {
        app.settings(&format!("[launchers.{launcher}]\n{keys}"));
        app.cli(&format!("run study.toml --set launcher={launcher}"))
            .refuses(message);
    }
    let findings = app.cli("doctor --json").exits(1).json();
    let errors = findings
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["severity"] == "error");
    assert_eq!(
        errors
            .map(|finding| &finding["subject"])
            .collect::<Vec<_>>(),
        [
            "launcher lost",
            "launcher mixed",
            "launcher old",
            "launcher stale"
        ]
    );

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    app.cli(&format!("serve --listen {}", taken.local_addr().unwrap()))
        .refuses("is in use");
    app.settings("[launchers.typo]\nhost = []");
    app.cli("list").refuses("ranksweep.toml, line");
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let app = App::new();
    let capped = |line: &str| {
        let script = format!("ulimit -v 524288; exec \"$0\" {line}");
        Ran::from(
            app.process("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_ranksweep")])
                .output()
                .unwrap(),
        )
    };
    let range = "{ from = 3, to = 19000 }";
    for (body, message) in [
        (
            format!("nx = {range}\nny = {range}\niterations = {range}"),
            "limit",
        ),
        ("nx = { from = 3, to = 1e18 }".into(), "limit"),
        (format!("derive.nx = '{}1'", "(".repeat(4000)), "nested"),
        (format!("nx = {}", "[".repeat(40_000)), "TOML"),
        (format!("nx = [{}]", "8,".repeat(500_000)), "limit"),
        (format!("nx = [{}]", "8,".repeat(49_000)), "limit"),
        (
            format!(
                "nx = [{}]",
                format!("{{{}a=1}},", "a.".repeat(47)).repeat(990)
            ),
            "`a`",
        ),
        (
            format!(
                "nx = [{}]",
                format!("{}{},", "[".repeat(49), "]".repeat(49)).repeat(990)
            ),
            "`nx`",
        ),
        (format!("nx = {range}\n[run]\nlaunches = 1000"), "limit"),
        ("ranks = 1000000".into(), "`ranks`"),
    ] {
        app.write(
            "study.toml",
            format!("[sweep]\nkernel = 'poisson2d'\n{body}"),
        );
        capped("check study.toml").refuses(message);
    }
    for line in ["check", "changes", "import --format csv"] {
        capped(&format!("{line} /dev/zero")).refuses("limit");
    }
    capped("import --format archive /dev/urandom").refuses("does not start as a ranksweep archive");
    let start = "{\"ranksweep_archive\":1}\n";
    app.write("endless.jsonl", start);
    let endless = std::fs::File::options()
        .write(true)
        .open(app.path("endless.jsonl"))
        .unwrap();
    endless.set_len(1 << 36).unwrap();
    capped("import endless.jsonl").refuses("limit");
    app.write("blank.jsonl", start.to_owned() + &"\n".repeat(1 << 20));
    capped("import blank.jsonl").refuses("cut off");
}
