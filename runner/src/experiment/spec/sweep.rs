//! A sweep, read against its kernel: axes, ranges, zips and expressions.

use ranksweep_protocol::{KernelInfo, ParamKind, Value};

use super::{Expression, Result};
use crate::base::limits;
use crate::base::text::suggest;
use crate::experiment::document::Field;
use crate::experiment::plan::{Each, Scaling};

pub const PLACEMENT_KEYS: [&str; 4] = ["ranks", "nodes", "ranks_per_node", "threads"];
const OWN_KEYS: [&str; 9] = [
    "kernel", "name", "params", "zip", "derive", "exclude", "scaling", "each", "variants",
];

/// Something that a sweep gives values to.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    pub is_param: bool,
    pub kind: ParamKind,
}

impl Target {
    /// What a name means in a sweep. `params.NAME` is always a parameter.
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

/// Targets that move together. Each row has a value for each.
pub struct Axis {
    pub targets: Vec<Target>,
    pub rows: Vec<Vec<Value>>,
}

pub struct Sweep<'a> {
    pub field: Field<'a>,
    pub name: Option<String>,
    pub axes: Vec<Axis>,
    /// Each after those that it uses.
    pub derived: Vec<(Target, Expression, Field<'a>)>,
    pub excluded: Vec<(Expression, Field<'a>)>,
    pub scaling: Option<Scaling>,
    pub each: Option<Each>,
}

impl<'a> Sweep<'a> {
    pub fn read(field: &Field<'a>, kernel: &KernelInfo) -> Result<Self> {
        let mut reader = Reader {
            kernel,
            given: Vec::new(),
        };
        let mut axes = Vec::new();
        for entry in field.entries()? {
            match entry.key() {
                "zip" => axes.extend(
                    entry
                        .items()?
                        .iter()
                        .map(|zip| reader.zip(zip))
                        .collect::<Result<Vec<_>>>()?,
                ),
                key if key != "params" && OWN_KEYS.contains(&key) => {}
                _ => {
                    for (target, field) in reader.targets(&entry, &OWN_KEYS)? {
                        let rows = values(&field, &target.kind)?
                            .into_iter()
                            .map(|value| vec![value])
                            .collect();
                        axes.push(Axis {
                            targets: vec![target],
                            rows,
                        });
                    }
                }
            }
        }
        let mut derived = Vec::new();
        for entry in field.read("derive", Field::entries)?.unwrap_or_default() {
            for (target, field) in reader.targets(&entry, &[])? {
                derived.push((target, reader.expression(&field)?, field));
            }
        }
        let is_given = |name: &str| {
            reader
                .given
                .iter()
                .any(|target| target.is_param && target.name == name)
        };
        if let Some(param) = kernel
            .params
            .iter()
            .find(|param| param.default.is_none() && !is_given(&param.name))
        {
            return Err(field.nearest(&["kernel"]).error(format!(
                "{} needs a value for `{}`",
                kernel.name, param.name
            )));
        }
        let exclusions = field
            .get("exclude")
            .map(|list| list.any_items())
            .unwrap_or_default();
        Ok(Self {
            field: field.clone(),
            name: field.read("name", Field::name)?,
            axes,
            derived: in_order(derived, kernel)?,
            excluded: exclusions
                .into_iter()
                .map(|item| Ok((reader.expression(&item)?, item)))
                .collect::<Result<_>>()?,
            scaling: field.read("scaling", Field::choice)?,
            each: field.read("each", Field::choice)?,
        })
    }
}

struct Reader<'k> {
    kernel: &'k KernelInfo,
    given: Vec<Target>,
}

impl Reader<'_> {
    fn names(&self) -> Vec<&str> {
        self.kernel
            .params
            .iter()
            .map(|param| param.name.as_str())
            .chain(PLACEMENT_KEYS)
            .collect()
    }

    /// What an entry gives values to: one target or, under `params`, several.
    fn targets<'a>(
        &mut self,
        entry: &Field<'a>,
        other_keys: &[&str],
    ) -> Result<Vec<(Target, Field<'a>)>> {
        let (prefix, fields) = if entry.key() == "params" {
            ("params.", entry.entries()?)
        } else {
            ("", vec![entry.clone()])
        };
        let claim = |field: Field<'a>| {
            let Some(target) = Target::named(&format!("{prefix}{}", field.key()), self.kernel)
            else {
                let found = field.unknown_key(&[&self.names()[..], other_keys].concat());
                return Err(match field.key() {
                    "launches" | "timeout" | "launcher" | "mca" | "env" | "bind" => {
                        found.help("it belongs under [run]")
                    }
                    "labels" | "track" | "schedule" | "priority" => {
                        found.help("it belongs at the top of the file, before any [section]")
                    }
                    _ => found,
                });
            };
            if self.given.contains(&target) {
                return Err(field
                    .key_error(format!("`{}` is given twice in this sweep", target.name))
                    .help("keep one"));
            }
            self.given.push(target.clone());
            Ok((target, field))
        };
        fields.into_iter().map(claim).collect()
    }

    fn zip(&mut self, zip: &Field) -> Result<Axis> {
        let mut axis = Axis {
            targets: Vec::new(),
            rows: Vec::new(),
        };
        for entry in zip.entries()? {
            for (target, field) in self.targets(&entry, &[])? {
                let column = values(&field, &target.kind)?;
                if let Some(first) = axis
                    .targets
                    .first()
                    .filter(|_| column.len() != axis.rows.len())
                {
                    let message = format!(
                        "`zip` is uneven: `{}` has {} values and `{}` has {}",
                        first.name,
                        axis.rows.len(),
                        target.name,
                        column.len()
                    );
                    return Err(field.error(message).help("give each the same number"));
                }
                axis.rows.resize(column.len(), Vec::new());
                axis.rows
                    .iter_mut()
                    .zip(column)
                    .for_each(|(row, value)| row.push(value));
                axis.targets.push(target);
            }
        }
        if axis.rows.is_empty() {
            Err(zip.must("is empty"))
        } else {
            Ok(axis)
        }
    }

    fn expression(&self, field: &Field) -> Result<Expression> {
        let expression = Expression::parse(&field.text()?)
            .map_err(|why| field.must(format!("cannot be read: {why}")))?;
        match expression
            .names()
            .into_iter()
            .find(|&name| name != "variant" && Target::named(name, self.kernel).is_none())
        {
            Some(name) => Err(field
                .must(format!("uses the unknown name `{name}`"))
                .help(format!(
                    "{} (text needs quotes)",
                    suggest(name, self.names())
                ))),
            None => Ok(expression),
        }
    }
}

type Derived<'a> = Vec<(Target, Expression, Field<'a>)>;

fn in_order<'a>(mut waiting: Derived<'a>, kernel: &KernelInfo) -> Result<Derived<'a>> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_waiting = |name: &str| {
            waiting
                .iter()
                .any(|(target, ..)| Target::named(name, kernel).as_ref() == Some(target))
        };
        let ready = |&at: &usize| !waiting[at].1.names().into_iter().any(is_waiting);
        // Placement goes first, since any two of its keys give the third.
        let Some(next) = (0..waiting.len())
            .filter(ready)
            .min_by_key(|&at| waiting[at].0.is_param)
        else {
            let names: Vec<_> = waiting
                .iter()
                .map(|(target, ..)| format!("`{}`", target.name))
                .collect();
            return Err(waiting[0]
                .2
                .error(format!("`derive` has a cycle through {}", names.join(", ")))
                .help("give one of them a plain value"));
        };
        ordered.push(waiting.remove(next));
    }
    Ok(ordered)
}

/// A scalar, a range, or a list of either.
fn values(field: &Field, kind: &ParamKind) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for item in field.items()? {
        match item.value.is_table() {
            true => values.extend(range(&item, kind)?),
            false => values.push(item.accept(kind)?),
        }
        if values.len() > limits::POINTS {
            return Err(field
                .must(format!(
                    "has more than {} values, the limit on points",
                    limits::POINTS
                ))
                .help("take larger steps"));
        }
    }
    Ok(values)
}

fn range(field: &Field, kind: &ParamKind) -> Result<Vec<Value>> {
    let key = field.key();
    let refuse = |why: &str| field.error(format!("the range of `{key}` {why}"));
    let (unbounded, is_whole) = match kind {
        ParamKind::Integer { .. } => (
            ParamKind::Integer {
                min: None,
                max: None,
            },
            true,
        ),
        ParamKind::Size { .. } => (
            ParamKind::Size {
                min: None,
                max: None,
            },
            true,
        ),
        ParamKind::Number { .. } => (
            ParamKind::Number {
                min: None,
                max: None,
            },
            false,
        ),
        ParamKind::Duration { .. } => (
            ParamKind::Duration {
                min: None,
                max: None,
            },
            false,
        ),
        _ => return Err(field.must("takes no range: give a value or a list")),
    };
    field.allow(&["from", "to", "step", "times"])?;
    let number = |name, kind: &ParamKind| {
        field.read(name, |end| {
            Ok(end.accept(kind)?.as_f64().unwrap_or_default())
        })
    };
    let (Some(from), Some(to)) = (number("from", &unbounded)?, number("to", &unbounded)?) else {
        return Err(refuse("needs `from` and `to`"));
    };
    let (step, times) = (
        number("step", &unbounded)?,
        number(
            "times",
            &ParamKind::Number {
                min: None,
                max: None,
            },
        )?,
    );
    let nth = |n: usize| match times {
        Some(times) => from * times.powi(n as i32),
        None => from + step.unwrap_or(1.0) * n as f64,
    };
    let rising = if from == to { nth(1) > from } else { to > from };
    match (step, times) {
        (Some(_), Some(_)) => return Err(refuse("takes `step` or `times`, not both")),
        (None, None) if !is_whole => return Err(refuse("needs `step` or `times`")),
        (_, Some(times)) if times <= 0.0 || from * to <= 0.0 => {
            return Err(refuse(
                "never ends: with `times`, all three must be above zero",
            ));
        }
        _ if nth(1) == from || (nth(1) > from) != rising => {
            return Err(refuse(
                "never ends: its `step` or `times` does not lead from `from` to `to`",
            ));
        }
        _ => {}
    }
    // Twelve digits hide what 0.1 + 0.2 leaves over.
    let tidy = |value: f64| {
        if is_whole {
            value.round()
        } else {
            format!("{value:.11e}").parse().unwrap_or(value)
        }
    };
    let terms = (0..=limits::POINTS)
        .map(|n| tidy(nth(n)))
        .take_while(|&value| if rising { value <= to } else { value >= to });
    let terms: Vec<f64> = terms.collect();
    if terms.len() > limits::POINTS {
        return Err(refuse(&format!(
            "has more than {} values, the limit on points",
            limits::POINTS
        ))
        .help("take larger steps"));
    }
    terms
        .into_iter()
        .map(|value| {
            kind.accept(&Value::Number(value))
                .map_err(|why| field.must(why))
        })
        .collect()
}
