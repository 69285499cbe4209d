//! Changes values in a TOML file and keeps its comments.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use toml_edit::{DocumentMut, InlineTable, Item, Table};

use super::location::Step;
use super::syntax::{check_size, parse};
use crate::base::diagnostic::Diagnostic;

/// No experiment nests deeper.
const PATH_STEPS: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Keys and list indices, such as `["sweep", 0, "nx"]`. Index 0 also stands for a lone table.
    pub path: Vec<Step>,
    /// The new value as TOML, such as `[1, 2]`; anything else is taken as text. Null removes it.
    pub value: Option<String>,
}

pub fn edit(source: &str, edits: &[Edit]) -> Result<String, Diagnostic> {
    parse(source)?;
    check_size(
        &edits
            .iter()
            .filter_map(|edit| edit.value.as_deref())
            .collect::<String>(),
    )?;
    let mut document: DocumentMut = source
        .parse()
        .map_err(|error| Diagnostic::new(format!("{error}")))?;
    for Edit { path, value } in edits {
        let value = value
            .as_deref()
            .map(|text| text.trim().parse().unwrap_or_else(|_| text.into()));
        if path.len() > PATH_STEPS || apply(document.as_item_mut(), path, value, true).is_none() {
            return Err(Diagnostic::new(format!(
                "nothing can be set at {}",
                serde_json::json!(path)
            )));
        }
    }
    Ok(document.to_string())
}

fn apply(
    item: &mut Item,
    path: &[Step],
    value: Option<toml_edit::Value>,
    is_root: bool,
) -> Option<()> {
    match path {
        [] => None,
        [Step::Index(0), rest @ ..] if item.is_table_like() && !rest.is_empty() => {
            apply(item, rest, value, false)
        }
        [Step::Index(index), rest @ ..] => apply_in_list(item, *index, rest, value),
        [Step::Key(key)] => {
            let table = item.as_table_like_mut()?;
            match (value, table.get_mut(key)) {
                (None, _) => _ = table.remove(key),
                (Some(mut new), Some(Item::Value(old))) => {
                    *new.decor_mut() = old.decor().clone();
                    *old = new;
                }
                (Some(new), _) => _ = table.insert(key, Item::Value(new.decorated(" ", ""))),
            }
            Some(())
        }
        [Step::Key(key), rest @ ..] => {
            let is_section = is_root && key != "labels"
                || item.as_table().is_some_and(Table::is_implicit) && !is_root;
            let table = item.as_table_like_mut()?;
            if value.is_none() && !table.contains_key(key) {
                return Some(());
            }
            let mut section = Table::new();
            section.set_implicit(true);
            let empty = if is_section {
                Item::Table(section)
            } else {
                Item::Value(InlineTable::new().into())
            };
            apply(table.entry(key).or_insert(empty), rest, value, false)
        }
    }
}

/// An index one past the end adds a table, and no value with no further path removes one.
fn apply_in_list(
    item: &mut Item,
    index: usize,
    rest: &[Step],
    value: Option<toml_edit::Value>,
) -> Option<()> {
    if let Item::Table(table) = item {
        *item = Item::ArrayOfTables([std::mem::take(table)].into_iter().collect());
    }
    if let Item::ArrayOfTables(tables) = item {
        if index == tables.len() && value.is_some() {
            tables.push(Table::new());
        } else if index < tables.len() && rest.is_empty() && value.is_none() {
            tables.remove(index);
            return Some(());
        }
    }
    if rest.is_empty() {
        *item.as_array_mut()?.get_mut(index)? = value?;
        return Some(());
    }
    apply(item.get_mut(index)?, rest, value, false)
}

/// Splits `KEY=VALUE`, as given on a command line.
pub fn parse_assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().into(), value.into()))
}

pub fn to_json(source: &str) -> Result<Json, Diagnostic> {
    Ok(serde_json::json!(parse(source)?))
}

/// The TOML that says the same. A null leaves its key out.
pub fn from_json(text: &str) -> Result<String, Diagnostic> {
    fn drop_nulls(json: &mut Json) {
        match json {
            Json::Object(entries) => {
                entries.retain(|_, value| !value.is_null());
                entries.values_mut().for_each(drop_nulls);
            }
            Json::Array(items) => items.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    let mut json: Json = serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("this is not valid JSON: {error}")).on_line(error.line().max(1))
    })?;
    drop_nulls(&mut json);
    toml::to_string(&json).map_err(|error| {
        Diagnostic::new(format!("this JSON is no experiment: {error}"))
            .help("send an object with a `sweep`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_values_count_towards_the_limit_together() {
        let value = Some(format!("[{}]", "1,".repeat(30_000)));
        let one = Edit {
            path: vec![Step::Key("nx".into())],
            value,
        };
        assert!(edit("", std::slice::from_ref(&one)).is_ok());
        assert!(
            edit("", &[one.clone(), one])
                .unwrap_err()
                .to_string()
                .contains("limit")
        );
    }

    fn edited(source: &str, path: Json, value: Option<&str>) -> String {
        edit(
            source,
            &[Edit {
                path: serde_json::from_value(path).unwrap(),
                value: value.map(Into::into),
            }],
        )
        .unwrap()
    }

    #[test]
    fn edits_keep_comments_and_make_what_is_missing() {
        use serde_json::json;
        let source = "# Why\n[sweep]\nnx = 1 # small\n";
        assert_eq!(
            edited(source, json!(["sweep", 0, "nx"]), Some("[1, 2]")),
            "# Why\n[sweep]\nnx = [1, 2] # small\n"
        );
        assert_eq!(
            edited(source, json!(["sweep", "nx"]), None),
            "# Why\n[sweep]\n"
        );
        assert!(
            edited(source, json!(["run", "timeout"]), Some("5m"))
                .ends_with("[run]\ntimeout = \"5m\"\n")
        );
        let two = edited(source, json!(["sweep", 1, "kernel"]), Some("rma"));
        assert_eq!(
            to_json(&two).unwrap(),
            json!({"sweep": [{"nx": 1}, {"kernel": "rma"}]})
        );
        assert_eq!(
            to_json(&edited(&two, json!(["sweep", 0]), None)).unwrap(),
            json!({"sweep": [{"kernel": "rma"}]})
        );
    }
}
