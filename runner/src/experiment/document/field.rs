//! A value in a TOML file that knows where it stands.

use ranksweep_protocol::{ParamKind, Value};
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{check_name, clip, suggest};

/// One step of a path into a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(untagged)]
pub enum Step {
    Index(usize),
    Key(String),
}

#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub value: &'a toml::Value,
    source: &'a str,
    path: Vec<Step>,
}

type Result<T> = std::result::Result<T, Diagnostic>;

impl<'a> Field<'a> {
    pub fn root(source: &'a str, value: &'a toml::Value) -> Self {
        Self {
            value,
            source,
            path: Vec::new(),
        }
    }

    fn child(&self, step: Step, value: &'a toml::Value) -> Self {
        Self {
            value,
            source: self.source,
            path: [&self.path[..], &[step]].concat(),
        }
    }

    /// The key that it, or the list that holds it, stands under.
    pub fn key(&self) -> &str {
        let key = self.path.iter().rev().find_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        });
        key.unwrap_or("the file")
    }

    pub fn path(&self) -> &[Step] {
        &self.path
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        self.value
            .get(key)
            .map(|value| self.child(Step::Key(key.into()), value))
    }

    /// Reads the value under `key`, if there is one.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// The deepest field on the way along `keys`.
    pub fn nearest(&self, keys: &[&str]) -> Self {
        match keys
            .split_first()
            .and_then(|(key, rest)| Some((self.get(key)?, rest)))
        {
            Some((child, rest)) => child.nearest(rest),
            None => self.clone(),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.locate(Diagnostic::new(message), false)
    }

    /// An error whose message continues from the key's name.
    pub fn must(&self, predicate: impl std::fmt::Display) -> Diagnostic {
        self.error(format!("`{}` {predicate}", clip(self.key(), 80)))
    }

    pub fn key_error(&self, message: impl Into<String>) -> Diagnostic {
        self.locate(Diagnostic::new(message), true)
    }

    /// Spans are looked up only for an error, so reading needs none.
    fn locate(&self, found: Diagnostic, at_key: bool) -> Diagnostic {
        let Ok(document) = toml_edit::Document::parse(self.source) else {
            return found;
        };
        let (mut item, mut span) = (document.as_item(), None);
        for step in &self.path {
            let (key, next) = match step {
                Step::Key(key) => (
                    item.as_table_like().and_then(|table| table.key(key)),
                    item.get(key),
                ),
                Step::Index(index) => (None, item.get(index)),
            };
            let Some(next) = next else { break };
            let key_span = key.and_then(toml_edit::Key::span);
            span = if at_key {
                key_span.or(next.span())
            } else {
                next.span().or(key_span)
            }
            .or(span);
            item = next;
        }
        found.at(self.source, span.unwrap_or_default())
    }

    pub fn entries(&self) -> Result<Vec<Self>> {
        let table = self
            .value
            .as_table()
            .ok_or_else(|| self.must("must be a table, such as { key = value }"))?;
        Ok(table
            .iter()
            .map(|(key, value)| self.child(Step::Key(key.clone()), value))
            .collect())
    }

    /// Refuses anything but a table with some of these keys.
    pub fn allow(&self, keys: &[&str]) -> Result<&Self> {
        match self
            .entries()?
            .iter()
            .find(|entry| !keys.contains(&entry.key()))
        {
            Some(entry) => Err(entry.unknown_key(keys)),
            None => Ok(self),
        }
    }

    pub fn unknown_key(&self, known: &[&str]) -> Diagnostic {
        let message = format!("unknown key `{}`", clip(self.key(), 80));
        self.key_error(message)
            .help(suggest(self.key(), known.iter().copied()))
    }

    /// A list's items, or a lone value as a list of one.
    pub fn items(&self) -> Result<Vec<Self>> {
        match self.value.as_array() {
            None => Ok(vec![self.clone()]),
            Some(items) if items.is_empty() => Err(self
                .must("is an empty list")
                .help("give it a value, or leave it out")),
            Some(items) => Ok(items
                .iter()
                .enumerate()
                .map(|(index, item)| self.child(Step::Index(index), item))
                .collect()),
        }
    }

    /// As [`Self::items`], where an empty list is fine.
    pub fn any_items(&self) -> Vec<Self> {
        self.items().unwrap_or_default()
    }

    pub fn scalar(&self) -> Result<Value> {
        match self.value {
            toml::Value::String(text) => Ok(Value::Text(text.clone())),
            toml::Value::Integer(whole) => Ok(Value::Integer(*whole)),
            toml::Value::Float(number) if number.is_finite() => Ok(Value::Number(*number)),
            toml::Value::Float(number) => {
                Err(self.must(format!("must be a finite number, not {number}")))
            }
            toml::Value::Boolean(flag) => Ok(Value::Flag(*flag)),
            toml::Value::Datetime(date) => Ok(Value::Text(date.to_string())),
            other => Err(self.must(format!(
                "must be a single value, not this {}",
                other.type_str()
            ))),
        }
    }

    pub fn accept(&self, kind: &ParamKind) -> Result<Value> {
        kind.accept(&self.scalar()?).map_err(|why| self.must(why))
    }

    pub fn text(&self) -> Result<String> {
        Ok(self.scalar()?.to_string())
    }

    pub fn name(&self) -> Result<String> {
        let name = self.text()?;
        check_name(&format!("`{}`", clip(self.key(), 80)), &name).map_err(|why| self.error(why))?;
        Ok(name)
    }

    pub fn integer(&self, min: i64, max: i64) -> Result<i64> {
        Ok(self
            .accept(&ParamKind::Integer {
                min: Some(min),
                max: Some(max),
            })?
            .as_i64()
            .unwrap_or(min))
    }

    pub fn seconds(&self, min: f64, max: f64) -> Result<f64> {
        Ok(self
            .accept(&ParamKind::Duration {
                min: Some(min),
                max: Some(max),
            })?
            .as_f64()
            .unwrap_or(min))
    }

    /// One of an enum's words, in any case.
    pub fn choice<T: strum::VariantNames + std::str::FromStr>(&self) -> Result<T> {
        let values = T::VARIANTS.iter().map(|word| word.to_string()).collect();
        self.accept(&ParamKind::Choice { values })?
            .to_string()
            .parse()
            .map_err(|_| self.must("is not known"))
    }

    /// `"5%"` as 0.05. A bare number could mean either, so it is refused.
    pub fn percentage(&self) -> Result<f64> {
        let text = self.text()?;
        let number = text
            .trim()
            .strip_suffix('%')
            .and_then(|digits| digits.trim().parse().ok());
        let fraction = number
            .filter(|number: &f64| (0.0..=1e4).contains(number))
            .map(|number| number / 100.0);
        fraction.ok_or_else(|| {
            self.must(format!(
                "must be a percentage such as \"5%\" or \"2.5%\", not {}",
                clip(&text, 60)
            ))
        })
    }
}
