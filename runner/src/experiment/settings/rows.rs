//! `rows` of a program: how the table that it prints is read.

use itertools::Itertools;
use ranksweep_protocol::Value;
use serde::{Deserialize, Serialize};

use super::metric::{MetricSource, compile};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{plain, suggest};
use crate::experiment::document::Field;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Where a launch's rows are found. It is stored, so fields may only be added, with defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowSource {
    /// A line is a row if it matches one of these, and the first that it matches reads it.
    pub patterns: Vec<String>,
    /// Each of these gives its named groups to the rows below a match of it.
    pub sections: Vec<String>,
    /// The groups that tell one row from another.
    pub keys: Vec<String>,
    /// Those of the keys that count bytes, and are shown as sizes.
    pub sizes: Vec<String>,
    /// The other groups. Each feeds the metric of its name.
    pub metrics: Vec<String>,
    /// The file that holds the table, if the output does not.
    pub file: Option<String>,
    /// Patterns that hold only below a header. They come before `patterns`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<Layout>,
    /// Those of `keys` that count only in a launch in which they have several values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_keys: Vec<String>,
}

/// One of the shapes that a program's table can have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The layout holds from a line that matches this to the next header of any layout.
    pub header: String,
    /// It matches a row. Without one, a table with this header fails its launch.
    pub pattern: Option<String>,
}

impl RowSource {
    /// Reads `rows`, and refuses a group that is neither a key nor one of the program's `metrics`.
    pub(super) fn read(table: &Field, metrics: &[MetricSource]) -> Result<Self> {
        table.allow(&[
            "pattern",
            "keys",
            "sizes",
            "section",
            "file",
            "layouts",
            "more_keys",
        ])?;
        let patterns = table.read("pattern", read_patterns)?.unwrap_or_default();
        let layouts = table.read("layouts", read_layouts)?.unwrap_or_default();
        let of_layouts = layouts.iter().filter_map(|(_, pattern)| pattern.as_ref());
        if patterns.is_empty() && of_layouts.clone().count() == 0 {
            return Err(table.must("needs a `pattern`, which matches one row"));
        }
        let sections = table.read("section", read_patterns)?.unwrap_or_default();
        let all_patterns = || patterns.iter().chain(of_layouts.clone()).chain(&sections);
        let groups = all_patterns().flat_map(|pattern| &pattern.groups);
        let groups = groups.map(String::as_str).unique().collect_vec();

        let Some(key_fields) = table.read("keys", Field::items)? else {
            let error = table.must("needs `keys`, the groups that tell one row from another");
            return Err(error.help(format!("its groups are `{}`", groups.join("`, `"))));
        };
        let more_fields = table.items_of("more_keys");
        let more_keys = read_keys(&more_fields, &groups, metrics)?;
        let keys = read_keys(&[key_fields, more_fields].concat(), &groups, metrics)?;
        for pattern in all_patterns() {
            pattern.check_groups(&keys, metrics)?;
        }
        let is_metric = |group: &String| !keys.contains(group);
        let fed_metrics = groups.into_iter().map(String::from).filter(is_metric);
        let fed_metrics = fed_metrics.collect_vec();
        if fed_metrics.is_empty() {
            let error = table.must("measures nothing, since all its groups are keys");
            return Err(error.help("name a group after one of the program's `metrics`"));
        }
        Ok(Self {
            patterns: patterns.into_iter().map(|pattern| pattern.text).collect(),
            sections: sections.into_iter().map(|pattern| pattern.text).collect(),
            sizes: read_sizes(table, &keys)?,
            keys,
            metrics: fed_metrics,
            file: table.read("file", Field::text)?,
            layouts: layouts.into_iter().map(|(layout, _)| layout).collect(),
            more_keys,
        })
    }

    /// Every pattern by which its rows are found.
    pub fn all_patterns(&self) -> impl Iterator<Item = &String> {
        let layouts = self.layouts.iter();
        let of_layouts = layouts.flat_map(|layout| layout.pattern.iter().chain([&layout.header]));
        self.patterns.iter().chain(&self.sections).chain(of_layouts)
    }
}

/// Reads a key as a number where it is one, so that `1e3`, `1000.0` and `1000` are one key.
///
/// Anything else stays text: `0x10`, `NaN`, and a whole number with too many digits to hold.
pub fn key_value(word: &str) -> Value {
    let has_only_digits = word
        .trim_start_matches(['+', '-'])
        .bytes()
        .all(|byte| byte.is_ascii_digit());
    // Fortran's exponent needs its sign here, since `3d7` is more likely a name.
    let spelled = word.replace("D+", "e+").replace("D-", "e-");
    match (word.parse(), spelled.parse::<f64>()) {
        (Ok(whole), _) => Value::Integer(whole),
        (_, Ok(number)) if number.is_finite() && !has_only_digits => {
            let number = Value::Number(number);
            number.as_i64().map_or(number, Value::Integer)
        }
        _ => Value::Text(plain(word)),
    }
}

/// A pattern as the settings give it.
struct Pattern<'a> {
    field: Field<'a>,
    text: String,
    /// The names of its groups.
    groups: Vec<String>,
}

/// Reads one pattern, or a list of them.
fn read_patterns<'a>(field: &Field<'a>) -> Result<Vec<Pattern<'a>>> {
    let mut patterns = Vec::new();
    for field in field.items()? {
        let regex = compile(&field)?;
        let groups = regex.capture_names().flatten().map(String::from);
        let groups = groups.collect_vec();
        if groups.is_empty() {
            return Err(field.must("needs named groups, as in '^(?<size>\\d+) +(?<time>\\S+)'"));
        }
        patterns.push(Pattern {
            field,
            text: regex.as_str().into(),
            groups,
        });
    }
    Ok(patterns)
}

/// Reads each layout, with its pattern as the settings give it.
fn read_layouts<'a>(list: &Field<'a>) -> Result<Vec<(Layout, Option<Pattern<'a>>)>> {
    let mut layouts = Vec::new();
    for table in list.items()? {
        table.allow(&["header", "pattern"])?;
        let Some(header) = table.read("header", compile)? else {
            return Err(table.must("needs a `header`, which matches the line above the rows"));
        };
        let mut patterns = table.read("pattern", read_patterns)?.unwrap_or_default();
        if patterns.len() > 1 {
            return Err(table.must("may have only one `pattern` for a `header`"));
        }
        let pattern = patterns.pop();
        let layout = Layout {
            header: header.as_str().into(),
            pattern: pattern.as_ref().map(|pattern| pattern.text.clone()),
        };
        layouts.push((layout, pattern));
    }
    Ok(layouts)
}

impl Pattern<'_> {
    /// Refuses a group that would have no effect, or would give a metric a second source.
    fn check_groups(&self, keys: &[String], metrics: &[MetricSource]) -> Result<()> {
        for group in self.groups.iter().filter(|group| !keys.contains(group)) {
            match metrics.iter().find(|metric| metric.name == *group) {
                None => {
                    let message = format!("the group `{group}` is neither a key nor a metric");
                    let help =
                        format!("list it in `keys`, declare metrics.{group}, or drop its name");
                    return Err(self.field.error(message).help(help));
                }
                Some(metric) if metric.pattern.is_some() => {
                    let message =
                        format!("the group `{group}` feeds a metric that has its own `pattern`");
                    return Err(self.field.error(message).help("drop one of the two"));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}

fn read_keys(fields: &[Field], groups: &[&str], metrics: &[MetricSource]) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    for field in fields {
        let key = field.name()?;
        if !groups.contains(&key.as_str()) {
            let error = field.must(format!("lists `{key}`, but no group has that name"));
            return Err(error.help(suggest(&key, groups.iter().copied())));
        }
        if keys.contains(&key) {
            return Err(field.must(format!("lists `{key}` twice")));
        }
        let is_fed_by_key = |metric: &MetricSource| metric.name == key && metric.pattern.is_none();
        if metrics.iter().any(is_fed_by_key) {
            let error = field.must(format!("lists `{key}`, which is also a metric"));
            return Err(error.help("a group is either a key or a metric"));
        }
        keys.push(key);
    }
    Ok(keys)
}

fn read_sizes(table: &Field, keys: &[String]) -> Result<Vec<String>> {
    let read_size = |field: &Field| {
        let name = field.name()?;
        if !keys.contains(&name) {
            let error = field.must(format!("lists `{name}`, which is not among the `keys`"));
            return Err(error.help(suggest(&name, keys.iter().map(String::as_str))));
        }
        Ok(name)
    };
    table.items_of("sizes").iter().map(read_size).collect()
}
