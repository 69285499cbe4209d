//! The page of a snapshot, which holds the dashboard's own files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use html_escape::encode_text;
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::json;

use crate::base::ids::ExperimentId;
use crate::base::text::{plain, plain_lines};
use crate::http::embedded;

/// The page can reach no other host, whatever it holds.
const POLICY: &str = "default-src 'none'; script-src 'self' 'unsafe-inline' data:; \
    style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'";

/// What a `data:` address cannot hold as it is, or the element around it.
const UNSAFE_IN_ADDRESS: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'<').add(b'&');

static STYLE_SHEET_LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"rel="stylesheet" href="assets/([^"]+)""#).expect("a valid pattern")
});

/// The end of an import of another of the dashboard's modules, as the formatter writes it.
static RELATIVE_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)(from|^import) "(\.\.?/[^"]+\.js)";$"#).expect("a valid pattern")
});

/// What the dashboard needs to know of a snapshot.
#[derive(Serialize)]
pub struct Contents<'a> {
    /// The address of the view that it opens with.
    pub start: &'a str,
    /// The experiments of a report. `None` for a site.
    pub experiments: Option<Vec<ExperimentId>>,
    /// Where the answer to each address is.
    pub places: &'a BTreeMap<String, String>,
}

/// Writes the page up to the start of its body. `extra_head` is markup.
pub fn start(title: &str, extra_head: &str) -> String {
    let title = plain(title);
    let title = encode_text(&title);
    let icon = data_address("image/svg+xml", &text_of("icon.svg"));
    let index = text_of("index.html");
    let links = STYLE_SHEET_LINK.captures_iter(&index);
    let styles = links.map(|link| text_of(&link[1])).join("");
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
{extra_head}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title}</title>
<link rel="icon" href="{icon}">
<style>{styles}</style>
<body>
"#
    )
}

/// Writes the rest of the page. Without a `plotly_path`, Plotly is inside.
///
/// `text` shows until the dashboard draws, and so stays where scripts are off, as in mail programs.
pub fn end(contents: &Contents, text: &str, plotly_path: Option<&str>) -> String {
    let text = plain_lines(text);
    let text = encode_text(&text);
    let contents = json!(contents).to_string();
    let contents = script_json(&contents);
    let plotly = match plotly_path {
        Some(path) => format!(r#"<script defer src="{path}"></script>"#),
        None => format!(r#"<script id="plotly">{}</script>"#, embedded::PLOTLY),
    };
    let import_map = import_map();
    format!(
        r#"<div id="app"><pre>{text}</pre></div>
<script type="application/json" id="snapshot">{contents}</script>
<script type="importmap">{import_map}</script>
{plotly}
<script type="module">import "main.js";</script>
</body>
</html>
"#
    )
}

/// Makes JSON safe inside a `script` element, which only a `<` can end. JSON has that character
/// in strings alone, where an escape means the same.
pub fn script_json(json: &str) -> Cow<'_, str> {
    if json.contains('<') {
        json.replace('<', "\\u003c").into()
    } else {
        json.into()
    }
}

/// Holds every module of the dashboard under its path.
///
/// A module at a `data:` address has no folder, so its imports are rewritten to those paths.
fn import_map() -> String {
    let entry = |path: String| {
        let source = text_of(&path);
        let source = RELATIVE_IMPORT.replace_all(&source, |import: &Captures| {
            format!(r#"{} "{}";"#, &import[1], resolve(&path, &import[2]))
        });
        let address = data_address("text/javascript", &source);
        (path, address)
    };
    let imports: BTreeMap<String, String> = embedded::module_paths().map(entry).collect();
    json!({ "imports": imports }).to_string()
}

/// Gives the path that a relative one leads to from the module at `importer`.
fn resolve(importer: &str, relative_path: &str) -> String {
    let mut parts = importer.split('/').collect_vec();
    parts.pop();
    for part in relative_path.split('/') {
        match part {
            "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

fn data_address(media_type: &str, text: &str) -> String {
    let encoded = percent_encode(text.as_bytes(), UNSAFE_IN_ADDRESS);
    format!("data:{media_type};charset=utf-8,{encoded}")
}

fn text_of(path: &str) -> String {
    let file = embedded::file(path).expect("the dashboard has the files that it names");
    String::from_utf8_lossy(&file.content).into_owned()
}
