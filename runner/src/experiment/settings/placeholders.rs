//! `{name}` in a program's arguments, file names and templates.

use std::sync::LazyLock;

use ranksweep_protocol::ParamInfo;
use regex::{Captures, Regex};

use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

/// The names that every program has values for, besides its parameters.
const BUILT_IN: [&str; 7] = [
    "ranks",
    "nodes",
    "ranks_per_node",
    "threads",
    "build",
    "grid_rows",
    "grid_columns",
];

/// It also matches `${name}`, which belongs to shells and input decks, and the escape `{!name}`.
static BRACES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?<dollar>\$)?\{(?<escape>!)?(?<name>[A-Za-z_]\w*)\}";
    Regex::new(pattern).expect("a valid pattern")
});

/// What placeholders stand for in one launch. A point provides this.
pub trait PlaceholderValues {
    /// The value of a parameter, or of a name that every program has, such as `ranks`.
    fn value_of(&self, name: &str) -> Option<String>;

    /// The name of the build, which is empty if there is none.
    fn build(&self) -> &str;
}

/// Puts a point's values in place of `{name}`, and writes `{!name}` as `{name}`.
///
/// `${name}` stays as it is, and so do braces around anything that has no value.
pub fn fill(template: &str, point: &impl PlaceholderValues) -> String {
    let replacement = |braces: &Captures| {
        let name = &braces["name"];
        if braces.name("dollar").is_some() {
            braces[0].into()
        } else if braces.name("escape").is_some() {
            format!("{{{name}}}")
        } else {
            point.value_of(name).unwrap_or_else(|| braces[0].into())
        }
    };
    BRACES.replace_all(template, replacement).into()
}

/// The names in a text that [`fill`] asks values for.
pub(super) fn placeholders_in(text: &str) -> impl Iterator<Item = &str> {
    BRACES
        .captures_iter(text)
        .filter(|braces| braces.name("dollar").is_none() && braces.name("escape").is_none())
        .filter_map(|braces| Some(braces.name("name")?.as_str()))
}

/// Reads one word of a command, and refuses a placeholder that could never be filled in.
pub(super) fn read_word(field: &Field, params: &[ParamInfo]) -> Result<String, Diagnostic> {
    let is_known =
        |name: &str| BUILT_IN.contains(&name) || params.iter().any(|param| param.name == name);
    let word = field.text()?;
    if let Some(name) = placeholders_in(&word).find(|name| !is_known(name)) {
        let message = format!("{{{name}}} is no parameter of this program");
        let help = format!("declare params.{name}, or write {{!{name}}} to pass the braces on");
        return Err(field.error(message).help(help));
    }
    Ok(word)
}
