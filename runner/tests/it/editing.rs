//! `/edit`, through which the form changes an experiment's text.

use serde_json::{Value, json};

use crate::support::*;

const SOURCE: &str = r##"# Title
name = "a #b" # beside the name

[labels]
# above the branch
branch = "main" # beside the branch
site = "x" # beside the site

[[sweep]]
note = """
# no comment"""
# above nx
nx = [
  1, # small
  2, # large
]
params.n = 1 # beside n

# above the second sweep
[[sweep]]
nx = 3 # same
ny = 4 # same

[variants.tcp]
bind = "core"

# above compare
[compare] # beside compare
baseline = { nx = 1 } # beside the baseline
"##;

fn comments(text: &str) -> Vec<&str> {
    let lines = text.lines().filter(|line| !line.contains("no comment"));
    let comments = lines.filter_map(|line| line.rsplit_once("# "));
    let mut comments: Vec<&str> = comments.map(|(_, comment)| comment).collect();
    comments.sort_unstable();
    comments
}

#[test]
fn an_edit_changes_its_value_alone_and_loses_no_comment() {
    let app = App::new();
    let server = app.serve();
    let edit = |source: &str, edits: Value| {
        let body = json!({"source": source, "edits": edits}).to_string();
        let headers = [("content-type", "application/json")];
        let (status, answer) = server.send("POST /edit", &headers, &body);
        assert_eq!(status, 200, "{answer}");
        serde_json::from_str::<Value>(&answer).unwrap()
    };

    // Each case is an edit, and the one place in the document that it changes.
    let cases = json!([
        [["name"], null, "/name", null],
        [["labels"], null, "/labels", null],
        [["labels"], "{ site = 'y' }", "/labels", { "site": "y" }],
        [["labels"], "7", "/labels", 7],
        [["sweep", 0, "nx"], "[1, 4]", "/sweep/0/nx", [1, 4]],
        [["sweep", 0, "nx"], null, "/sweep/0/nx", null],
        [["sweep", 0, "params", "n"], null, "/sweep/0/params", null],
        [["sweep", 1, "nx"], null, "/sweep/1/nx", null],
        [["sweep", 0], null, "/sweep", [{ "nx": 3, "ny": 4 }]],
        [["variants", "tcp", "bind"], null, "/variants/tcp", {}],
        [["variants", "tcp"], null, "/variants", null],
        [["compare", "baseline"], null, "/compare", null]
    ]);
    for source in [SOURCE.to_owned(), SOURCE.replace('\n', "\r\n")] {
        let original = edit(&source, json!([]))["document"].clone();
        for case in cases.as_array().unwrap() {
            let edited = edit(&source, json!([{"path": case[0], "value": case[1]}]));
            let text = edited["source"].as_str().unwrap();
            assert_eq!(comments(text), comments(SOURCE), "{case}\n{text}");

            let (parent, key) = case[2].as_str().unwrap().rsplit_once('/').unwrap();
            let mut expected = original.clone();
            let table = expected.pointer_mut(parent).unwrap();
            match &case[3] {
                Value::Null => drop(table.as_object_mut().unwrap().remove(key)),
                value => table[key] = value.clone(),
            }
            assert_eq!(edited["document"], expected, "{case}\n{text}");
        }
    }

    let labels = json!([{"path": ["labels"], "value": r#"{ branch = "dev", site = "x" }"#}]);
    let relabelled = SOURCE.replace("\"main\"", "\"dev\"");
    assert_eq!(edit(SOURCE, labels)["source"], relabelled);

    let inline_sweeps = edit(
        "sweep = [{ nx = 1 }, { nx = 2 }]",
        json!([{"path": ["sweep", 2, "nx"], "value": "3"}, {"path": ["sweep", 0], "value": null}]),
    );
    let sweeps = &inline_sweeps["document"]["sweep"];
    assert_eq!(*sweeps, json!([{"nx": 2}, {"nx": 3}]));
}
