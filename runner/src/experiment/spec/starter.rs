//! A commented experiment to start from.

use ranksweep_protocol::{KernelInfo, ParamKind};

use crate::base::text::plain;
use crate::base::units;
use crate::experiment::plan::show_value;

pub fn starter(kernel: &KernelInfo) -> String {
    let name = toml::Value::from(kernel.name.as_str());
    let mut text = format!(
        "# {}\nname = {name}\n\n[sweep]\nkernel = {name}\n\
         # A list is swept, and so is a range: {{ from = 1, to = 8, times = 2 }}.\nranks = [2]\n",
        plain(&kernel.summary)
    );
    for param in &kernel.params {
        let choices = match &param.kind {
            ParamKind::Choice { values } => format!(" One of {}.", values.join(", ")),
            _ => String::new(),
        };
        let value = match (&param.kind, &param.default) {
            (ParamKind::Size { .. }, Some(value)) => {
                format!("\"{}\"", show_value(&param.kind, value))
            }
            (ParamKind::Duration { .. }, Some(value)) => {
                format!(
                    "\"{}\"",
                    units::duration(value.as_f64().unwrap_or_default())
                )
            }
            (_, Some(value)) => serde_json::json!(value).to_string(),
            (_, None) => "1".into(),
        };
        let mark = if param.default.is_some() { "# " } else { "" };
        text += &format!(
            "\n# {}\n{mark}{} = {value}\n",
            plain(&(param.help.clone() + &choices)),
            param.name
        );
    }
    text + "\n[run]\n# Or { min = 6, max = 30, precision = \"5%\" }.\nlaunches = 10\n\n\
        # [compare]\n# baseline = { ranks = 2 }\n# fail_if_slower = \"5%\"\n"
}
