//! The tables that end each page in `docs/kernels` are the catalog's. `UPDATE_DOCS=1` rewrites them.

use ranksweep_protocol::{Better, KernelInfo, ParamInfo, ParamKind, Value};

use crate::support::CATALOG;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/kernels");
const MARK: &str =
    "<!-- The rest comes from the catalog: UPDATE_DOCS=1 cargo test -p ranksweep-worker docs -->\n";

#[test]
fn the_docs_list_the_parameters_and_metrics_of_the_catalog() {
    for entry in std::fs::read_dir(FOLDER).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name == "README" {
            continue;
        }
        let kernel = CATALOG.kernels.iter().find(|kernel| kernel.name == name);
        let kernel = kernel.unwrap_or_else(|| panic!("{name}.md is about no kernel"));
        let page = std::fs::read_to_string(&path).unwrap();
        let prose = page.split(MARK).next().unwrap().trim_end();
        let current = format!("{prose}\n\n{MARK}\n{}", tables(kernel));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, current).unwrap();
        } else {
            assert!(
                page == current,
                "{name}.md is out of date: run this with UPDATE_DOCS=1"
            );
        }
    }
}

fn tables(kernel: &KernelInfo) -> String {
    let params = kernel.params.iter().map(|param| {
        [
            format!("`{}`", param.name),
            default(param),
            values(&param.kind),
            param.help.clone(),
        ]
    });
    let metrics = kernel.metrics.iter().map(|metric| {
        let better = if metric.better == Better::Lower {
            "lower"
        } else {
            "higher"
        };
        [
            format!("`{}`", metric.name),
            metric.unit.clone(),
            better.into(),
            metric.help.clone(),
        ]
    });
    let params = table("Parameters", "Name | Default | Values | Meaning", params);
    format!(
        "{params}\n{}",
        table("Metrics", "Name | Unit | Better | Meaning", metrics)
    )
}

fn table(title: &str, header: &str, rows: impl Iterator<Item = [String; 4]>) -> String {
    let rows: String = rows
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect();
    format!("## {title}\n\n| {header} |\n|---|---|---|---|\n{rows}")
}

/// A parameter's default, as one would write it in an experiment.
fn default(param: &ParamInfo) -> String {
    match (&param.kind, param.default.as_ref().unwrap()) {
        (ParamKind::Size { .. }, &Value::Integer(bytes)) => format!("`\"{}\"`", size(bytes)),
        (ParamKind::Duration { .. }, seconds) => format!("`\"{seconds}s\"`"),
        (_, Value::Text(text)) => format!("`\"{text}\"`"),
        (_, value) => format!("`{value}`"),
    }
}

fn values(kind: &ParamKind) -> String {
    match kind {
        ParamKind::Integer { min, max } => range(*min, *max, whole),
        ParamKind::Size { min, max } => range(*min, *max, size),
        ParamKind::Number { min, max } | ParamKind::Duration { min, max } => {
            range(*min, *max, |number| number.to_string())
        }
        ParamKind::Choice { values } => format!("`{}`", values.join("`, `")),
        ParamKind::Flag => "`true`, `false`".into(),
        ParamKind::Text { .. } => "text".into(),
    }
}

fn range<T>(min: Option<T>, max: Option<T>, show: fn(T) -> String) -> String {
    let end = max.map_or("or more".into(), |max| format!("to {}", show(max)));
    format!("{} {end}", show(min.unwrap()))
}

fn whole(number: i64) -> String {
    match number.unsigned_abs() {
        _ if number == i64::MAX => "2^63 − 1".into(),
        large @ 1024.. if large.is_power_of_two() => format!("2^{}", large.ilog2()),
        _ => number.to_string(),
    }
}

fn size(bytes: i64) -> String {
    let power = bytes.trailing_zeros() / 10;
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power as usize];
    format!("{}{unit}", bytes >> (10 * power))
}
