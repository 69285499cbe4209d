//! What a sweep gives values to: a parameter of its kernel, a key of the placement, or a setting.

use ranksweep_protocol::{KernelInfo, ParamKind, Value};

use super::range::read_values;
use super::setting::Setting;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, digest};
use crate::base::{limits, units};
use crate::experiment::document::Field;

pub const PLACEMENT_KEYS: [&str; 4] = ["ranks", "nodes", "ranks_per_node", "threads"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetRole {
    Parameter,
    /// One of the [`PLACEMENT_KEYS`].
    Placement,
    Setting,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    pub role: TargetRole,
    pub kind: ParamKind,
}

impl Target {
    /// Finds what a name means in a sweep of `kernel`. `params.NAME` is always a parameter, and
    /// a parameter wins over a setting of its name.
    pub fn named(name: &str, kernel: &KernelInfo) -> Option<Self> {
        if PLACEMENT_KEYS.contains(&name) {
            let kind = ParamKind::Integer {
                min: Some(1),
                max: Some(limits::RANKS.into()),
            };
            return Some(Self {
                name: name.into(),
                role: TargetRole::Placement,
                kind,
            });
        }
        let Some(param) = kernel.param(name.strip_prefix("params.").unwrap_or(name)) else {
            return Setting::named(name).map(|setting| Self {
                name: name.into(),
                role: TargetRole::Setting,
                kind: setting.kind(),
            });
        };
        Some(Self {
            name: param.name.clone(),
            role: TargetRole::Parameter,
            kind: param.kind.clone(),
        })
    }

    pub fn setting(&self) -> Option<Setting<'_>> {
        Setting::named(&self.name).filter(|_| self.role == TargetRole::Setting)
    }

    /// Gives a value its one form. The error completes a sentence that starts with the name.
    pub fn accept(&self, given: &Value) -> Result<Value, String> {
        match self.setting() {
            Some(setting) => setting.accept(given),
            None => self.kind.accept(given),
        }
    }

    /// Reads a value, a range, or a list of either.
    pub(super) fn read_values(&self, field: &Field) -> Result<Vec<Value>, Diagnostic> {
        match self.setting() {
            Some(setting) => setting.read_values(field),
            None => read_values(field, &self.kind),
        }
    }
}

/// Writes a parameter's value for people: a size with its unit, and a file's content as a hash.
pub fn show_value(kind: &ParamKind, value: &Value) -> String {
    match (kind, value) {
        (ParamKind::Size { .. }, Value::Integer(bytes)) => units::size(*bytes as u64),
        (ParamKind::Duration { .. }, Value::Number(seconds)) => format!("{seconds} s"),
        (ParamKind::Text { file: true }, Value::Text(text)) if !text.is_empty() => {
            format!("#{}", digest(text, 6))
        }
        _ => clip(&value.to_string(), 60),
    }
}
