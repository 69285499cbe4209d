//! Programs that print a table.

use super::App;

/// A row is a size, a latency or a dash, and perhaps a rate.
const SETTINGS: &str = r"metrics.latency = { unit = 'us', better = 'lower' }
metrics.rate = { unit = 'MB/s', better = 'higher' }
rows = { pattern = '^(?<size>[\d.]+) (?:-|(?<latency>\S+))(?: (?<rate>\S+))?$', keys = ['size'] }";

impl App {
    /// Registers a script that prints rows. In it, `$N` counts this folder's launches from 1.
    pub fn table(&self, name: &str, body: &str, keys: &str) {
        let count = r#"echo >>"$HERE/launches"; N=$(wc -l <"$HERE/launches")"#;
        self.script(name, &format!("{count}\n{body}"));
        self.settings(&format!(
            "[programs.{name}]\npath = '$HERE/{name}'\n{SETTINGS}\n{keys}"
        ));
    }
}
