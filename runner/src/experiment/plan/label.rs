//! Short names for points.

use itertools::Itertools;
use ranksweep_protocol::KernelInfo;

use super::point::Point;
use super::types::Outline;
use crate::experiment::spec::show_value;

impl Point {
    /// Writes `name=value` for each of the axes that the point has a value on.
    pub fn describe<'a>(
        &self,
        kernel: Option<&KernelInfo>,
        axes: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let describe_axis = |axis: &str| Some(format!("{axis}={}", self.shown(kernel, axis)?));
        axes.into_iter().filter_map(describe_axis).join(" ")
    }

    /// Writes its value on an axis, such as `8KiB`, if it has one.
    pub fn shown(&self, kernel: Option<&KernelInfo>, axis: &str) -> Option<String> {
        let value = self.coordinate(axis)?;
        Some(match kernel.and_then(|kernel| kernel.param(axis)) {
            Some(param) => show_value(&param.kind, &value).replace(' ', ""),
            None => value.to_string(),
        })
    }
}

/// Names a point by what sets it apart within its experiment, as its first sweep has it.
pub fn label(outline: &Outline, point: &Point) -> String {
    label_in_sweep(outline, point, point.sweep)
}

/// Names a point as a member of the sweep at `index`.
pub fn label_in_sweep(outline: &Outline, point: &Point, index: usize) -> String {
    let Some(sweep) = outline.sweeps.get(index) else {
        return point.kernel.clone();
    };
    let kernel = outline.kernel(&point.kernel);
    let sweeps = outline.sweeps.iter();
    let mut sweeps_of_kernel = sweeps.filter(|other| other.kernel == sweep.kernel);
    // Without a name, only the values tell two sweeps of one kernel apart.
    if sweep.name.is_none() && sweeps_of_kernel.nth(1).is_some() {
        return series_label(kernel, point);
    }
    let describe_axis = |axis: &String| match point.coordinate(axis) {
        Some(_) => Some(point.describe(kernel, [axis.as_str()])),
        None => (point.is_added_for_defaults && sweep.searched.contains(axis))
            .then(|| format!("{axis}=default")),
    };
    let values = sweep.axes.iter().filter_map(describe_axis).join(" ");
    if outline.sweeps.len() == 1 && !values.is_empty() {
        return values;
    }
    let name = sweep.name.as_ref().unwrap_or(&sweep.kernel);
    format!("{name} {values}").trim_end().into()
}

/// Names a point by what sets it apart from the points of any experiment.
pub fn series_label(kernel: Option<&KernelInfo>, point: &Point) -> String {
    let changed_params = kernel
        .iter()
        .flat_map(|kernel| &kernel.params)
        .filter(|param| point.params.get(&param.name) != param.default.as_ref())
        .map(|param| param.name.as_str());
    // Imported history has no ranks unless its file gave them.
    let ranks = (point.placement.ranks > 0).then_some("ranks");
    let axes = changed_params
        .chain(point.swept.keys().map(String::as_str))
        .chain(ranks)
        .chain(["nodes", "threads", "hosts", "variant"])
        // Imported history may have parameters with those names.
        .unique();
    let values = point.describe(kernel, axes);
    format!("{} {values}", point.kernel).trim_end().into()
}
