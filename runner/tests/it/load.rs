//! Many clients at once, during a sweep.

use std::io::Write;
use std::net::TcpStream;

use crate::support::*;

const CLIENTS: usize = 50;

/// `ROUNDS` makes each client go on for longer.
#[test]
fn fifty_clients_get_no_error_and_lose_nothing_beside_stalled_ones() {
    let rounds: usize = std::env::var("ROUNDS").map_or(2, |count| count.parse().unwrap());
    let app = App::new();
    let server = app.serve();
    let sweep = server.submit(&study("clock", "", 1000));
    let stalled = |start: &str| {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        let headers = format!(
            "HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}",
            server.token
        );
        stream
            .write_all(start.replace("HEADERS", &headers).as_bytes())
            .unwrap();
        stream
    };
    let starts = [
        "GET /api",
        "POST /api/v1/import?format=archive HEADERS\r\nContent-Length: 99\r\n\r\n{",
        "GET /api/v1/events HEADERS\r\n\r\n",
        "GET /api/v1/export HEADERS\r\n\r\n",
    ];
    let _stalled: Vec<TcpStream> = starts
        .iter()
        .cycle()
        .take(CLIENTS)
        .map(|start| stalled(start))
        .collect();

    let client = |number: usize| {
        let _stream = stalled(starts[2]);
        for round in 0..rounds {
            let name = format!("{number}.{round}");
            let id = server.submit(&format!("name = '{name}'\n{}", study("clock", "", 1)));
            assert_eq!(server.get(&format!("/experiments/{id}"))["name"], name);
            for path in [
                "/experiments",
                "/experiments/1/report",
                "/experiments/1/launches",
                "/series",
            ] {
                server.get(path);
            }
            server.ask(&format!("PATCH /experiments/{id}"), r#"{"priority": -1}"#);
        }
    };
    std::thread::scope(|scope| {
        (0..CLIENTS).for_each(|number| _ = scope.spawn(move || client(number)))
    });
    server.until(sweep, "the sweep goes on", |experiment| {
        experiment["progress"]["passed"].as_u64() > Some(0)
    });
    server.kill();
    assert_eq!(
        app.sql(
            "data/ranksweep.db",
            "SELECT count(DISTINCT name) || '' FROM experiments"
        ),
        (CLIENTS * rounds + 1).to_string()
    );
    app.cli(&format!("cancel {sweep}")).exits(0);
}
