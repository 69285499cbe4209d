//! Picks the sweep, the measure, the x axis and the curves that a query asks for.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamInfo, ParamKind, Value};

use super::measure::{EFFICIENCY, Measure, Member, SPEEDUP};
use super::query::FigureQuery;
use super::types::MOST_CURVES;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::state::State;
use crate::base::text::{clip, suggest};
use crate::experiment::plan::{SweepOutline, show_value};
use crate::report::selection::{check_metrics, sweep_name, sweeps_named};
use crate::report::types::Report;

/// Ranks times threads, which any figure can have along x.
const CORES: &str = "cores";

/// Along x where nothing varies.
const KERNEL: &str = "kernel";

/// The axes along which a scaling study grows, the likeliest first.
const SCALING_AXES: [&str; 3] = ["ranks", "nodes", "threads"];

/// The points of one sweep that a figure shows.
pub struct Choice<'a> {
    /// The sweep's place in the report.
    pub index: usize,
    pub sweep: &'a SweepOutline,
    pub kernel: &'a KernelInfo,
    pub measure: Measure<'a>,
    /// In the order written.
    pub members: Vec<Member<'a>>,
}

impl<'a> Choice<'a> {
    /// Takes the first sweep that has the query's metric and axis, of those that it names or of all.
    pub fn of(report: &'a Report, query: &FigureQuery) -> Result<Self, Diagnostic> {
        let candidates = match &query.sweep {
            Some(name) => sweeps_named(report, name)?,
            None => (0..report.outline.sweeps.len()).collect(),
        };
        let mut first_error = None;
        for index in candidates {
            match Self::of_sweep(report, index, query) {
                Ok(choice) => return Ok(choice),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or_else(|| Diagnostic::new("this experiment has no sweep to draw")))
    }

    fn of_sweep(report: &'a Report, index: usize, query: &FigureQuery) -> Result<Self, Diagnostic> {
        let sweep = &report.outline.sweeps[index];
        let members = members_of(report, index);
        let nothing = || {
            let error = Diagnostic::new("no point has a result to draw");
            error.help(format!(
                "`ranksweep show {}` says what became of each",
                report.id
            ))
        };
        let kernel = report.outline.kernel(&sweep.kernel).ok_or_else(nothing)?;
        let primary = &members.first().ok_or_else(nothing)?.report.primary_metric;
        let name = query.metric.as_ref().unwrap_or(primary);
        let mut choice = Self {
            index,
            sweep,
            kernel,
            measure: measure_named(report, sweep, kernel, name)?,
            members,
        };
        if let Some(conditions) = &query.at {
            choice.narrow(conditions)?;
        }
        // Of a family of programs, one that never gives this metric gets no curve.
        let measure = choice.measure;
        if let Measure::Metric(metric) = measure {
            choice.members.retain(|member| {
                let point = member.report;
                point.state != State::Passed || point.metrics.contains_key(&metric.name)
            });
        }
        let has_value = |member: &Member| measure.estimate(*member).is_some();
        if !choice.members.iter().any(has_value) {
            return Err(nothing());
        }
        if let Some(axis) = &query.x {
            choice.check_axis(axis)?;
        }
        Ok(choice)
    }

    /// Takes out the points that printed no table, if others did, and gives them. They lack the
    /// keys of the rows, and so have no place on the axes.
    pub fn take_points_without_rows(&mut self) -> Vec<Member<'a>> {
        let is_row = |member: &Member| member.report.point.row_of.is_some();
        if !self.members.iter().any(is_row) {
            return Vec::new();
        }
        let members = self.members.extract_if(.., |member| !is_row(member));
        members.collect()
    }

    pub fn coordinate(&self, member: Member, axis: &str) -> Option<Value> {
        let point = &member.report.point;
        point.coordinate(axis).or_else(|| match axis {
            CORES => Some(Value::Integer(point.placement.cores() as i64)),
            KERNEL => Some(Value::Text(point.kernel.clone())),
            _ => None,
        })
    }

    /// Writes a member's value on an axis, with its unit if it has one.
    pub fn shown(&self, member: Member, axis: &str) -> String {
        match (self.coordinate(member, axis), self.kernel.param(axis)) {
            // Texts are given whole, since they may differ only at their ends.
            (Some(Value::Text(text)), parameter) if !parameter.is_some_and(is_file) => {
                clip(&text, limits::NAME_CHARS)
            }
            (Some(value), Some(parameter)) => show_value(&parameter.kind, &value),
            (Some(value), None) => value.to_string(),
            // For `bind`, "none" is a value, and not the lack of one.
            (None, _) if member.report.point.is_added_for_defaults => "default".into(),
            (None, _) => "none".into(),
        }
    }

    /// Tells values apart exactly, which [`Self::shown`] does not for long ones.
    pub fn identity(&self, member: Member, axis: &str) -> Option<String> {
        self.coordinate(member, axis).map(|value| value.to_string())
    }

    pub fn number(&self, member: Member, axis: &str) -> Option<f64> {
        match self.coordinate(member, axis)? {
            Value::Integer(number) => Some(number as f64),
            Value::Number(number) => Some(number),
            Value::Flag(_) | Value::Text(_) => None,
        }
    }

    pub fn is_numeric(&self, axis: &str) -> bool {
        let has_number = |member: &Member| self.number(*member, axis).is_some();
        self.members.iter().all(has_number)
    }

    pub fn value_count(&self, axis: &str) -> usize {
        let values = self.members.iter();
        values
            .map(|&member| self.identity(member, axis))
            .unique()
            .count()
    }

    /// The sweep's axes, and what varies along with them.
    pub fn swept_axes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let sweep = self.sweep;
        sweep
            .axes
            .iter()
            .chain(&sweep.followers)
            .map(String::as_str)
    }

    fn varying_axes(&self) -> Vec<&'a str> {
        let axes = self.sweep.axes.iter().map(String::as_str);
        axes.filter(|axis| self.value_count(axis) > 1).collect()
    }

    fn check_axis(&self, axis: &str) -> Result<(), Diagnostic> {
        let has_value = |member: &Member| self.coordinate(*member, axis).is_some();
        if self.members.iter().any(has_value) {
            return Ok(());
        }
        let error = Diagnostic::new(format!("the sweep has no axis `{axis}`"));
        Err(error.help(suggest(axis, self.swept_axes().chain([CORES]))))
    }

    /// Keeps the members that meet conditions such as `nx=512,variant=new`.
    fn narrow(&mut self, conditions: &str) -> Result<(), Diagnostic> {
        // A value may hold commas too, as in `btl=self,tcp`.
        let pieces = conditions.split(',').map(String::from);
        let conditions = pieces.coalesce(|condition, piece| match piece.contains('=') {
            true => Err((condition, piece)),
            false => Ok(format!("{condition},{piece}")),
        });
        for condition in conditions {
            let Some((axis, value)) = condition.split_once('=') else {
                let error = Diagnostic::new(format!("`at` takes AXIS=VALUE, not `{condition}`"));
                return Err(error);
            };
            let axis = axis.trim();
            self.check_axis(axis)?;
            let has_value = |member: &Member| {
                self.identity(*member, axis).as_deref() == Some(value)
                    || self.shown(*member, axis).replace(' ', "") == value.replace(' ', "")
            };
            let kept = self.members.iter().copied().filter(has_value).collect_vec();
            if kept.is_empty() {
                let values = self.members.iter().map(|&member| self.shown(member, axis));
                let values = values.unique().collect_vec();
                let help = suggest(value, values.iter().map(String::as_str));
                return Err(Diagnostic::new(format!("no point has `{condition}`")).help(help));
            }
            self.members = kept;
        }
        Ok(())
    }

    /// A scaling study runs along its cores. Otherwise it is the longest axis of numbers, or the
    /// longest of any kind, as in the dashboard.
    pub fn default_x(&self) -> &'a str {
        let varies = |axis: &&str| self.value_count(axis) > 1;
        if self.sweep.scaling.is_some() {
            let varying = self.varying_axes();
            let free_axis = SCALING_AXES.into_iter().find(|axis| varying.contains(axis));
            if let Some(axis) = free_axis.or([CORES].into_iter().find(varies)) {
                return axis;
            }
        }
        let suitability = |axis: &&str| {
            let count = self.value_count(axis);
            (count > 2 && self.is_numeric(axis), count)
        };
        // Of equals, the last wins, which must be the first that was written.
        let axes = self.varying_axes().into_iter().rev();
        axes.max_by_key(suitability).unwrap_or(KERNEL)
    }

    /// Groups the members into named curves by the axes other than `x`.
    pub fn curves(&self, x: &str) -> Result<Vec<(String, Vec<Member<'a>>)>, Diagnostic> {
        let mut naming_axes = self.varying_axes();
        if let Some(leader) = self.axis_behind(x, &naming_axes) {
            naming_axes.remove(leader);
        }
        let mut curves = IndexMap::<_, Vec<Member>>::new();
        for &member in &self.members {
            let identity = self.identities(member, &naming_axes);
            curves.entry(identity).or_default().push(member);
        }
        let too_many = |things: &str, count: usize, limit: usize| {
            let message = format!("the figure would have {count} {things}, and can show {limit}");
            let axis = naming_axes.first().unwrap_or(&x);
            let value = self.shown(self.members[0], axis).replace(' ', "");
            Diagnostic::new(message).help(format!("fix an axis with `at`, as in `{axis}={value}`"))
        };
        if curves.len() > MOST_CURVES {
            return Err(too_many("curves", curves.len(), MOST_CURVES));
        }
        if self.members.len() > limits::FIGURE_POINTS {
            return Err(too_many(
                "points",
                self.members.len(),
                limits::FIGURE_POINTS,
            ));
        }
        let name = |member| {
            let describe = |axis: &&str| format!("{axis}={}", self.shown(member, axis));
            naming_axes.iter().map(describe).join(", ")
        };
        let curves = curves.into_values();
        Ok(curves.map(|members| (name(members[0]), members)).collect())
    }

    /// Finds the place of the axis that `x` stands for: itself, or the one that it follows.
    fn axis_behind(&self, x: &str, axes: &[&str]) -> Option<usize> {
        let can_be_replaced = |place: &usize| {
            let mut replaced = axes.to_vec();
            replaced[*place] = x;
            let members = self.members.iter();
            members
                .map(|&member| self.identities(member, &replaced))
                .all_unique()
        };
        let own_place = axes.iter().position(|axis| *axis == x);
        own_place.or_else(|| (0..axes.len()).find(can_be_replaced))
    }

    fn identities(&self, member: Member, axes: &[&str]) -> Vec<Option<String>> {
        axes.iter()
            .map(|axis| self.identity(member, axis))
            .collect()
    }
}

fn is_file(parameter: &ParamInfo) -> bool {
    matches!(parameter.kind, ParamKind::Text { file: true })
}

fn measure_named<'a>(
    report: &Report,
    sweep: &SweepOutline,
    kernel: &'a KernelInfo,
    name: &str,
) -> Result<Measure<'a>, Diagnostic> {
    if let Some(metric) = kernel.metric(name) {
        return Ok(Measure::Metric(metric));
    }
    let measure = match name.replace('-', "").as_str() {
        SPEEDUP => Measure::Speedup,
        EFFICIENCY => Measure::Efficiency,
        _ => {
            check_metrics(&report.outline, &[name.into()])?;
            let message = format!(
                "the sweep `{}` does not measure `{name}`",
                sweep_name(sweep)
            );
            let known = kernel.metrics.iter().map(|metric| metric.name.as_str());
            return Err(Diagnostic::new(message).help(suggest(name, known)));
        }
    };
    match sweep.scaling {
        Some(_) => Ok(measure),
        None => Err(
            Diagnostic::new(format!("only a scaling study has `{name}`"))
                .help("give the sweep `scaling = \"strong\"` or `\"weak\"`"),
        ),
    }
}

/// Lists a sweep's points in the order written.
fn members_of(report: &Report, sweep: usize) -> Vec<Member<'_>> {
    let points = report.points.iter();
    let by_key: HashMap<_, _> = points.map(|point| (&point.point.key, point)).collect();
    let mut members = Vec::new();
    for point in &report.points {
        let memberships = point.point.memberships.iter().zip(&point.by_sweep);
        for (membership, figures) in memberships.filter(|(it, _)| it.sweep == sweep) {
            let base = membership.scaling_base.as_ref();
            let member = Member {
                report: point,
                figures,
                base: base.and_then(|key| by_key.get(key).copied()),
            };
            members.push((membership.order, member));
        }
    }
    members.sort_by_key(|(order, _)| *order);
    members.into_iter().map(|(_, member)| member).collect()
}
