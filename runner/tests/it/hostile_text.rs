//! Names and labels stay text wherever they go.

use crate::support::*;

const HOSTILE: &str =
    "=1+1 </td><script>x</script> | [a](b) \"q\" \\ ]]> $(touch ran) \u{1b}[2J\nnext";

#[test]
fn names_and_labels_stay_text_in_every_format() {
    let app = App::new();
    let quoted = toml::Value::from(HOSTILE).to_string();
    let key = serde_json::to_string(HOSTILE).unwrap();
    let source = format!(
        "name = {quoted}\ntrack = {quoted}\nlabels.note = {quoted}\n{}[variants.{key}]\n[variants.b]",
        study("clock", "", 1)
    );
    assert_eq!(app.run(&source, 0)["name"], HOSTILE);
    let shown = |format: &str| app.cli(&format!("show 1 --format {format}")).exits(0).out;

    for text in [
        shown("table"),
        app.cli("list").out,
        app.cli("series").out,
        app.cli("history 1").out,
        app.on("check", &source).out,
    ] {
        assert!(
            text.contains("=1+1") && !text.contains('\x1b') && !text.contains("\nnext"),
            "{text}"
        );
    }
    let csv = shown("csv");
    let cells: Vec<String> = csv::Reader::from_reader(csv.as_bytes())
        .records()
        .flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>())
        .collect();
    assert!(
        cells.iter().any(|cell| cell.starts_with("'=1+1"))
            && !cells.iter().any(|cell| cell.starts_with('='))
    );
    let xml = shown("junit");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert!(document.descendants().any(|node| {
        node.attribute("name")
            .is_some_and(|name| name.contains("</td><script>"))
    }));
    has(shown("html"), "&lt;script&gt;");
    has(shown("markdown"), r"&lt;/script&gt; \| \[a\](b)");
    assert!(
        !(shown("html") + &shown("markdown")).contains("<script>") && !app.path("ran").exists()
    );

    let metrics = app.serve().send("GET /metrics", &[], "").1;
    assert!(
        metrics.contains(r#"\"q\" \\ ]]>"#) && !metrics.contains("\nnext"),
        "{metrics}"
    );
}
