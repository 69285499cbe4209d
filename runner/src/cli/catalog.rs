//! `kernels` and `init`.

use ranksweep_protocol::{Better, KernelInfo, ParamKind};
use serde_json::json;

use super::api::segment;
use super::connection::Connection;
use super::{Done, Failure, output};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{plain, suggest};
use crate::experiment::plan::show_value;
use crate::queue::KernelList;

pub fn init(connection: &Connection, kernel: &str) -> Done {
    output::print(
        connection
            .api
            .get(&format!("kernels/{}/starter", segment(kernel)))
            .answer()?
            .text()?,
    )
}

pub fn kernels(connection: &Connection, name: Option<&str>, launcher: Option<&str>) -> Done {
    let list: KernelList = connection
        .api
        .get("kernels")
        .query(&json!({"launcher": launcher}))
        .json()?;
    match &list.error {
        Some(error) if list.kernels.is_empty() => return Err(Failure::new(error)),
        Some(error) => eprintln!("note: {}", plain(error)),
        None => {}
    }
    let Some(name) = name else {
        return connection.show(&list, |list| {
            output::table(
                &["kernel", "measures"],
                list.kernels
                    .iter()
                    .map(|kernel| vec![kernel.name.clone(), kernel.summary.clone()]),
            )
        });
    };
    let unknown = || {
        Diagnostic::new(format!("there is no kernel `{name}`")).help(suggest(
            name,
            list.kernels.iter().map(|kernel| kernel.name.as_str()),
        ))
    };
    connection.show(
        list.kernels
            .iter()
            .find(|kernel| kernel.name == name)
            .ok_or_else(unknown)?,
        describe,
    )
}

fn describe(kernel: &KernelInfo) -> String {
    let params = kernel.params.iter().map(|param| {
        let choices = if let ParamKind::Choice { values } = &param.kind {
            format!(" One of {}.", values.join(", "))
        } else {
            String::new()
        };
        vec![
            param.name.clone(),
            param
                .default
                .as_ref()
                .map_or("(needed)".into(), |value| show_value(&param.kind, value)),
            param.help.clone() + &choices,
        ]
    });
    let better = |better| {
        if better == Better::Lower {
            "lower"
        } else {
            "higher"
        }
        .to_owned()
    };
    let metrics = kernel.metrics.iter().map(|metric| {
        vec![
            metric.name.clone(),
            metric.unit.clone(),
            better(metric.better),
            metric.help.clone(),
        ]
    });
    let (params, metrics) = (
        output::table(&["parameter", "default", "meaning"], params),
        output::table(&["metric", "unit", "better", "meaning"], metrics),
    );
    format!(
        "{}: {}\n\n{params}\n{metrics}",
        plain(&kernel.name),
        plain(&kernel.summary)
    )
}
