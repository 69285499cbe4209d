//! `kernels`, `init` and `schema`.

use ranksweep_protocol::{Better, KernelInfo, MetricInfo, ParamInfo, ParamKind};
use serde_json::json;

use crate::base::text::{plain, suggest};
use crate::cli::client::{Connection, Request, segment};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::experiment::document;
use crate::experiment::plan::show_value;
use crate::experiment::readers::{READERS, Reader};
use crate::experiment::settings::Program;
use crate::queue::KernelList;

pub fn init(api: &Connection, style: Style, kernel: &str) -> Result {
    let source = api.text(Request::get(format!("kernels/{}/starter", segment(kernel))))?;
    match style {
        Style::Text => output::print(source),
        Style::Json => {
            style.confirm(&json!({"document": document::to_json(&source)?, "source": source}))
        }
    }
}

pub fn schema(api: &Connection) -> Result {
    output::print_indented(&api.json(Request::get("schema"))?)
}

pub fn kernels(
    api: &Connection,
    style: Style,
    name: Option<&str>,
    launcher: Option<&str>,
) -> Result {
    let catalog: KernelList = api.json(Request::get("kernels").parameter("launcher", launcher))?;
    match &catalog.error {
        Some(error) if catalog.kernels.is_empty() => return Err(Failure::new(error)),
        Some(error) => terminal::note(error),
        None => {}
    }
    let Some(name) = name else {
        return style.show(&catalog, describe_catalog);
    };
    if let Some(kernel) = catalog.kernels.iter().find(|kernel| kernel.name == name) {
        let row_keys = catalog.row_keys.get(name).map_or(&[][..], Vec::as_slice);
        return style.show(kernel, |kernel| describe_kernel(kernel, row_keys));
    }
    let Some(reader) = Reader::asked_for(name) else {
        let names = catalog.kernels.iter().map(|kernel| kernel.name.as_str());
        let names = names.chain(READERS.iter().map(|reader| reader.name));
        return Err(Failure::new(format!("there is no kernel `{name}`")).help(suggest(name, names)));
    };
    let program = Program::of_reader(reader)?;
    let row_keys = program.rows.map(|rows| rows.keys).unwrap_or_default();
    style.show(&program.info, |kernel| describe_kernel(kernel, &row_keys))
}

fn describe_catalog(catalog: &KernelList) -> String {
    let row = |kernel: &KernelInfo| vec![kernel.name.clone(), kernel.summary.clone()];
    output::table(&["kernel", "measures"], catalog.kernels.iter().map(row))
}

fn describe_kernel(kernel: &KernelInfo, row_keys: &[String]) -> String {
    let mut parts = vec![format!(
        "{}: {}\n",
        plain(&kernel.name),
        plain(&kernel.summary)
    )];
    if !row_keys.is_empty() {
        let keys = plain(&row_keys.join(", "));
        parts.push(format!(
            "Each row of its table is a point, with the keys: {keys}\n"
        ));
    }
    if !kernel.params.is_empty() {
        let params = kernel.params.iter().map(param_row);
        parts.push(output::table(&["parameter", "default", "meaning"], params));
    }
    let metrics = kernel.metrics.iter().map(metric_row);
    parts.push(output::table(
        &["metric", "unit", "better", "meaning"],
        metrics,
    ));
    parts.join("\n")
}

fn param_row(param: &ParamInfo) -> Vec<String> {
    let default = match &param.default {
        Some(value) => show_value(&param.kind, value),
        None => "(needed)".into(),
    };
    let meaning = match &param.kind {
        ParamKind::Choice { values } => format!("{} One of {}.", param.help, values.join(", ")),
        _ => param.help.clone(),
    };
    vec![param.name.clone(), default, meaning]
}

fn metric_row(metric: &MetricInfo) -> Vec<String> {
    let better = match metric.better {
        Better::Lower => "lower",
        Better::Higher => "higher",
    };
    vec![
        metric.name.clone(),
        metric.unit.clone(),
        better.into(),
        metric.help.clone(),
    ]
}
