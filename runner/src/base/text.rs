//! Users' text: getting it from bytes, and keeping it harmless.

use ranksweep_protocol::closest;
use sha2::{Digest, Sha256};

use super::diagnostic::Diagnostic;
use super::limits;

/// Gives a file's text without its byte-order mark, and refuses any encoding but UTF-8.
pub fn decode(bytes: &[u8]) -> Result<&str, Diagnostic> {
    let other_encoding = |message: &str| Diagnostic::new(message).help("save the file as UTF-8");
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..] = bytes {
        return Err(other_encoding("this file is in UTF-16").on_line(1));
    }
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let valid_bytes = &bytes[..error.valid_up_to()];
        let line = valid_bytes.split(|&byte| byte == b'\n').count();
        other_encoding("this line is not UTF-8; the file may be in Latin-1 or Windows-1252")
            .on_line(line)
    })?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// Puts text on one line, and replaces whatever a terminal would obey.
pub fn plain(text: &str) -> String {
    plain_lines(text).replace(['\n', '\t'], " ")
}

/// As [`plain`], but keeps lines and tabs.
pub fn plain_lines(text: &str) -> String {
    let obeyed = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(obeyed, "\u{fffd}")
}

/// Cuts text to at most `chars` characters, and adds a mark if there were more.
pub fn clip(text: &str, chars: usize) -> String {
    text.char_indices()
        .nth(chars)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Refuses a name or a label that is empty or too long. The error calls it `subject`.
pub fn check_name(subject: &str, name: &str) -> Result<(), Diagnostic> {
    if name.trim().is_empty() {
        return Err(Diagnostic::new(format!("{subject} must not be empty")));
    }
    if name.chars().count() > limits::NAME_CHARS {
        let limit = limits::NAME_CHARS;
        return Err(Diagnostic::new(format!(
            "{subject} must be at most {limit} characters"
        )));
    }
    Ok(())
}

/// Writes the help for an unknown name: the closest of the `known` ones, or else a list of them.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match closest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "there are none to choose from".into(),
        None => format!("choose from {}", clip(&known.join(", "), 400)),
    }
}

/// The first hexadecimal digits of the SHA-256 of a value's JSON.
pub fn digest(value: &impl serde::Serialize, digits: usize) -> String {
    let json = serde_json::to_vec(value).expect("hashed values have only string keys");
    hex::encode(Sha256::digest(json))[..digits].into()
}

/// The length of the line that is still open after `piece`, given its length before.
pub fn open_line(before: usize, piece: &[u8]) -> usize {
    piece
        .iter()
        .rev()
        .position(|&byte| byte == b'\n')
        .unwrap_or(before + piece.len())
}

/// Writes a text as one word for a shell. One that holds a NUL, which no word can, stays as it is.
pub fn shell_quoted(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.into(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_encodings_are_named() {
        assert_eq!(decode("\u{feff}é".as_bytes()), Ok("é"));
        for bytes in [&b"\xff\xfea\0"[..], b"a\0b\0", b"\0a\0b"] {
            assert!(decode(bytes).unwrap_err().message.contains("UTF-16"));
        }
        assert_eq!(decode(b"a\ncaf\xe9").unwrap_err().place.unwrap().line, 2);
    }

    #[test]
    fn a_terminal_gets_no_commands() {
        assert_eq!(plain("a\x1b[2J\r\nb\u{9b}"), "a\u{fffd}[2J b\u{fffd}");
    }
}
