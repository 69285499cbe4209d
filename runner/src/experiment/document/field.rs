//! Reads the values of a TOML file, with errors that point at them.

use std::fmt::Display;
use std::str::FromStr;

use ranksweep_protocol::{ParamKind, Value};
use strum::VariantNames;

use super::location::{Location, Step};
use super::syntax::parse;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{check_name, clip, suggest};

type Result<T> = std::result::Result<T, Diagnostic>;

/// A parsed file, together with its text.
pub struct Document {
    table: toml::Value,
    location: Location,
}

impl Document {
    pub fn parse(source: &str) -> Result<Self> {
        Ok(Self {
            table: toml::Value::Table(parse(source)?),
            location: Location::root(source),
        })
    }

    pub fn root(&self) -> Field<'_> {
        Field {
            value: &self.table,
            location: self.location.clone(),
        }
    }
}

/// A value in a file, and where it stands.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub value: &'a toml::Value,
    pub location: Location,
}

impl<'a> Field<'a> {
    pub fn root(source: &str, value: &'a toml::Value) -> Self {
        Self {
            value,
            location: Location::root(source),
        }
    }

    fn child(&self, step: Step, value: &'a toml::Value) -> Self {
        Self {
            value,
            location: self.location.child(step),
        }
    }

    /// The key that the value, or the list that holds it, stands under.
    pub fn key(&self) -> &str {
        self.location.key()
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        let value = self.value.get(key)?;
        Some(self.child(Step::Key(key.into()), value))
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

    /// See [`Location::error`].
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.location.error(message)
    }

    /// See [`Location::must`].
    pub fn must(&self, predicate: impl Display) -> Diagnostic {
        self.location.must(predicate)
    }

    /// See [`Location::key_error`].
    pub fn key_error(&self, message: impl Into<String>) -> Diagnostic {
        self.location.key_error(message)
    }

    /// The entries of a table, in the order written.
    pub fn entries(&self) -> Result<Vec<Self>> {
        let Some(table) = self.value.as_table() else {
            return Err(self.must("must be a table, such as { key = value }"));
        };
        let entries = table
            .iter()
            .map(|(key, value)| self.child(Step::Key(key.clone()), value));
        Ok(entries.collect())
    }

    /// The entries of the table under `key`. There are none if the key is left out.
    pub fn entries_of(&self, key: &str) -> Result<Vec<Self>> {
        Ok(self.read(key, Self::entries)?.unwrap_or_default())
    }

    /// Refuses anything but a table with some of these keys.
    pub fn allow(&self, keys: &[&str]) -> Result<()> {
        for entry in self.entries()? {
            if !keys.contains(&entry.key()) {
                return Err(entry.unknown_key(keys));
            }
        }
        Ok(())
    }

    pub fn unknown_key(&self, known: &[&str]) -> Diagnostic {
        let message = format!("unknown key `{}`", clip(self.key(), 80));
        self.key_error(message)
            .help(suggest(self.key(), known.iter().copied()))
    }

    /// A list's items, or a lone value as a list of one. An empty list is refused.
    pub fn items(&self) -> Result<Vec<Self>> {
        let items = self.items_or_none();
        if items.is_empty() {
            let error = self.must("is an empty list");
            return Err(error.help("give it a value, or leave it out"));
        }
        Ok(items)
    }

    /// The items under `key`, which may be left out, an empty list or a lone value.
    pub fn items_of(&self, key: &str) -> Vec<Self> {
        self.get(key)
            .map(|list| list.items_or_none())
            .unwrap_or_default()
    }

    fn items_or_none(&self) -> Vec<Self> {
        let Some(items) = self.value.as_array() else {
            return vec![self.clone()];
        };
        items
            .iter()
            .enumerate()
            .map(|(index, item)| self.child(Step::Index(index), item))
            .collect()
    }

    /// Any value but a list or a table.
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

    /// The value as a parameter of this kind holds it, in base units.
    pub fn accept(&self, kind: &ParamKind) -> Result<Value> {
        kind.accept(&self.scalar()?).map_err(|why| self.must(why))
    }

    /// Any scalar, as text.
    pub fn text(&self) -> Result<String> {
        Ok(self.scalar()?.to_string())
    }

    /// Text that was written in quotes. The error never repeats the value, which may be a secret.
    pub fn quoted_text(&self) -> Result<String> {
        let text = self.value.as_str().map(String::from);
        text.ok_or_else(|| self.must("must be text in quotes"))
    }

    /// The list of [`Self::quoted_text`] under `key`, which may be empty or left out.
    pub fn quoted_texts_of(&self, key: &str) -> Result<Vec<String>> {
        if let Some(field) = self.get(key).filter(|field| !field.value.is_array()) {
            return Err(field.must("must be a list, such as [\"a\", \"b\"]"));
        }
        self.items_of(key).iter().map(Self::quoted_text).collect()
    }

    /// Text that is neither empty nor too long for a name.
    pub fn name(&self) -> Result<String> {
        let name = self.text()?;
        let subject = format!("`{}`", clip(self.key(), 80));
        check_name(&subject, &name).map_err(|error| self.location.place(error))?;
        Ok(name)
    }

    /// The key, where users choose it as a name. The error calls it `subject`.
    pub fn key_as_name(&self, subject: &str) -> Result<String> {
        check_name(subject, self.key()).map_err(|error| self.key_error(error.message))?;
        Ok(self.key().into())
    }

    pub fn flag(&self) -> Result<bool> {
        Ok(self.accept(&ParamKind::Flag)? == Value::Flag(true))
    }

    pub fn integer(&self, min: i64, max: i64) -> Result<i64> {
        let kind = ParamKind::Integer {
            min: Some(min),
            max: Some(max),
        };
        Ok(self.accept(&kind)?.as_i64().unwrap_or(min))
    }

    pub fn count(&self, min: u32, max: u32) -> Result<u32> {
        Ok(self.integer(min.into(), max.into())? as u32)
    }

    /// A number of seconds, or text such as `"10m"`.
    pub fn seconds(&self, min: f64, max: f64) -> Result<f64> {
        let kind = ParamKind::Duration {
            min: Some(min),
            max: Some(max),
        };
        Ok(self.accept(&kind)?.as_f64().unwrap_or(min))
    }

    /// One of an enum's words, in any case.
    pub fn choice<T: VariantNames + FromStr>(&self) -> Result<T> {
        let values = T::VARIANTS.iter().map(|word| word.to_string()).collect();
        let word = self.accept(&ParamKind::Choice { values })?.to_string();
        word.parse().map_err(|_| self.must("is not known"))
    }

    /// Reads `"5%"` as 0.05. A bare number could mean either, so it is refused.
    pub fn percentage(&self) -> Result<f64> {
        let text = self.text()?;
        let digits = text.trim().strip_suffix('%');
        match digits.and_then(|digits| digits.trim().parse::<f64>().ok()) {
            Some(percent) if (0.0..=1e4).contains(&percent) => Ok(percent / 100.0),
            _ => Err(self.must(format!(
                "must be a percentage such as \"5%\" or \"2.5%\", not {}",
                clip(&text, 60)
            ))),
        }
    }
}
