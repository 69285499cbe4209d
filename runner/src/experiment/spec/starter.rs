//! A commented experiment to start from.

use ranksweep_protocol::{KernelInfo, ParamInfo, ParamKind};

use super::target::show_value;
use crate::base::text::plain;
use crate::base::units;

const RANKS: &str = "\
# A list is swept, and so is a range: { from = 1, to = 8, times = 2 }.
ranks = [2]
";

const TOGETHER: &str = "\
# One launch a round for all points that can share one.
together = true
";

const ENDING: &str = r#"
[run]
# Or { min = 6, max = 30, precision = "5%" }.
launches = 10

# [compare]
# baseline = { ranks = 2 }
# fail_if_slower = "5%"
"#;

/// Writes an experiment that runs `kernel`, with a comment on each of its parameters.
pub fn starter(kernel: &KernelInfo) -> String {
    write(kernel, RANKS)
}

/// As [`starter`], for a kernel of the worker, whose points can share launches.
pub fn starter_for_worker(kernel: &KernelInfo) -> String {
    write(kernel, &format!("{RANKS}{TOGETHER}"))
}

fn write(kernel: &KernelInfo, sweep_keys: &str) -> String {
    let summary = plain(&kernel.summary);
    let name = toml::Value::from(kernel.name.as_str());
    let params: String = kernel.params.iter().map(paragraph).collect();
    format!("# {summary}\nname = {name}\n\n[sweep]\nkernel = {name}\n{sweep_keys}{params}{ENDING}")
}

/// A parameter's help and its line, which is commented out if the parameter has a default.
fn paragraph(param: &ParamInfo) -> String {
    let mut help = param.help.clone();
    if let ParamKind::Choice { values } = &param.kind {
        help += &format!(" One of {}.", values.join(", "));
    }
    let value = match (&param.kind, &param.default) {
        (ParamKind::Size { .. }, Some(size)) => format!("\"{}\"", show_value(&param.kind, size)),
        (ParamKind::Duration { .. }, Some(seconds)) => {
            let seconds = seconds.as_f64().unwrap_or_default();
            format!("\"{}\"", units::duration(seconds))
        }
        (_, Some(value)) => serde_json::json!(value).to_string(),
        (ParamKind::Choice { values }, None) => serde_json::json!(values.first()).to_string(),
        (_, None) => "1".into(),
    };
    let comment_mark = if param.default.is_some() { "# " } else { "" };
    format!(
        "\n# {}\n{comment_mark}{} = {value}\n",
        plain(&help),
        param.name
    )
}
