//! Parses TOML, and names the usual causes when that fails.

use std::sync::LazyLock;

use regex::RegexSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, units};

/// Common slips: a pattern in the offending line, and what to do about it. The first match counts.
const SLIPS: [(&str, &str); 11] = [
    (
        r"\r.",
        "the lines of this file end in a bare carriage return: \
         save it with Unix or Windows line endings",
    ),
    (
        r"^\s*```",
        "this line is Markdown's fence around the text: delete it",
    ),
    (
        r"[“”„‘’«»]",
        "this line has curly quotes, as a word processor makes them: type straight ones, \" or '",
    ),
    (
        r"[\u{a0}\u{2009}\u{202f}\u{200b}]",
        "this line has a non-breaking or invisible space: type an ordinary one",
    ),
    (r"=\s*[−–]", "this line has a dash for a minus sign: type -"),
    (
        r"=\s*[-+]?\d+,\d+\s*(#|$|[,}eE])",
        "a number has a comma in it: \
         write a decimal point (0.5), _ between thousands (1_000), or a list as [1, 2]",
    ),
    (
        r"[=\[,]\s*\d[\d._]*\s*([KkMmGgTtPp][Ii]?[Bb]|[Bb]|[mnuµ]?s|min|m|h|%)\s*([,\]}#]|$)",
        "a value with a unit needs quotes, as in \"1MiB\", \"10m\" or \"5%\"",
    ),
    (
        r"=\s*(True|False|TRUE|FALSE)\b",
        "write true and false in lower case",
    ),
    (
        r#""[^"]*\\[^"\\ntu]"#,
        "a backslash starts an escape in double quotes: use single quotes, as in 'time=(\\S+)'",
    ),
    (
        r"[=\[,]\s*[A-Za-z][\w./-]*\s*([,\]}#]|$)",
        "text needs quotes, as in kernel = \"poisson2d\"",
    ),
    (r"^\s*\w+\s*:", "write key = value, with an equals sign"),
];

static SLIP_PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(SLIPS.map(|(pattern, _)| pattern)).expect("valid patterns"));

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
    text.parse().map_err(|error| explain(text, &error))
}

/// Places the parser's error in the text, and adds the fix if the line shows a common slip.
fn explain(text: &str, error: &toml::de::Error) -> Diagnostic {
    // If the syntax is sound, a number is out of range. The parser's message would repeat it,
    // and it may be a secret.
    let cause = match toml::de::DeTable::parse(text) {
        Ok(_) => "a number is too large; if it is text, put it in quotes",
        Err(_) => error.message().trim(),
    };
    let mut diagnostic = Diagnostic::new(format!("this is not valid TOML: {cause}"));
    if let Some(span) = error.span() {
        diagnostic = diagnostic.at(text, span);
    }
    // The parser's errors have no kinds, and nothing in the line itself shows this one.
    if cause.contains("duplicate") {
        return diagnostic.help("keep one of the two; several sweeps each start with [[sweep]]");
    }
    let place = diagnostic.place.as_ref();
    let line = place.and_then(|place| text.lines().nth(place.line - 1));
    match SLIP_PATTERNS
        .matches(line.unwrap_or_default())
        .iter()
        .next()
    {
        Some(index) => {
            let (_pattern, help) = SLIPS[index];
            diagnostic.help(help)
        }
        None => diagnostic,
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
