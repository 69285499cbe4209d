//! Tables and figures, set by a real `pdflatex`.

use super::figures::texts_in;
use super::{SCALING_STUDY, app_with_model, study_with_a_failure};
use crate::support::*;

/// Sets a document of these files, and gives the log.
#[track_caller]
fn compile(app: &App, packages: &str, files: &[&str]) -> String {
    let inputs = files.iter().map(|file| format!("\\input{{{file}}}\n\n"));
    let body = inputs.collect::<String>();
    app.write(
        "paper.tex",
        format!(
            "\\documentclass{{article}}\\usepackage{{{packages}}}\n\
             \\begin{{document}}\n{body}\\end{{document}}\n"
        ),
    );
    let mut command = app.process("pdflatex");
    command.args(["-halt-on-error", "-interaction=nonstopmode", "paper.tex"]);
    let ran = Ran::from(command.output().expect("pdflatex is installed"));
    assert_eq!(ran.status, 0, "{}", ran.out);
    let log = app.read("paper.log");
    assert!(!log.contains("Missing character"), "{log}");
    log
}

#[test]
fn any_text_in_a_name_compiles_and_is_not_obeyed() {
    let app = app_with_model();
    let punctuation = String::from_iter(('!'..='~').filter(char::is_ascii_punctuation));
    let names = [
        format!("{punctuation} \\typeout{{OBEYED}} ^^5ctypeout{{OBEYED}}"),
        "[1cm]* \\end{tabular}} \n\n\\typeout{OBEYED}%".into(),
        "Größe, Łódź, ąę, µs, αΩ, 计算 🚀 \u{ffff}".into(),
        "W".repeat(200),
    ];
    let quoted = |name: &String| serde_json::to_string(name).unwrap();
    let variants = names
        .iter()
        .map(|name| format!("[variants.{}]\n", quoted(name)));
    let name = quoted(&names[0]);
    let sweep = study("model", "work = [1, 13]", 1);
    app.run(
        &format!("name = {name}\n{sweep}{}", variants.collect::<String>()),
        1,
    );
    app.run(SCALING_STUDY, 0);
    app.run(&study_with_a_failure(), 1);
    for line in [
        "show 1 -o names-table.tex",
        "show 2 -o scaling-table.tex",
        "show 3 -o required-table.tex",
        "compare 2 2 -o comparison.tex",
        "plot 1 --x work -o names-in-legend.tex",
        "plot 1 --x variant --scale log -o names-along-x.tex",
        "plot 2 -o scaling.tex",
        "plot 3 -o required.tex",
    ] {
        app.cli(line).exits(0);
    }
    has(app.read("names-table.tex"), r#"Gr{\"{o}}{\ss}e"#);
    has(app.read("scaling-table.tex"), "ranks=4 & 3.00 ms &");
    has(app.read("required-table.tex"), "work=13 & FAILED &");

    let tables = [
        "names-table",
        "scaling-table",
        "required-table",
        "comparison",
    ];
    let figures = ["names-in-legend", "names-along-x", "scaling", "required"];
    let log = compile(&app, "booktabs", &tables)
        + &compile(&app, "booktabs,pgfplots", &[tables, figures].concat());
    assert!(!log.lines().any(|line| line == "OBEYED"), "{log}");

    let svg = app.cli("plot 1 --x work").exits(0).out;
    has(texts_in(&svg).concat(), &punctuation);
}
