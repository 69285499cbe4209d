//! The read-only token sees no secret of the operator's, on any route.

use std::io::Read;

use serde_json::Value;

use crate::support::*;

/// Every planted secret holds this.
const MARK: &str = "s3cr3t";

const LAUNCHERS: &str = "
[launchers.local]
env = { LICENCE_KEY = 's3cr3t-1', SOLVER_SERVER = 'user s3cr3t-2', OMP_PLACES = 'cores' }
args = ['-x', 'API_PASS=s3cr3t-3']

[launchers.renewed]
env.LICENCE_KEY = 's3cr3t-4'

[launchers.broken]
mpirun = '$HERE/no-mpirun'
env.LICENCE_KEY = 's3cr3t-5'
";

/// Mistakes in the settings, each on a line that holds a secret.
const MISTAKES: [&str; 10] = [
    "[webhooks.other]\nurl = 'htp:/s3cr3t'",
    "[webhooks.other]\nurl = 'http://127.0.0.1/s3cr3t",
    "[webhooks.other]\nurl = ['s3cr3t']",
    "[webhooks.other]\nurl = 'http://127.0.0.1/'\nsecret = s3cr3t",
    "[webhooks.other]\nurl = 'http://127.0.0.1/'\nsecert = 's3cr3t'",
    "[webhooks]\nother = 'http://127.0.0.1/s3cr3t'",
    "[launchers.other]\nenv = 'KEY=s3cr3t'",
    "[launchers.other]\nenv = ['KEY=s3cr3t']",
    "[launchers.other]\nenv.KEY = ['s3cr3t']",
    "[launchers.other]\nargs = '-x KEY=s3cr3t'",
];

const EXPERIMENTS: i64 = 5;

/// Gives the addresses to try for a GET route: with each id and name, and in each format.
fn addresses(path: &str, operation: &Value) -> Vec<String> {
    let paths: Vec<String> = match path {
        "/compare" => (1..=EXPERIMENTS)
            .map(|id| format!("{path}?baseline=1&candidate={id}&"))
            .collect(),
        _ if path.contains("{id}") => (1..=EXPERIMENTS)
            .map(|id| path.replace("{id}", &id.to_string()) + "?")
            .collect(),
        _ => vec![path.replace("{name}", "licensed") + "?"],
    };
    let takes = |name: &str| {
        column(&operation["parameters"], "/name")
            .as_array()
            .unwrap()
            .contains(&name.into())
    };
    let mut queries = vec![String::new()];
    if takes("format") {
        queries.extend(
            ["table", "csv", "markdown", "junit", "html"].map(|name| format!("format={name}")),
        );
    }
    if takes("launcher") {
        queries.extend(["renewed", "broken"].map(|name| format!("launcher={name}")));
    }
    itertools::iproduct!(paths, queries)
        .map(|(path, query)| path + &query)
        .collect()
}

/// Fetches all that the read-only token can, and asserts that no answer holds a secret.
fn crawl(server: &Server) -> String {
    let authorization = format!("Bearer {}", server.read_token);
    let mut all_answers = String::new();
    let mut ask = |line: &str, body: &str| {
        let (_, answer) = server.send(line, &[("authorization", &authorization)], body);
        assert!(
            !answer.contains(MARK),
            "{line} shows a secret:\n{answer:.3000}"
        );
        all_answers.push_str(&answer);
    };
    for (path, methods) in server.get("/openapi.json")["paths"].as_object().unwrap() {
        if methods["get"].is_object() && path != "/events" {
            for address in addresses(path, &methods["get"]) {
                ask(&format!("GET {address}"), "");
            }
        }
    }
    for launcher in ["local", "renewed", "broken"] {
        ask(
            "POST /check",
            &format!("{POISSON}[run]\nlauncher = '{launcher}'"),
        );
    }
    ask("POST /doctor", "");
    ask("POST /backup", "");
    all_answers
}

fn event_stream(server: &Server) -> impl Read + use<> {
    let request = ureq::get(format!("{}/api/v1/events", server.url))
        .header("authorization", format!("Bearer {}", server.read_token));
    let response = request.config().proxy(None).build().call().unwrap();
    response.into_body().into_reader()
}

#[test]
fn no_route_shows_a_secret_to_the_read_only_token() {
    let app = App::new();
    let licensed = r#"[ "$1" = 1 ] && [ -n "$LICENCE_KEY" ] && echo time=1"#;
    app.program("licensed", licensed, "args = ['{n}']\nparams.n = 1");
    app.settings(LAUNCHERS);
    let receiver = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = receiver.local_addr().unwrap();
    app.settings(&format!(
        "[webhooks.chat]\nurl = 'http://{address}/s3cr3t-6'\nsecret = 's3cr3t-7'"
    ));
    let server = app.serve();
    let mut events = event_stream(&server);

    for (source, state) in [
        (study("licensed", "", 1), "passed"),
        (study("licensed", "", 1) + "launcher = 'renewed'", "passed"),
        (study("licensed", "n = 0", 1), "failed"),
        (format!("{POISSON}[run]\nlaunches = 1"), "passed"),
    ] {
        server.ends(server.submit(&source), state);
    }
    server.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    let schedule = "name = 'nightly'\nschedule = { cron = '0 2 * * *', zone = 'UTC' }\n";
    server.ask(
        "POST /schedules",
        &(schedule.to_owned() + &study("licensed", "", 1)),
    );

    let all_answers = crawl(&server);
    has(&all_answers, "LICENCE_KEY");
    has(&all_answers, "OMP_PLACES=cores");
    // The secrets are there to be found.
    has(server.send("POST /backup", &[], "").1, MARK);

    let valid_settings = app.read("data/ranksweep.toml");
    for mistake in MISTAKES {
        app.write(
            "data/ranksweep.toml",
            format!("{valid_settings}{mistake}\n"),
        );
        assert!(crawl(&server).contains("ranksweep.toml, line"), "{mistake}");
    }

    drop(server);
    let mut all_events = String::new();
    // The stream may break off as the server ends.
    _ = events.read_to_string(&mut all_events);
    has(&all_events, r#""topic":"experiment""#);
    assert!(!all_events.contains(MARK));
}
