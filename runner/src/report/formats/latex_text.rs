//! Keeps users' text from being LaTeX.
//!
//! The result is ASCII, and needs no package, font encoding or particular engine.

use unicode_normalization::UnicodeNormalization;

use crate::base::text::{clip, plain};

/// TeX reads a line whole, into a buffer of fixed size.
const COMMENT_CHARS: usize = 1_000;

/// A longer word gets places to break at, since TeX would let it run out of its box.
const LONGEST_WORD: usize = 24;

/// Lets a line end short of its margin, and takes no room where the line goes on.
const OPTIONAL_BREAK: &str = r"\nobreak\hfil\allowbreak\hfilneg{}";

const LIGATURE_PARTS: [char; 3] = ['-', '\'', ','];

/// The commands of the Greek letters from α to ω. An omicron is a Latin `o`.
const SMALL_GREEK: &str = r"\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa
    \lambda \mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \phi \chi \psi \omega";

/// The same from Α to Ω. Unicode has a gap after the rho, which the `?` fills.
const CAPITAL_GREEK: &str = r"A B \Gamma \Delta E Z H \Theta I K
    \Lambda M N \Xi O \Pi P ? \Sigma T \Upsilon \Phi X \Psi \Omega";

/// Writes text so that it is set as it reads. A character that LaTeX's standard fonts lack is
/// written as its code, such as `[U+8BA1]`, so that different names stay different.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut unbroken_chars = 0;
    for character in plain(text).nfc() {
        if character == ' ' {
            unbroken_chars = 0;
        } else if unbroken_chars == LONGEST_WORD {
            escaped += OPTIONAL_BREAK;
            unbroken_chars = 0;
        }
        unbroken_chars += 1;
        // An empty group keeps two characters from becoming one, as `--` becomes a dash.
        if LIGATURE_PARTS.contains(&character) && escaped.ends_with(LIGATURE_PARTS) {
            escaped += "{}";
        }
        escaped += &escape_character(character, escaped.trim_start().is_empty());
    }
    escaped
}

/// As [`escape`], but sets what stands between backticks as code, which is how sentences name things.
pub fn escape_prose(text: &str) -> String {
    let mut escaped = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        escaped += &format!("{}\\texttt{{{}}}", escape(before), escape(code));
        rest = after;
    }
    escaped + &escape(rest)
}

/// Writes a line that TeX passes over.
pub fn comment(text: &str) -> String {
    format!("% {}\n", clip(&plain(text), COMMENT_CHARS))
}

fn escape_character(character: char, is_first: bool) -> String {
    match character {
        '#' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        // At the start of a row, these would be read as a part of the command before.
        '[' | '*' if is_first => format!("{{{character}}}"),
        // Only the typewriter font has these at their usual places in every encoding.
        '"' | '$' | '^' | '~' => format!("\\texttt{{\\char{}}}", character as u8),
        _ if let Some(command) = text_command(character) => format!("{{{command}}}"),
        _ if character.is_ascii() => character.into(),
        _ if character.is_whitespace() => " ".into(),
        _ if let Some(command) = math_command(character) => format!("\\ensuremath{{{command}}}"),
        _ => accented(character).unwrap_or_else(|| format!("{{[U+{:04X}]}}", character as u32)),
    }
}

fn text_command(character: char) -> Option<&'static str> {
    Some(match character {
        '\\' => r"\textbackslash",
        // By itself it would be set as an opening quote.
        '`' => r"\`{}",
        '<' => r"\textless",
        '>' => r"\textgreater",
        '|' => r"\textbar",
        '…' => r"\dots",
        '–' => "--",
        '—' => "---",
        '‘' => "`",
        '’' => "'",
        '“' => "``",
        '”' => "''",
        'ß' => r"\ss",
        'æ' => r"\ae",
        'Æ' => r"\AE",
        'œ' => r"\oe",
        'Œ' => r"\OE",
        'ø' => r"\o",
        'Ø' => r"\O",
        'ł' => r"\l",
        'Ł' => r"\L",
        'ı' => r"\i",
        _ => return None,
    })
}

fn math_command(character: char) -> Option<&'static str> {
    let letter = |alphabet: &'static str, first: char| {
        let place = character as usize - first as usize;
        alphabet.split_whitespace().nth(place)
    };
    Some(match character {
        'α'..='ω' => letter(SMALL_GREEK, 'α')?,
        'Α'..='Ω' => letter(CAPITAL_GREEK, 'Α')?,
        'µ' => r"\mu",
        '×' => r"\times",
        '·' => r"\cdot",
        '±' => r"\pm",
        '−' => "-",
        '≤' => r"\leq",
        '≥' => r"\geq",
        '≈' => r"\approx",
        '→' => r"\rightarrow",
        '°' => r"{}^\circ",
        '²' => "{}^2",
        '³' => "{}^3",
        _ => return None,
    })
}

/// Writes a Latin letter with one accent.
fn accented(character: char) -> Option<String> {
    let parts: Vec<char> = [character].into_iter().nfd().collect();
    let [letter, mark] = parts[..] else {
        return None;
    };
    if !letter.is_ascii_alphabetic() {
        return None;
    }
    let accent = match mark {
        '\u{300}' => '`',
        '\u{301}' => '\'',
        '\u{302}' => '^',
        '\u{303}' => '~',
        '\u{304}' => '=',
        '\u{306}' => 'u',
        '\u{307}' => '.',
        '\u{308}' => '"',
        '\u{30a}' => 'r',
        '\u{30b}' => 'H',
        '\u{30c}' => 'v',
        '\u{323}' => 'd',
        '\u{327}' => 'c',
        _ => return None,
    };
    Some(format!("{{\\{accent}{{{letter}}}}}"))
}
