//! The keys of a set-up that a sweep can vary: `mca.KEY`, `env.KEY`, `bind` and `build`.

use ranksweep_protocol::{ParamKind, Params, Value};
use strum::VariantNames;

use super::range::{read_items, read_values};
use super::setup::{
    Bind, Setup, SetupKey, check_allowed, check_build, check_mca_size, check_value,
};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::check_name;
use crate::experiment::document::{Field, Location};
use crate::experiment::settings::Allow;

/// The tables of a set-up, each of whose entries is a setting of its own.
pub(super) const SETTING_TABLES: [&str; 2] = ["mca", "env"];

/// The keys under which a sweep gives settings.
pub(super) const SETTING_KEYS: [&str; 4] = ["mca", "env", "bind", "build"];

/// One value of a set-up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting<'a> {
    Mca(&'a str),
    Env(&'a str),
    Bind,
    Build,
}

impl<'a> Setting<'a> {
    /// Finds the setting that the name of an axis stands for, if no parameter has that name.
    pub fn named(name: &'a str) -> Option<Self> {
        match name.split_once('.') {
            Some(("mca", key)) => Some(Self::Mca(key)),
            Some(("env", key)) => Some(Self::Env(key)),
            None if name == "bind" => Some(Self::Bind),
            None if name == "build" => Some(Self::Build),
            _ => None,
        }
    }

    pub fn setup_key(self) -> SetupKey {
        match self {
            Self::Mca(_) => SetupKey::Mca,
            Self::Env(_) => SetupKey::Env,
            Self::Bind => SetupKey::Bind,
            Self::Build => SetupKey::Build,
        }
    }

    pub(super) fn kind(self) -> ParamKind {
        match self {
            Self::Bind => ParamKind::Choice {
                values: Bind::VARIANTS.iter().map(|word| word.to_string()).collect(),
            },
            _ => ParamKind::Text { file: false },
        }
    }

    pub fn value_in(self, setup: &Setup) -> Option<String> {
        match self {
            Self::Mca(key) => setup.mca.get(key).cloned(),
            Self::Env(key) => setup.env.get(key).cloned(),
            Self::Bind => setup.bind.map(|bind| bind.to_string()),
            Self::Build => setup.build.clone(),
        }
    }

    /// Puts a value that was accepted into a set-up.
    fn set_in(self, setup: &mut Setup, value: &Value) {
        let text = value.to_string();
        match self {
            Self::Mca(key) => _ = setup.mca.insert(key.into(), text),
            Self::Env(key) => _ = setup.env.insert(key.into(), text),
            Self::Bind => setup.bind = text.parse().ok(),
            Self::Build => setup.build = Some(text),
        }
    }

    /// Checks a value as a variant's would be, and gives its one form: `"4096"` is 4096.
    ///
    /// The error completes a sentence that starts with the setting's name.
    pub(super) fn accept(self, given: &Value) -> Result<Value, String> {
        let text = given.to_string();
        match self {
            Self::Bind => return self.kind().accept(given),
            Self::Build => check_build(&text)?,
            Self::Mca(_) | Self::Env(_) => check_value(&text)?,
        }
        if let Self::Mca(_) = self {
            check_mca_size(&text)?;
        }
        check_name("its value", &text).map_err(|why| format!("is unfit: {}", why.message))?;
        let whole = text.parse().ok().map(Value::Integer);
        let fraction = text.parse().ok().filter(|number: &f64| number.is_finite());
        let mut numbers = whole.into_iter().chain(fraction.map(Value::Number));
        // A program gets the text, so `007` must not become 7.
        let number = numbers.find(|number| number.to_string() == text);
        Ok(number.unwrap_or(Value::Text(text)))
    }

    /// Reads a value, a range, or a list of either.
    pub(super) fn read_values(self, field: &Field) -> Result<Vec<Value>, Diagnostic> {
        let read_item = |item: &Field| {
            let given = match item.value.as_table() {
                Some(_) if self == Self::Bind => read_values(item, &self.kind())?,
                Some(range) => read_values(item, &kind_of_range(range))?,
                None => vec![item.scalar()?],
            };
            let accept = |value| self.accept(value).map_err(|why| item.must(why));
            given.iter().map(accept).collect()
        };
        read_items(field, read_item)
    }

    /// Refuses a key of `mca` or `env` that the operator does not allow.
    pub(super) fn check_allowed(
        self,
        location: &Location,
        allow: &Allow,
    ) -> Result<(), Diagnostic> {
        match self {
            Self::Mca(key) => check_allowed("mca", key, location, allow.mca()),
            Self::Env(key) => check_allowed("env", key, location, allow.env()),
            Self::Bind | Self::Build => Ok(()),
        }
    }
}

impl Setup {
    /// A copy with the settings that a sweep gives, by their names.
    pub fn with(&self, swept: &Params) -> Self {
        let mut setup = self.clone();
        for (name, value) in swept {
            if let Some(setting) = Setting::named(name) {
                setting.set_in(&mut setup, value);
            }
        }
        setup
    }
}

/// A setting declares no kind, so the way in which a range is written tells what it counts.
fn kind_of_range(range: &toml::Table) -> ParamKind {
    let given = ["from", "to", "step"].map(|key| range.get(key));
    let has = |test: fn(&toml::Value) -> bool| given.into_iter().flatten().any(test);
    if has(toml::Value::is_str) {
        ParamKind::Size {
            min: None,
            max: None,
        }
    } else if has(toml::Value::is_float) {
        ParamKind::Number {
            min: None,
            max: None,
        }
    } else {
        ParamKind::Integer {
            min: None,
            max: None,
        }
    }
}
