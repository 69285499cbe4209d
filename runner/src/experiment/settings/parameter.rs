//! `params.NAME` of a program: a default alone, or a table.

use ranksweep_protocol::{ParamInfo, ParamKind, Value, parse_size};
use strum::{EnumString, VariantNames};

use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Copy, PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Type {
    Integer,
    Number,
    Size,
    Duration,
    Flag,
    Text,
}

pub(super) fn read_param(field: &Field, warnings: &mut Vec<String>) -> Result<ParamInfo> {
    let default = if field.value.is_table() {
        field.allow(&["default", "min", "max", "values", "type", "help"])?;
        field.get("default")
    } else {
        Some(field.clone())
    };
    let declared_type = field.read("type", Field::choice)?;
    let kind = match field.read("values", Field::items)? {
        Some(values) => {
            warn_beside_values(field, declared_type, warnings);
            let values = values.iter().map(Field::text).collect::<Result<_>>()?;
            ParamKind::Choice { values }
        }
        None => {
            let inferred_type = || infer_type(field, default.as_ref());
            read_bounded_kind(field, declared_type.unwrap_or_else(inferred_type))?
        }
    };
    Ok(ParamInfo {
        name: field.key().into(),
        help: field.read("help", Field::text)?.unwrap_or_default(),
        default: default.map(|default| default.accept(&kind)).transpose()?,
        kind,
    })
}

fn warn_beside_values(table: &Field, declared_type: Option<Type>, warnings: &mut Vec<String>) {
    // Only these types would have changed what the program is given.
    let converts = matches!(declared_type, Some(Type::Size | Type::Duration));
    let bounds = ["min", "max"].into_iter();
    let bounds = bounds.filter(|key| table.get(key).is_some());
    for key in bounds.chain(converts.then_some("type")) {
        warnings.push(format!(
            "`{key}` of parameter `{}` has no effect, since its `values` are passed as written",
            table.key()
        ));
    }
}

/// Finds the type that a parameter's default and bounds have.
///
/// Bounds say that the parameter is a number, so beside them a number may stand in quotes.
fn infer_type(param: &Field, default: Option<&Field>) -> Type {
    let bounds = [param.get("min"), param.get("max")];
    let has_bounds = bounds.iter().any(Option::is_some);
    let is_size = |text: &str| text.ends_with(['B', 'b']) && parse_size(text).is_some();
    let type_of = |example: &Field| match example.value {
        toml::Value::Boolean(_) => Type::Flag,
        toml::Value::Float(_) => Type::Number,
        toml::Value::String(text) if is_size(text) => Type::Size,
        toml::Value::String(text) if has_bounds && text.parse::<i64>().is_ok() => Type::Integer,
        toml::Value::String(text) if has_bounds && text.parse::<f64>().is_ok() => Type::Number,
        toml::Value::String(_) => Type::Text,
        _ => Type::Integer,
    };
    let examples = bounds.iter().flatten().chain(default);
    let example_types: Vec<Type> = examples.map(type_of).collect();
    [Type::Flag, Type::Size, Type::Text, Type::Number]
        .into_iter()
        .find(|candidate| example_types.contains(candidate))
        .unwrap_or(Type::Integer)
}

/// Reads `min` and `max` as values of the parameter's type, and refuses them if it has no order.
fn read_bounded_kind(param: &Field, param_type: Type) -> Result<ParamKind> {
    let unbounded = kind_of(param_type, None, None);
    let read_bound = |bound: &Field| {
        if matches!(param_type, Type::Flag | Type::Text) {
            let name = param.key();
            let predicate = format!("bounds only numbers, and `{name}` is not declared as one");
            let help = "set its `type` to integer, number, size or duration, or drop its bounds";
            return Err(bound.must(predicate).help(help));
        }
        bound.accept(&unbounded)
    };
    let min = param.read("min", read_bound)?;
    let max = param.read("max", read_bound)?;
    Ok(kind_of(param_type, min.as_ref(), max.as_ref()))
}

fn kind_of(param_type: Type, min: Option<&Value>, max: Option<&Value>) -> ParamKind {
    match param_type {
        Type::Integer => ParamKind::Integer {
            min: min.and_then(Value::as_i64),
            max: max.and_then(Value::as_i64),
        },
        Type::Size => ParamKind::Size {
            min: min.and_then(Value::as_i64),
            max: max.and_then(Value::as_i64),
        },
        Type::Number => ParamKind::Number {
            min: min.and_then(Value::as_f64),
            max: max.and_then(Value::as_f64),
        },
        Type::Duration => ParamKind::Duration {
            min: min.and_then(Value::as_f64),
            max: max.and_then(Value::as_f64),
        },
        Type::Flag => ParamKind::Flag,
        Type::Text => ParamKind::Text { file: false },
    }
}
