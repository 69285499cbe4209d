//! What a sweep gives values to: a parameter of its kernel, or a key of the placement.

use ranksweep_protocol::{KernelInfo, ParamKind, Value};

use crate::base::text::{clip, digest};
use crate::base::{limits, units};

pub const PLACEMENT_KEYS: [&str; 4] = ["ranks", "nodes", "ranks_per_node", "threads"];

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    /// Whether it is a parameter. If not, it is one of the [`PLACEMENT_KEYS`].
    pub is_param: bool,
    pub kind: ParamKind,
}

impl Target {
    /// Finds what a name means in a sweep of `kernel`. `params.NAME` is always a parameter.
    pub fn named(name: &str, kernel: &KernelInfo) -> Option<Self> {
        if PLACEMENT_KEYS.contains(&name) {
            let kind = ParamKind::Integer {
                min: Some(1),
                max: Some(limits::RANKS.into()),
            };
            return Some(Self {
                name: name.into(),
                is_param: false,
                kind,
            });
        }
        let param = kernel.param(name.strip_prefix("params.").unwrap_or(name))?;
        Some(Self {
            name: param.name.clone(),
            is_param: true,
            kind: param.kind.clone(),
        })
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
