//! Short names for points.

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamKind, Value};

use super::{Outline, Point};
use crate::base::text::{clip, digest};
use crate::base::units;

impl Point {
    /// Its value on an axis: a placement key, `variant`, `hosts` or a parameter.
    pub fn coordinate(&self, axis: &str) -> Option<Value> {
        let count = |count: u32| Value::Integer(count.into());
        match axis {
            _ if self.params.contains_key(axis) => self.params.get(axis).cloned(),
            "ranks" => Some(count(self.placement.ranks)),
            "nodes" => self.placement.nodes.map(count),
            "ranks_per_node" => self.placement.ranks_per_node.map(count),
            "threads" => self.placement.threads.map(count),
            "variant" => self.variant.clone().map(Value::Text),
            "hosts" => Some(Value::Text(self.placement.pinned.join("+")))
                .filter(|_| !self.placement.pinned.is_empty()),
            _ => None,
        }
    }

    /// `name=value` for each of the axes that it has a value on.
    pub fn describe<'a>(
        &self,
        kernel: Option<&KernelInfo>,
        axes: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let part = |axis: &str| {
            let (value, param) = (
                self.coordinate(axis)?,
                kernel.and_then(|kernel| kernel.param(axis)),
            );
            Some(format!(
                "{axis}={}",
                param.map_or_else(
                    || value.to_string(),
                    |param| show_value(&param.kind, &value).replace(' ', "")
                )
            ))
        };
        axes.into_iter().filter_map(part).join(" ")
    }
}

pub fn show_value(kind: &ParamKind, value: &Value) -> String {
    match (kind, value) {
        (ParamKind::Size { .. }, Value::Integer(bytes)) => units::size(*bytes as u64),
        (ParamKind::Duration { .. }, Value::Number(seconds)) => format!("{seconds} s"),
        (ParamKind::Text { file: true }, Value::Text(text)) if !text.is_empty() => {
            format!("#{}", digest(text, 6))
        }
        _ => clip(&value.to_string(), 60),
    }
}

/// What sets a point apart from the others of its experiment.
pub fn label(outline: &Outline, point: &Point) -> String {
    let Some(sweep) = outline.sweeps.get(point.sweep) else {
        return point.kernel.clone();
    };
    let has_twin = outline
        .sweeps
        .iter()
        .filter(|other| other.kernel == sweep.kernel)
        .nth(1)
        .is_some();
    if has_twin && sweep.name.is_none() {
        return series_label(outline.kernel(&point.kernel), point);
    }
    let axes = point.describe(
        outline.kernel(&point.kernel),
        sweep.axes.iter().map(String::as_str),
    );
    match sweep.name.as_ref().unwrap_or(&sweep.kernel) {
        _ if outline.sweeps.len() == 1 && !axes.is_empty() => axes,
        name => format!("{name} {axes}").trim_end().into(),
    }
}

/// What sets a point apart from any other.
pub fn series_label(kernel: Option<&KernelInfo>, point: &Point) -> String {
    let params = kernel.iter().flat_map(|kernel| &kernel.params);
    let changed = params
        .filter(|param| point.params.get(&param.name) != param.default.as_ref())
        .map(|param| param.name.as_str());
    let placement = ["ranks", "nodes", "threads", "hosts", "variant"]
        .into_iter()
        .filter(|&key| key != "ranks" || point.placement.ranks > 0);
    format!(
        "{} {}",
        point.kernel,
        point.describe(kernel, changed.chain(placement))
    )
    .trim_end()
    .into()
}
