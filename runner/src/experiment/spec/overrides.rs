//! What the command line changes in a file before it is submitted.

use std::fmt::Display;

use ranksweep_protocol::{KernelInfo, ParamKind};

use super::draft::TOP_KEYS;
use super::setting::SETTING_TABLES;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::{Document, Edit, Field, Step, edit, parse};

/// The keys of `[run]` that `--set` takes without their section.
const RUN_KEYS: [&str; 4] = ["launches", "timeout", "launcher", "mca"];

/// Those that it takes so only where no program has a parameter of the same name.
const SHARED_KEYS: [&str; 2] = ["revision", "profile"];

/// Applies `--set` and `--label`. A key that names no section goes to `[run]` or to every sweep.
pub fn overridden(
    source: &str,
    sets: &[(String, String)],
    labels: &[(String, String)],
) -> Result<String, Diagnostic> {
    if sets.is_empty() && labels.is_empty() {
        return Ok(source.into());
    }
    let file = parse(source)?;
    let sweeps = match file.get("sweep") {
        Some(toml::Value::Array(sweeps)) => sweeps.iter().map(Some).collect(),
        sweep => vec![sweep],
    };
    let mut edits = Vec::new();
    for (name, value) in sets {
        let is_run_key = is_shared_key(name) && !sweeps_over(&file, name);
        let in_run = format!("run.{name}");
        let name = if is_run_key { &in_run } else { name };
        // TOML would read the hash `12e3456` and the tag `1.10` as numbers.
        let is_revision =
            name == "run.revision" || name.starts_with("variants.") && name.ends_with(".revision");
        let needs_quotes = is_revision && !value.starts_with(['"', '\'', '[']);
        let paths = paths_of_setting(name, value, &sweeps);
        for path in paths.unwrap_or_else(|| paths_of(name, sweeps.len())) {
            let value = Some(if needs_quotes {
                quoted(value)
            } else {
                value.clone()
            });
            edits.push(Edit { path, value });
        }
    }
    for (name, value) in labels {
        edits.push(Edit {
            path: vec![key("labels"), key(name)],
            value: Some(quoted(value)),
        });
    }
    edit(source, &edits)
}

/// Whether a sweep gives a key, which is then a parameter of its program.
fn sweeps_over(file: &toml::Table, key: &str) -> bool {
    let gives_it = |sweep: &toml::Value| {
        let in_params = sweep.get("params").and_then(|params| params.get(key));
        sweep.get(key).or(in_params).is_some()
    };
    match file.get("sweep") {
        Some(toml::Value::Array(sweeps)) => sweeps.iter().any(gives_it),
        sweep => sweep.is_some_and(gives_it),
    }
}

/// Whether a `--set` is a bare key of `[run]` that a program may have as a parameter too.
pub fn is_shared_key(name: &str) -> bool {
    SHARED_KEYS.contains(&name)
}

/// Whether a sweep runs a program that has its own parameter `key`, in the file or among `kernels`.
pub fn has_parameter(source: &str, key: &str, kernels: &[KernelInfo]) -> Result<bool, Diagnostic> {
    let document = Document::parse(source)?;
    let root = document.root();
    let has_it = |sweep: &Field| {
        let name = sweep.value.get("kernel").and_then(toml::Value::as_str);
        let name = name.unwrap_or_default().trim();
        let in_file = root.value.get("programs").and_then(|all| all.get(name));
        match in_file.filter(|program| program.get("stored").is_none()) {
            Some(program) => (program.get("params")).is_some_and(|it| it.get(key).is_some()),
            None => (kernels.iter())
                .any(|it| it.name.eq_ignore_ascii_case(name) && it.param(key).is_some()),
        }
    };
    Ok(root.items_of("sweep").iter().any(has_it))
}

/// The places that the `--set` of a setting stands for, or `None` if `name` is no setting.
///
/// It replaces the axis of that name in each sweep that has one. The other sweeps get a list or a
/// range as a new axis, and a single value by way of `[run]`.
fn paths_of_setting(
    name: &str,
    value: &str,
    sweeps: &[Option<&toml::Value>],
) -> Option<Vec<Vec<Step>>> {
    let parts: Vec<&str> = name.split('.').collect();
    let (setting, range_key) = match parts[..] {
        ["bind" | "build", ..] => parts.split_at(1),
        [table, _, ..] if SETTING_TABLES.contains(&table) => parts.split_at(2),
        _ => return None,
    };
    let is_axis = !range_key.is_empty() || value.trim_start().starts_with(['[', '{']);
    let quoted_name = setting.join(".");
    let mut paths = Vec::new();
    let mut is_for_run = false;
    for (index, &sweep) in sweeps.iter().enumerate() {
        let spellings: [&[&str]; 2] = [setting, &[&quoted_name]];
        let written = spellings.into_iter().find(|keys| gives(sweep, keys));
        if written.is_some() || is_axis {
            let keys = written.unwrap_or(setting).iter().chain(range_key);
            let start = [key("sweep"), Step::Index(index)].into_iter();
            paths.push(start.chain(keys.map(|part| key(part))).collect());
        } else {
            is_for_run = true;
        }
    }
    paths.extend(is_for_run.then(|| [vec![key("run")], steps(&parts)].concat()));
    Some(paths)
}

/// Whether a sweep has a value under these nested keys: directly, in a `zip` or in `derive`.
fn gives(sweep: Option<&toml::Value>, keys: &[&str]) -> bool {
    let Some(sweep) = sweep else { return false };
    let zips = match sweep.get("zip") {
        Some(toml::Value::Array(zips)) => zips.iter().collect(),
        zip => Vec::from_iter(zip),
    };
    let mut tables = zips.into_iter().chain(sweep.get("derive")).chain([sweep]);
    tables.any(|table| keys.iter().try_fold(table, |it, key| it.get(key)).is_some())
}

/// The places in a file that the dotted name of a `--set` stands for.
fn paths_of(name: &str, sweep_count: usize) -> Vec<Vec<Step>> {
    let parts: Vec<&str> = name.split('.').collect();
    let in_every_sweep = |parts: &[&str]| {
        (0..sweep_count)
            .map(|index| [vec![key("sweep"), Step::Index(index)], steps(parts)].concat())
            .collect()
    };
    match &parts[..] {
        ["sweep" | "require", index, ..] if index.parse::<usize>().is_ok() => vec![steps(&parts)],
        ["sweep", rest @ ..] => in_every_sweep(rest),
        // Alone, it is a program's parameter of that name.
        ["programs"] => in_every_sweep(&parts),
        // A program may have a parameter of this name.
        ["require" | "best"] => in_every_sweep(&parts),
        // These sections hold no lists of tables, so a number is the name of a variant or label.
        [first, ..] if TOP_KEYS.contains(first) => {
            vec![parts.iter().map(|part| key(part)).collect()]
        }
        [first, ..] if RUN_KEYS.contains(first) => vec![[vec![key("run")], steps(&parts)].concat()],
        _ => in_every_sweep(&parts),
    }
}

fn key(name: &str) -> Step {
    Step::Key(name.into())
}

/// Takes each part that is a number as a place in a list, and the others as keys.
fn steps(parts: &[&str]) -> Vec<Step> {
    let step = |part: &&str| part.parse().map_or_else(|_| key(part), Step::Index);
    parts.iter().map(step).collect()
}

/// Puts a file's content in place of each `"@FILE"` that a parameter for a file's content has.
pub fn inline_files<E: Display>(
    source: &str,
    kernels: &[KernelInfo],
    read: impl Fn(&str) -> Result<String, E>,
) -> Result<String, Diagnostic> {
    let document = Document::parse(source)?;
    let mut edits = Vec::new();
    for sweep in document.root().items_of("sweep") {
        for item in values_for_files(&sweep, kernels) {
            let Some(path) = item.value.as_str().and_then(|text| text.strip_prefix('@')) else {
                continue;
            };
            let content = read(path).map_err(|why| {
                item.must(format!(
                    "names the file {path}, which cannot be read: {why}"
                ))
            })?;
            edits.push(Edit {
                path: item.location.path().into(),
                value: Some(quoted(&content)),
            });
        }
    }
    if edits.is_empty() {
        Ok(source.into())
    } else {
        edit(source, &edits)
    }
}

/// The values that a sweep gives to those of its kernel's parameters that hold a file's content.
fn values_for_files<'a>(sweep: &Field<'a>, kernels: &[KernelInfo]) -> Vec<Field<'a>> {
    let kernel_name = sweep.value.get("kernel").and_then(toml::Value::as_str);
    let kernel_name = kernel_name.unwrap_or_default().trim();
    let file_params = kernels
        .iter()
        .filter(|kernel| kernel.name.eq_ignore_ascii_case(kernel_name))
        .flat_map(|kernel| &kernel.params)
        .filter(|param| param.kind == ParamKind::Text { file: true });

    let mut tables = sweep.items_of("zip");
    tables.push(sweep.clone());
    let params_tables: Vec<_> = tables
        .iter()
        .filter_map(|table| table.get("params"))
        .collect();
    tables.extend(params_tables);
    file_params
        .flat_map(|param| tables.iter().flat_map(|table| table.items_of(&param.name)))
        .collect()
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::document::to_json;

    #[test]
    fn keys_find_their_section_and_labels_stay_text() {
        let pairs = |pairs: &[(&str, &str)]| {
            pairs
                .iter()
                .map(|&(key, value)| (key.into(), value.into()))
                .collect::<Vec<_>>()
        };
        let sets = pairs(&[
            ("nx", "[1, 2]"),
            ("sweep.1.ny", "3"),
            ("launches", "4"),
            ("variants.pr.build", "x-1"),
            ("track", "false"),
        ]);
        let text = overridden(
            "[[sweep]]\n[[sweep]]\n",
            &sets,
            &pairs(&[("commit", "1e10")]),
        )
        .unwrap();
        let expected = serde_json::json!({
            "track": false, "labels": {"commit": "1e10"}, "sweep": [{"nx": [1, 2]}, {"nx": [1, 2], "ny": 3}],
            "run": {"launches": 4}, "variants": {"pr": {"build": "x-1"}},
        });
        assert_eq!(to_json(&text).unwrap(), expected);
    }
}
