//! What `publish` writes, removes and leaves alone.

use std::collections::BTreeMap;
use std::fs;

use crate::support::*;

/// The content of each file below a folder, by its path from there.
fn files_in(app: &App, folder: &str) -> BTreeMap<String, String> {
    let root = app.path(folder);
    let entries = walkdir::WalkDir::new(&root).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(&root).unwrap();
        (
            path.display().to_string(),
            fs::read_to_string(entry.path()).unwrap(),
        )
    };
    files.map(read).collect()
}

fn mentions(files: &BTreeMap<String, String>, text: &str) -> bool {
    files.values().any(|content| content.contains(text))
}

#[test]
fn publishing_again_leaves_nothing_stale_and_nothing_of_others_is_touched() {
    let app = App::with_meter();
    for name in ["kept-study", "withdrawn-study"] {
        app.run(&format!("name = '{name}'\n{}", study("meter", "", 1)), 0);
    }
    let lookalike = format!("ranksweep-data/{}.js", "0".repeat(32));
    let foreign_files = ["CNAME", "ranksweep-data/notes.txt", &lookalike];
    for file in foreign_files {
        app.write(&format!("site/{file}"), "theirs");
    }
    app.cli("publish site").exits(0);
    let first = files_in(&app, "site");
    assert!(mentions(&first, "withdrawn-study"));
    assert_eq!(app.json("publish site")["removed"], 0);
    assert!(files_in(&app, "site") == first);

    app.cli("delete 2").exits(0);
    app.cli("publish site").exits(0);
    app.cli("publish new/site").exits(0);
    let mut updated = files_in(&app, "site");
    assert!(mentions(&updated, "kept-study") && !mentions(&updated, "withdrawn-study"));
    for file in foreign_files {
        assert_eq!(updated.remove(file).unwrap(), "theirs");
    }
    assert!(updated == files_in(&app, "new/site"));

    app.write("homepage/index.html", "theirs");
    app.cli("publish homepage")
        .refuses("not written by `publish`");
    assert_eq!(
        Vec::from_iter(files_in(&app, "homepage").into_values()),
        ["theirs"]
    );
}

#[test]
fn neither_a_site_nor_a_report_holds_a_token_a_secret_or_a_log() {
    let app = App::new();
    let script = r#"echo "time=1 only-in-the-log $LICENCE_KEY $SITE_NAME""#;
    app.program("licensed", script, "");
    app.settings(
        "[launchers.local]\nenv = { SITE_NAME = 's3cr3t-name', LICENCE_KEY = 's3cr3t-key' }\n\
         [webhooks.chat]\nurl = 'http://127.0.0.1:1/s3cr3t-of-a-webhook'",
    );
    let server = app.serve();
    server.ends(server.submit(&study("licensed", "", 1)), "passed");
    has(app.cli("logs 1").out, "only-in-the-log");
    app.cli("publish out").exits(0);
    app.cli("show 1 -o out/report.html").exits(0);
    let files = files_in(&app, "out");
    assert!(mentions(&files, "licensed"));
    for secret in [
        "s3cr3t",
        "only-in-the-log",
        &server.token,
        &server.read_token,
    ] {
        assert!(!mentions(&files, secret), "{secret}");
    }
}
