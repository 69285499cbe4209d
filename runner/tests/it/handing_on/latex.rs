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

#[test]
fn a_paper_can_take_one_table_of_one_sweep() {
    let app = app_with_model();
    let sweep = |name, work| {
        format!(
            "[[sweep]]\nname = '{name}'\nkernel = 'model'\nwork = {work}\nranks = [1, 2]\n\
             scaling = 'strong'\n"
        )
    };
    let required = "[[require]]\nmetric = 'time'\nmax = '1 s'\n[run]\nlaunches = 1\n";
    app.run(&(sweep("small", 8) + &sweep("large", 18) + required), 0);
    let tables = |text: &str| text.matches(r"\begin{tabular}").count();

    app.cli("show 1 --table scaling --sweep large -o scaling.tex")
        .exits(0);
    let scaling = app.read("scaling.tex");
    assert_eq!(tables(&scaling), 1, "{scaling}");
    has(
        &scaling,
        "\\toprule\nranks & time & speed-up & efficiency \\\\\n\\midrule\n\
         1 & 19.0 ms & 1.00 & 100\\% \\\\\n2 & 10.0 ms & 1.90 & 95\\% \\\\\n\\bottomrule",
    );
    compile(&app, "booktabs", &["scaling"]);
    let both = app.cli("show 1 --table scaling --format latex").exits(0);
    assert_eq!(tables(&both.out), 2);
    let markdown = app.cli("show 1 --table requirements --format md").exits(0);
    assert!(markdown.out.contains("| margin") && !markdown.out.contains("| speed-up"));

    app.cli("show 1 --table best -o scaling.tex")
        .refuses("they have `requirements`, `points`, `scaling`");
    assert_eq!(app.read("scaling.tex"), scaling);
    app.cli("show 1 --table points -o points.csv")
        .refuses("one table alone");
    app.cli("show 1 1 --table points -o points.html")
        .refuses("one table alone");
    app.cli("show 1 --sweep large").refuses("go by sweeps");
    app.cli("show 1 --table requirements --metric time")
        .refuses("go by metrics");
}

#[test]
fn a_name_stands_for_every_sweep_that_has_it() {
    let app = app_with_model();
    let sweep = |keys| format!("[[sweep]]\nkernel = 'model'\nranks = [1, 2]\n{keys}\n");
    let sweeps = sweep("work = 8") + &sweep("work = 18\nscaling = 'strong'");
    app.run(&(sweeps + "[run]\nlaunches = 1\n"), 0);
    let points = app.cli("show 1 --table points --sweep model").exits(0).out;
    has(&points, "9.00 ms");
    has(&points, "19.0 ms");
    app.cli("plot 1 --sweep model --metric speedup -o speedup.tex")
        .exits(0);
    app.cli("show 1 --table scaling --sweep 1")
        .refuses("nothing of the table `scaling` fits");
}

#[test]
fn backticks_mark_code_and_are_never_quotes() {
    let app = app_with_model();
    let variants = "[variants.'a `b_c` d']\n[variants.'e`f']\n";
    let required = "[[require]]\nmetric = 'time'\nmax = '1 ms'\n";
    app.run(&(study("model", "", 1) + variants + required), 3);
    app.cli("show 1 -o table.tex").exits(0);
    has(app.read("table.tex"), r"a \texttt{b\_c} d");
    has(app.read("table.tex"), r"e{\`{}}f");
    compile(&app, "booktabs", &["table"]);
    let markdown = app.cli("show 1 --format md").exits(0).out;
    has(markdown, "The gate failed on `time`.");
}
