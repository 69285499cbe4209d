//! Changes values in a TOML file and keeps its comments.

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, TomlError, Value};

use super::comments;
use super::location::Step;
use super::syntax::{check_size, parse};
use crate::base::diagnostic::Diagnostic;

/// No experiment nests deeper.
const PATH_STEPS: usize = 8;

/// A change of one value in an experiment's text.
#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Keys and list indices, such as `["sweep", 0, "nx"]`. Index 0 also stands for a lone table.
    pub path: Vec<Step>,
    /// The new value as TOML, such as `[1, 2]`; anything else is taken as text. Null removes it.
    pub value: Option<String>,
}

/// Applies the edits in order. Tables on an edit's path are made where they are missing, and one
/// that loses its last key goes too, unless it means something when empty. No comment is lost.
pub fn edit(source: &str, edits: &[Edit]) -> Result<String, Diagnostic> {
    // This gives better errors than the parser that keeps comments.
    parse(source)?;
    let new_values = edits.iter().filter_map(|edit| edit.value.as_deref());
    check_size(&new_values.collect::<String>())?;
    let mut document = EditedDocument::parse(source)?;
    for Edit { path, value } in edits {
        document.set(path, value.as_deref().map(toml_or_text))?;
    }
    // This comes last, so that a table keeps its place if a later edit fills it again.
    for removal in edits.iter().filter(|edit| edit.value.is_none()) {
        for length in (1..removal.path.len()).rev() {
            let table_path = &removal.path[..length];
            if document.has_empty_table(table_path) && !stands_when_empty(table_path) {
                document.set(table_path, None)?;
            }
        }
    }
    Ok(document.text)
}

/// A document, and the text that it is written as.
struct EditedDocument {
    tree: DocumentMut,
    text: String,
}

impl EditedDocument {
    fn parse(source: &str) -> Result<Self, Diagnostic> {
        let tree: DocumentMut = source
            .parse()
            .map_err(|error: TomlError| Diagnostic::new(error.to_string()))?;
        let text = tree.to_string();
        Ok(Self { tree, text })
    }

    fn set(&mut self, path: &[Step], value: Option<Value>) -> Result<(), Diagnostic> {
        // A document is a table, and must not be turned into a list.
        let is_possible = matches!(path, [Step::Key(_), ..]) && path.len() <= PATH_STEPS;
        if !is_possible || apply(self.tree.as_item_mut(), path, value, true).is_none() {
            let path = serde_json::json!(path);
            return Err(Diagnostic::new(format!("nothing can be set at {path}")));
        }
        let new_text = self.tree.to_string();
        match comments::restore_lost(&self.text, &new_text) {
            Some(with_comments) => *self = Self::parse(&with_comments)?,
            None => self.text = new_text,
        }
        Ok(())
    }

    fn has_empty_table(&self, path: &[Step]) -> bool {
        let item = (path.iter()).try_fold(self.tree.as_item(), |item, step| match step {
            Step::Index(0) if item.is_table_like() => Some(item),
            Step::Index(index) => item.get(index),
            Step::Key(key) => item.get(key),
        });
        let table = item.and_then(Item::as_table_like);
        table.is_some_and(TableLike::is_empty)
    }
}

/// Whether the table at `path` is a thing of its own, such as a sweep or a variant, and not just
/// a group of keys.
fn stands_when_empty(path: &[Step]) -> bool {
    match path {
        [.., Step::Index(_)] => true,
        [Step::Key(key)] => key == "sweep" || key == "require",
        [Step::Key(key), _name] => key == "variants" || key == "programs",
        _ => false,
    }
}

fn toml_or_text(text: &str) -> Value {
    text.trim().parse().unwrap_or_else(|_| text.into())
}

/// Sets or removes the value at `path` below `item`. It gives `None` if the path leads nowhere.
fn apply(item: &mut Item, path: &[Step], value: Option<Value>, is_root: bool) -> Option<()> {
    match path {
        [] => None,
        [Step::Index(0), rest @ ..] if item.is_table_like() && !rest.is_empty() => {
            apply(item, rest, value, false)
        }
        [Step::Index(index), rest @ ..] => apply_in_list(item, *index, rest, value),
        [Step::Key(key)] => {
            set_entry(item.as_table_like_mut()?, key, value);
            Some(())
        }
        [Step::Key(key), rest @ ..] => {
            let empty_table = empty_table_under(item, key, is_root);
            let table = item.as_table_like_mut()?;
            if value.is_none() && !table.contains_key(key) {
                return Some(());
            }
            apply(table.entry(key).or_insert(empty_table), rest, value, false)
        }
    }
}

/// Sets or removes an entry. A value that is replaced hands on the comment behind it.
fn set_entry(table: &mut dyn TableLike, key: &str, value: Option<Value>) {
    let Some(value) = value else {
        table.remove(key);
        return;
    };
    match (table.get_mut(key), value) {
        (Some(Item::Table(section)), Value::InlineTable(entries)) if !entries.is_empty() => {
            replace_entries(section, entries);
        }
        (Some(Item::Value(replaced)), mut value) => {
            *value.decor_mut() = replaced.decor().clone();
            *replaced = value;
        }
        (_, value) => {
            // A section's key has the spacing of a header, so it is not used again.
            table.remove(key);
            table.insert(key, Item::Value(value.decorated(" ", "")));
        }
    }
}

/// Gives a section these entries and no others. Those that it had keep their lines.
fn replace_entries(section: &mut Table, entries: InlineTable) {
    section.retain(|key, _| entries.contains_key(key));
    for (key, value) in entries {
        set_entry(section, &key, Some(value));
    }
}

/// A new table for `key` of `parent`, as people write it there: a `[section]`, or in braces.
fn empty_table_under(parent: &Item, key: &str, is_root: bool) -> Item {
    // More of these get added to the end of a file, which TOML allows only after `[[require]]`.
    if is_root && key == "require" {
        return Item::ArrayOfTables(Default::default());
    }
    let is_section = if is_root {
        key != "labels"
    } else {
        parent.as_table().is_some_and(Table::is_implicit)
    };
    if !is_section {
        return Item::Value(InlineTable::new().into());
    }
    let mut section = Table::new();
    section.set_implicit(true);
    Item::Table(section)
}

/// Applies an edit to the item at `index` of a list, or of a lone table that becomes a list.
///
/// An index one past the end adds a table. No value, with no further path, removes one.
fn apply_in_list(item: &mut Item, index: usize, rest: &[Step], value: Option<Value>) -> Option<()> {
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
    if let Some(array) = item.as_array_mut() {
        if rest.is_empty() {
            array.get(index)?;
            match value {
                Some(value) => array.replace(index, value),
                None => array.remove(index),
            };
            return Some(());
        }
        if index == array.len() && value.is_some() {
            array.push(InlineTable::new());
        }
    }
    apply(item.get_mut(index)?, rest, value, false)
}

#[derive(Debug, thiserror::Error)]
#[error("write it as KEY=VALUE")]
pub struct NoAssignment;

/// Splits `KEY=VALUE`, as given on a command line.
pub fn parse_assignment(text: &str) -> Result<(String, String), NoAssignment> {
    let (key, value) = text.split_once('=').ok_or(NoAssignment)?;
    Ok((key.trim().into(), value.into()))
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};
    use serde_json::Value as Json;

    use super::*;
    use crate::experiment::document::to_json;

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

    #[test]
    fn every_short_path_is_refused_or_leaves_valid_toml() {
        let keys = ["sweep", "nx", "require"].map(|key| Step::Key(key.into()));
        let steps = [&keys[..], &[Step::Index(0), Step::Index(1)]].concat();
        let paths = (1..=3).flat_map(|length| {
            itertools::repeat_n(steps.clone(), length).multi_cartesian_product()
        });
        let sources = [
            "",
            "[sweep]\nnx = [1, 2] # small",
            "[[sweep]]\nnx = { from = 1 }",
            "sweep.nx = 1",
            "sweep = [{ nx = 1 }]",
        ];
        let values = [None, Some("1"), Some("{ nx = 1 }")];
        for (path, source, value) in iproduct!(paths, sources, values) {
            let starts_with_index = matches!(path[0], Step::Index(_));
            let value = value.map(Into::into);
            let edits = [Edit { path, value }];
            if let Ok(text) = edit(source, &edits) {
                assert!(!starts_with_index, "{edits:?} on {source:?}");
                assert!(parse(&text).is_ok(), "{edits:?} on {source:?}: {text}");
            }
        }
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
            "# Why\n[sweep]\n# small\n"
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
