use super::serve_with_small_disk;
use crate::support::*;

#[test]
fn a_full_disk_refuses_and_pauses_and_work_resumes_with_space() {
    let app = App::new();
    app.settings("[launchers.local]\nspool = '$HERE/spool'");
    let (server, filler) = serve_with_small_disk(&app, "--data small --config data/ranksweep.toml");
    let id = server.submit(&study("waiter", "", 3));
    app.wait_for_starts(1);

    std::fs::write(&filler, vec![1; 8 << 20]).unwrap_err();
    app.write("go", "");
    let (status, problem) = server.send("POST /experiments", &[], &study("clock", "", 1));
    assert_eq!((status, server.send("GET /health", &[], "").0), (507, 503));
    has(problem, "free some space");
    eventually("the launch ends", || app.strays().is_empty().then_some(()));
    server.waits_because(id, "is full");

    std::fs::remove_file(filler).unwrap();
    assert_eq!(server.ends(id, "passed")["points"][0]["launches"], 3);
    assert_eq!(
        app.read("started").len(),
        3,
        "a result waits for space, and is not measured again"
    );
    let mut backup = app.command(&format!("backup copy.db --server {}", server.url));
    assert!(
        backup
            .env("RANKSWEEP_TOKEN", &server.token)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(app.sql("copy.db", "PRAGMA integrity_check"), "ok");
}
