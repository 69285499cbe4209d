//! A point's parameters as command-line arguments: `NAME=VALUE`, continued by `NAME+=MORE`.

use std::collections::BTreeMap;

use crate::Params;

/// Makes the worker print [`records`](crate::records) in place of text for people.
pub const RECORDS_FLAG: &str = "--records";

/// Linux refuses a single argument of 128 KiB or more.
const PIECE_BYTES: usize = 32 * 1024;

pub fn encode(params: &Params) -> Vec<String> {
    let mut arguments = Vec::new();
    for (name, value) in params {
        let text = value.to_string();
        let (mut rest, mut operator) = (text.as_str(), "=");
        loop {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            arguments.push(format!("{name}{operator}{piece}"));
            if after.is_empty() {
                break;
            }
            (rest, operator) = (after, "+=");
        }
    }
    arguments
}

/// The text given for each name, or what is wrong with an argument.
pub fn decode(arguments: &[String]) -> Result<BTreeMap<String, String>, String> {
    let mut texts = BTreeMap::<String, String>::new();
    for argument in arguments {
        let (name, text) = argument
            .split_once('=')
            .ok_or_else(|| format!("`{argument}` has no value: write it as NAME=VALUE"))?;
        if let Some(name) = name.strip_suffix('+') {
            texts.entry(name.into()).or_default().push_str(text);
        } else if texts.insert(name.into(), text.into()).is_some() {
            return Err(format!("`{name}` is given twice: keep one"));
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn long_text_travels_in_pieces() {
        let long = "0.5 é=\n".repeat(40_000);
        let params = Params::from([("matrix".into(), Value::Text(long.clone()))]);
        let arguments = encode(&params);
        assert!(arguments.iter().all(|argument| argument.len() < 2 * PIECE_BYTES));
        assert_eq!(decode(&arguments).unwrap()["matrix"], long);
    }

    #[test]
    fn a_repeated_name_is_refused() {
        assert!(decode(&["n=1".into(), "n=2".into()]).unwrap_err().contains("twice"));
    }
}
