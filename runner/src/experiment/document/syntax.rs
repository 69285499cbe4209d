//! Parses TOML, and names the usual causes when that fails.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::DeserializeOwned;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};
use crate::base::{limits, units};

/// A pattern in the offending line, and what to do about it.
static SLIPS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"\r.", "the lines of this file end in a bare carriage return: save it with Unix or Windows line endings"),
        (r"^\s*```", "this line is Markdown's fence around the text: delete it"),
        (r"[“”„‘’«»]", "this line has curly quotes, as a word processor makes them: type straight ones, \" or '"),
        (r"[\u{a0}\u{2009}\u{202f}\u{200b}]", "this line has a non-breaking or invisible space: type an ordinary one"),
        (r"=\s*[−–]", "this line has a dash for a minus sign: type -"),
        (r"=\s*[-+]?\d+,\d+\s*(#|$|[,}eE])", "a number has a comma in it: write a decimal point (0.5), _ between thousands (1_000), or a list as [1, 2]"),
        (r"[=\[,]\s*\d[\d._]*\s*([KkMmGgTtPp][Ii]?[Bb]|[Bb]|[mnuµ]?s|min|m|h|%)\s*([,\]}#]|$)", "a value with a unit needs quotes, as in \"1MiB\", \"10m\" or \"5%\""),
        (r"=\s*(True|False|TRUE|FALSE)\b", "write true and false in lower case"),
        (r#""[^"]*\\[^"\\ntu]"#, "a backslash starts an escape in double quotes: use single quotes, as in 'time=(\\S+)'"),
        (r"[=\[,]\s*[A-Za-z][\w./-]*\s*([,\]}#]|$)", "text needs quotes, as in kernel = \"poisson2d\""),
        (r"^\s*\w+\s*:", "write key = value, with an equals sign"),
    ]
    .into_iter()
    .map(|(pattern, help)| (Regex::new(pattern).expect("a valid pattern"), help))
    .collect()
});

/// Refuses a text that would take too much memory to parse.
pub(super) fn check_size(text: &str) -> Result<(), Diagnostic> {
    let message = if text.len() > limits::SOURCE_BYTES {
        let limit = units::size(limits::SOURCE_BYTES as u64);
        format!("this file is larger than the limit of {limit}")
    } else if text.matches([',', '.', '=', '[', '{']).count() > limits::SOURCE_MARKS {
        let limit = limits::SOURCE_MARKS;
        format!(
            "this file has more commas, dots, equals signs and brackets than the limit of {limit}"
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(message).help("write long lists as ranges"))
}

pub fn parse(text: &str) -> Result<toml::Table, Diagnostic> {
    check_size(text)?;
    text.parse().map_err(|error: toml::de::Error| {
        let found = located(
            text,
            &error,
            format!("this is not valid TOML: {}", error.message().trim()),
        );
        let line = found
            .place
            .as_ref()
            .and_then(|place| text.lines().nth(place.line - 1))
            .unwrap_or_default();
        if error.message().contains("duplicate") {
            return found.help("keep one of the two; several sweeps each start with [[sweep]]");
        }
        match SLIPS.iter().find(|(pattern, _)| pattern.is_match(line)) {
            Some((_, help)) => found.help(*help),
            None => found,
        }
    })
}

/// Reads a whole file into a type that denies unknown fields.
pub fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    parse(text)?;
    toml::from_str(text).map_err(|error| {
        let message = error.message().trim();
        let mut quoted = message.split('`').skip(1).step_by(2);
        match (message.starts_with("unknown "), quoted.next()) {
            (true, Some(name)) => {
                let kind = if message.starts_with("unknown field") {
                    "key"
                } else {
                    "value"
                };
                located(text, &error, format!("unknown {kind} `{}`", clip(name, 80)))
                    .help(suggest(name, quoted))
            }
            _ => located(text, &error, message.into()),
        }
    })
}

fn located(text: &str, error: &toml::de::Error, message: String) -> Diagnostic {
    let found = Diagnostic::new(message);
    match error.span() {
        Some(span) => found.at(text, span),
        None => found,
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn what_toml_forbids_is_named() {
        for (line, cause) in [
            ("kernel = “rma”", "curly quotes"),
            ("tolerance = 0,5", "decimal point"),
            ("size = 1MiB", "needs quotes, as in \"1MiB\""),
            ("size = [8 KiB, 2]", "needs quotes, as in \"1MiB\""),
            ("kernel = rma", "text needs quotes"),
            ("serial = True", "lower case"),
            ("pattern = \"t=(\\S+)\"", "single quotes"),
            ("nx\u{a0}= 3", "invisible space"),
            ("nx: 3", "equals sign"),
            ("nx = 3\rny = 3", "carriage return"),
            ("```toml", "fence"),
        ] {
            let error = parse(&format!("a = 1\r\n{line}\r\n")).unwrap_err();
            assert_eq!(error.place.as_ref().unwrap().line, 2, "{line}");
            assert!(error.to_string().contains(cause), "{line}: {error}");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(parse(&format!("a = {}", "[".repeat(40_000))).is_err());
        assert!(parse(&format!("{} = 1", ["a"; 40_000].join("."))).is_err());
    }
}
