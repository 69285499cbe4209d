//! The values of an axis: a scalar, a range, or a list of either.

use ranksweep_protocol::{ParamKind, Value};

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::experiment::document::Field;

const ANY_NUMBER: ParamKind = ParamKind::Number {
    min: None,
    max: None,
};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Reads the values that `field` gives to something of this kind, with its ranges written out.
pub(super) fn read_values(field: &Field, kind: &ParamKind) -> Result<Vec<Value>> {
    read_items(field, |item| {
        if item.value.is_table() {
            read_range(item, kind)
        } else {
            Ok(vec![item.accept(kind)?])
        }
    })
}

/// Joins the values that `read_item` finds in each item of a list, and refuses too many.
pub(super) fn read_items(
    field: &Field,
    read_item: impl Fn(&Field) -> Result<Vec<Value>>,
) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for item in field.items()? {
        values.extend(read_item(&item)?);
        if values.len() > limits::POINTS {
            return Err(field.must(too_many_values()).help("take larger steps"));
        }
    }
    Ok(values)
}

fn too_many_values() -> String {
    let limit = limits::POINTS;
    format!("has more than {limit} values, the limit on points")
}

fn read_range(field: &Field, kind: &ParamKind) -> Result<Vec<Value>> {
    let terms: Vec<f64> = Range::read(field, kind)?.terms().collect();
    if terms.len() > limits::POINTS {
        return Err(range_error(field, &too_many_values()).help("take larger steps"));
    }
    let accept = |term| kind.accept(&Value::Number(term));
    terms
        .into_iter()
        .map(|term| accept(term).map_err(|why| field.must(why)))
        .collect()
}

fn range_error(field: &Field, predicate: &str) -> Diagnostic {
    field.error(format!("the range of `{}` {predicate}", field.key()))
}

/// The same kind without its bounds, if it is numeric. A range may end beyond them.
fn without_bounds(kind: &ParamKind) -> Option<ParamKind> {
    match kind {
        ParamKind::Integer { .. } => Some(ParamKind::Integer {
            min: None,
            max: None,
        }),
        ParamKind::Size { .. } => Some(ParamKind::Size {
            min: None,
            max: None,
        }),
        ParamKind::Duration { .. } => Some(ParamKind::Duration {
            min: None,
            max: None,
        }),
        ParamKind::Number { .. } => Some(ANY_NUMBER),
        _ => None,
    }
}

enum Progression {
    Step(f64),
    Times(f64),
}

struct Range {
    from: f64,
    to: f64,
    progression: Progression,
    is_whole: bool,
}

impl Range {
    /// Reads `{ from, to, step }` or `{ from, to, times }`, and refuses one that never ends.
    fn read(field: &Field, kind: &ParamKind) -> Result<Self> {
        let refuse = |predicate| Err(range_error(field, predicate));
        let Some(kind) = without_bounds(kind) else {
            return Err(field.must("takes no range: give a value or a list"));
        };
        field.allow(&["from", "to", "step", "times"])?;
        let number = |key, kind| {
            let value = field.read(key, |value| value.accept(kind))?;
            Ok::<_, Diagnostic>(value.as_ref().and_then(Value::as_f64))
        };
        let (Some(from), Some(to)) = (number("from", &kind)?, number("to", &kind)?) else {
            return refuse("needs `from` and `to`");
        };
        let is_whole = matches!(kind, ParamKind::Integer { .. } | ParamKind::Size { .. });
        let progression = match (number("step", &kind)?, number("times", &ANY_NUMBER)?) {
            (Some(_), Some(_)) => return refuse("takes `step` or `times`, not both"),
            (Some(step), None) => Progression::Step(step),
            (None, None) if is_whole => Progression::Step(1.0),
            (None, None) => return refuse("needs `step` or `times`"),
            (None, Some(times)) if times <= 0.0 || from * to <= 0.0 => {
                return refuse("never ends: with `times`, all three must be above zero");
            }
            (None, Some(times)) => Progression::Times(times),
        };
        let range = Self {
            from,
            to,
            progression,
            is_whole,
        };
        if !range.leads_to_its_end() {
            return refuse("never ends: its `step` or `times` does not lead from `from` to `to`");
        }
        Ok(range)
    }

    fn term(&self, index: usize) -> f64 {
        match self.progression {
            Progression::Step(step) => self.from + step * index as f64,
            Progression::Times(times) => self.from * times.powi(index as i32),
        }
    }

    fn rises(&self) -> bool {
        self.term(1) > self.from
    }

    fn leads_to_its_end(&self) -> bool {
        let moves = self.term(1) != self.from;
        moves && (self.from == self.to || self.rises() == (self.to > self.from))
    }

    /// Its terms up to `to`, or one more than the limit on points if it has too many.
    fn terms(&self) -> impl Iterator<Item = f64> {
        let rises = self.rises();
        (0..=limits::POINTS)
            .map(|index| self.rounded(self.term(index)))
            .take_while(move |&term| {
                if rises {
                    term <= self.to
                } else {
                    term >= self.to
                }
            })
    }

    fn rounded(&self, term: f64) -> f64 {
        if self.is_whole {
            return term.round();
        }
        // Twelve digits hide what 0.1 + 0.2 leaves over.
        format!("{term:.11e}").parse().unwrap_or(term)
    }
}
