//! A point's parameters as command-line arguments: `NAME=VALUE`.

use std::collections::BTreeMap;

use crate::Params;

/// Makes the worker print [`records`](crate::records) in place of text for people.
pub const RECORDS_FLAG: &str = "--records";

/// Starts another point of the same launch. It keeps the values of the point before it, apart from
/// those that follow.
pub const THEN_FLAG: &str = "--then";

/// The longest text that a launch can be given. Open MPI copies the whole command line into one
/// environment variable, and Linux refuses one of 128 KiB.
pub const TEXT_BYTES: usize = 120 * 1024;

pub fn encode(params: &Params) -> Vec<String> {
    params
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}

/// The arguments that have the point with `params` follow the one with `previous`.
pub fn encode_next(previous: &Params, params: &Params) -> Vec<String> {
    let changed = params
        .iter()
        .filter(|&(name, value)| previous.get(name) != Some(value))
        .map(|(name, value)| format!("{name}={value}"));
    std::iter::once(THEN_FLAG.into()).chain(changed).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArgumentError {
    #[error("`{argument}` has no value: write it as NAME=VALUE")]
    NoValue { argument: String },
    #[error("`{name}` is given twice: keep one")]
    Repeated { name: String },
}

/// Returns the text that is given for each name.
pub fn parse(arguments: &[String]) -> Result<BTreeMap<String, String>, ArgumentError> {
    let mut texts = BTreeMap::<String, String>::new();
    for argument in arguments {
        let Some((name, text)) = argument.split_once('=') else {
            let argument = argument.clone();
            return Err(ArgumentError::NoValue { argument });
        };
        if texts.insert(name.into(), text.into()).is_some() {
            return Err(ArgumentError::Repeated { name: name.into() });
        }
    }
    Ok(texts)
}

/// Like [`parse`], with the error as its message. Programs written against release 0.1 call it.
pub fn decode(arguments: &[String]) -> Result<BTreeMap<String, String>, String> {
    parse(arguments).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn text_arrives_as_it_was_given() {
        let text = "0.5 é=\n".repeat(3);
        let params = Params::from([("matrix".into(), Value::Text(text.clone()))]);
        assert_eq!(decode(&encode(&params)).unwrap()["matrix"], text);
    }

    #[test]
    fn a_repeated_name_is_refused() {
        assert!(
            decode(&["n=1".into(), "n=2".into()])
                .unwrap_err()
                .contains("twice")
        );
    }
}
