//! Numbers as scripts and spreadsheets write them.

use ranksweep_protocol::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;

/// The ways in which tools write that there is no value.
const NO_VALUE: [&str; 6] = ["nan", "na", "n/a", "#n/a", "null", "-"];

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// Tells a file's mark from its values and the delimiter between its cells.
    pub fn of<'a>(mut values: impl Iterator<Item = &'a str> + Clone, delimiter: char) -> Self {
        let has_points = values.clone().any(|value| value.contains('.'));
        if (delimiter == ';' && !has_points) || values.any(has_decimal_comma) {
            Self::Comma
        } else {
            Self::Point
        }
    }

    /// Reads a value. Gives `None` for a cell that says that there is none.
    pub fn number(self, cell: &str) -> Result<Option<f64>, Diagnostic> {
        if NO_VALUE.contains(&cell.to_lowercase().as_str()) {
            return Ok(None);
        }
        let parsed = match self {
            Self::Point => cell.parse::<f64>(),
            Self::Comma => cell.replacen(',', ".", 1).parse(),
        };
        let problem = match parsed {
            Ok(value) if value.is_finite() => return Ok(Some(value)),
            _ if cell.contains([',', ' ', '\u{a0}']) => {
                "is ambiguous: write it with no unit and no mark between thousands"
            }
            _ => "is not a finite number",
        };
        Err(Diagnostic::new(format!(
            "the value `{}` {problem}",
            clip(cell, 40)
        )))
    }

    /// Reads a parameter. However a spreadsheet spells a number, it is the same value.
    pub fn parameter(self, cell: &str) -> Value {
        let Ok(Some(number)) = self.number(cell) else {
            return Value::Text(cell.into());
        };
        let number = Value::Number(number);
        number.as_i64().map_or(number, Value::Integer)
    }
}

/// Tells whether a value has a comma that cannot stand between thousands, as that of 1,234 can.
fn has_decimal_comma(value: &str) -> bool {
    let Some((whole, fraction)) = value.split_once(',') else {
        return false;
    };
    whole == "0" || (fraction.len() != 3 && !fraction.contains([',', '.']))
}
