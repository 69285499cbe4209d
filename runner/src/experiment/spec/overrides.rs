//! What the command line changes in a file before it is submitted.

use ranksweep_protocol::{KernelInfo, ParamKind};

use super::Result;
use crate::experiment::document::{Edit, Field, Step, edit, parse};

const SECTIONS: [&str; 8] = [
    "name", "labels", "track", "priority", "schedule", "variants", "run", "compare",
];
const RUN_KEYS: [&str; 6] = ["launches", "timeout", "launcher", "bind", "build", "mca"];

/// Applies `--set` and `--label`. A key that names no section goes to `[run]` or to every sweep.
pub fn overridden(
    source: &str,
    sets: &[(String, String)],
    labels: &[(String, String)],
) -> Result<String> {
    if sets.is_empty() && labels.is_empty() {
        return Ok(source.into());
    }
    let sweeps = parse(source)?
        .get("sweep")
        .and_then(toml::Value::as_array)
        .map_or(1, Vec::len);
    let key = |name: &str| Step::Key(name.into());
    let mut edits = Vec::new();
    for (name, value) in sets {
        let parts: Vec<&str> = name.split('.').collect();
        let steps = |parts: &[&str]| {
            parts
                .iter()
                .map(|part| part.parse().map_or_else(|_| key(part), Step::Index))
                .collect::<Vec<_>>()
        };
        let paths = match parts[..] {
            [first, ..] if SECTIONS.contains(&first) => {
                vec![parts.iter().map(|part| key(part)).collect()]
            }
            ["sweep", index, ..] if index.parse::<usize>().is_ok() => vec![steps(&parts)],
            [first, ..] if RUN_KEYS.contains(&first) => {
                vec![[vec![key("run")], steps(&parts)].concat()]
            }
            _ => {
                let within = steps(parts.strip_prefix(&["sweep"]).unwrap_or(&parts));
                (0..sweeps)
                    .map(|index| [&[key("sweep"), Step::Index(index)], &within[..]].concat())
                    .collect()
            }
        };
        edits.extend(paths.into_iter().map(|path| Edit {
            path,
            value: Some(value.clone()),
        }));
    }
    for (name, value) in labels {
        edits.push(Edit {
            path: vec![key("labels"), key(name)],
            value: Some(quoted(value)),
        });
    }
    edit(source, &edits)
}

/// Puts a file's content in place of each `"@FILE"` that a parameter for a file's content has.
pub fn inline_files(
    source: &str,
    kernels: &[KernelInfo],
    read: impl Fn(&str) -> std::result::Result<String, String>,
) -> Result<String> {
    let table = toml::Value::Table(parse(source)?);
    let mut edits = Vec::new();
    for sweep in Field::root(source, &table)
        .get("sweep")
        .map(|all| all.any_items())
        .unwrap_or_default()
    {
        let kernel = kernels.iter().find(|kernel| {
            sweep.value.get("kernel").and_then(toml::Value::as_str) == Some(&kernel.name)
        });
        for param in kernel
            .iter()
            .flat_map(|kernel| &kernel.params)
            .filter(|param| param.kind == ParamKind::Text { file: true })
        {
            let field = sweep
                .get(&param.name)
                .or_else(|| sweep.get("params")?.get(&param.name));
            for item in field.map(|field| field.any_items()).unwrap_or_default() {
                let Some(path) = item.value.as_str().and_then(|text| text.strip_prefix('@')) else {
                    continue;
                };
                let content = read(path).map_err(|why| {
                    item.must(format!(
                        "names the file {path}, which cannot be read: {why}"
                    ))
                })?;
                edits.push(Edit {
                    path: item.path().into(),
                    value: Some(quoted(&content)),
                });
            }
        }
    }
    if edits.is_empty() {
        Ok(source.into())
    } else {
        edit(source, &edits)
    }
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
