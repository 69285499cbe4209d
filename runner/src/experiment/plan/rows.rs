//! Puts the rows that launches have printed in the place of the points that were planned.
//!
//! What planning would have done, had it known the rows, is done here: they get keys, become axes
//! of their sweeps, and are linked to their baselines and to the starts of their curves.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamInfo, ParamKind, Params, Value};

use super::baselines::link_rows;
use super::point::{Point, join_shared_points};
use super::types::{Outline, RowKey, SweepOutline};

/// A planned point, with the keys of each row that its launches have printed.
pub struct Planned<'a> {
    pub point: &'a Point,
    pub rows: Vec<&'a [(String, Value)]>,
}

/// Where the samples of a point come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// The place of the planned point.
    pub planned: usize,
    /// The place among its rows. It is `None` for a planned point that has none, and stays itself.
    pub row: Option<usize>,
}

/// A point in one of its sweeps.
struct Member {
    point: Point,
    source: Source,
    /// The place of its planned point in the order written.
    order: usize,
}

/// Gives an experiment's points with the rows among them, and has the outline describe those.
///
/// Each point comes with its sources. It has several if planned points differ only in a parameter
/// that a row's key replaces.
pub fn expand_rows(
    outline: &mut Outline,
    planned: &[Planned],
) -> impl Iterator<Item = (Point, Vec<Source>)> + use<> {
    let mut members = members_of(outline, planned);
    members.sort_by_cached_key(|member| (member.point.sweep, member.order));
    let mut sources_by_key = HashMap::<String, Vec<Source>>::new();
    for member in &members {
        let sources = sources_by_key.entry(member.point.key.clone());
        let sources = sources.or_insert_with(|| Vec::with_capacity(1));
        if sources.last() != Some(&member.source) {
            sources.push(member.source);
        }
    }
    let is_without_rows = |planned: &&Planned| planned.rows.is_empty();
    let without_rows = planned.iter().filter(is_without_rows);
    let without_rows: HashSet<&str> = without_rows.map(|each| each.point.key.as_str()).collect();

    for of_sweep in members.chunk_by_mut(|a, b| a.point.sweep == b.point.sweep) {
        if let Some(sweep) = outline.sweeps.get_mut(of_sweep[0].point.sweep) {
            let row_axes = add_axes(sweep, of_sweep, planned);
            link_curves(of_sweep, &row_axes, &without_rows);
        }
    }
    let mut seen = HashSet::new();
    members.retain(|member| seen.insert((member.point.sweep, member.point.key.clone())));
    drop(seen);
    let mut points = members.into_iter().map(|member| member.point).collect_vec();
    declare_keys(outline, &points);
    link_rows(outline, &mut points, &without_rows);

    let with_sources = move |point: Point| {
        let sources = sources_by_key.remove(&point.key).unwrap_or_default();
        (point, sources.into_iter().unique().collect())
    };
    let points = join_shared_points(points).into_iter();
    points.map(with_sources)
}

/// Lists each row, and each planned point that has none, once for each of its sweeps. Their links
/// still lead to planned points.
fn members_of(outline: &Outline, all_planned: &[Planned]) -> Vec<Member> {
    let count = |planned: &Planned| planned.point.memberships.len() * planned.rows.len().max(1);
    let mut members = Vec::with_capacity(all_planned.iter().map(count).sum());
    for (place, planned) in all_planned.iter().enumerate() {
        let kernel = outline.kernel(&planned.point.kernel);
        for membership in &planned.point.memberships {
            let point = Point {
                sweep: membership.sweep,
                sweeps: Vec::new(),
                memberships: Vec::new(),
                baseline: membership.baseline.clone(),
                scaling_base: membership.scaling_base.clone(),
                ..planned.point.clone()
            };
            let member = |point, row| Member {
                point,
                source: Source {
                    planned: place,
                    row,
                },
                order: membership.order,
            };
            let rows = planned.rows.iter().enumerate();
            members.extend(rows.map(|(row, keys)| member(point.row(kernel, keys), Some(row))));
            if planned.rows.is_empty() {
                members.push(member(point, None));
            }
        }
    }
    members
}

impl Point {
    /// Makes the point of the row with these keys, which this point's launches print.
    fn row(&self, kernel: Option<&KernelInfo>, keys: &[(String, Value)]) -> Self {
        let keys: Params = keys.iter().cloned().collect();
        let key = self.key_of_row(kernel, &keys);
        let mut params = self.params.to_map();
        params.extend(keys);
        Self {
            key,
            params: params.into(),
            row_of: Some(self.key.clone()),
            ..self.clone()
        }
    }

    /// Works out the key of a row's point. Stored histories rest on it, so it must never change.
    ///
    /// A row's keys always count, even where one equals the default of a parameter that it replaces.
    pub fn key_of_row(&self, kernel: Option<&KernelInfo>, keys: &Params) -> String {
        let mut params = self.changed_params(kernel);
        params.extend(keys);
        let variant = self.variant.as_deref();
        Self::key_of(&self.kernel, &params, &self.placement, variant)
    }
}

/// Adds to a sweep the keys that vary among its rows, and gives those that vary freely.
///
/// A key that the sweep's own axes decide, as the ranks decide a process grid, only follows them.
fn add_axes(sweep: &mut SweepOutline, members: &[Member], planned: &[Planned]) -> Vec<String> {
    let is_crossed = |axis: &str| axis == "variant" || axis == "hosts";
    let swept = sweep.axes.iter().map(String::as_str);
    let swept = swept.filter(|axis| !is_crossed(axis)).collect_vec();
    let rows = members.iter().filter(|member| member.source.row.is_some());
    let by_swept_values = rows.clone().into_group_map_by(|member| {
        let point = planned[member.source.planned].point;
        point.coordinates(swept.iter().copied())
    });
    // Variants and hosts stay the last axes.
    let mut next_place = swept.len();
    let mut row_axes = Vec::new();
    for RowKey { name, .. } in &sweep.row_keys {
        let value_of = |member: &Member| member.point.params.get(name).cloned();
        let varies = |group: &Vec<&Member>| !group.iter().copied().map(value_of).all_equal();
        let is_axis = sweep.axes.contains(name);
        if by_swept_values.values().any(varies) {
            row_axes.push(name.clone());
            sweep.followers.retain(|follower| follower != name);
            if !is_axis {
                sweep.axes.insert(next_place, name.clone());
                next_place += 1;
            }
        } else if !is_axis
            && !sweep.followers.contains(name)
            && !rows.clone().map(value_of).all_equal()
        {
            sweep.followers.push(name.clone());
        }
    }
    row_axes
}

/// Splits each planned curve of one sweep into one for each row, which starts at its fewest cores.
///
/// A curve whose planned start has no rows keeps that start, and so has no speed-ups.
fn link_curves(members: &mut [Member], row_axes: &[String], without_rows: &HashSet<&str>) {
    let curve_of = |point: &Point| {
        let planned_base = point.scaling_base.clone()?;
        let row_values = point.coordinates(row_axes.iter().map(String::as_str));
        let is_linked = point.row_of.is_some() && !without_rows.contains(planned_base.as_str());
        is_linked.then_some((planned_base, row_values))
    };
    let points = members.iter().map(|member| &member.point);
    let mut base_by_curve = HashMap::new();
    for point in points.sorted_by_key(|point| point.placement.cores()) {
        if let Some(curve) = curve_of(point) {
            base_by_curve
                .entry(curve)
                .or_insert_with(|| point.key.clone());
        }
    }
    for member in members {
        if let Some(curve) = curve_of(&member.point) {
            member.point.scaling_base = base_by_curve.get(&curve).cloned();
        }
    }
}

/// Describes the keys of each kernel's rows as its parameters, which labels and charts then show.
fn declare_keys(outline: &mut Outline, points: &[Point]) {
    for kernel in &mut outline.kernels {
        let mut sweeps = outline.sweeps.iter();
        let Some(sweep) = sweeps.find(|sweep| sweep.kernel == kernel.name) else {
            continue;
        };
        for key in &sweep.row_keys {
            let of_kernel = points.iter().filter(|point| point.kernel == kernel.name);
            let values = of_kernel.filter_map(|point| point.params.get(&key.name));
            let values = values.collect_vec();
            if values.is_empty() {
                continue;
            }
            let replaced = kernel.param(&key.name).map(|param| &param.kind);
            let is_size = key.is_size || matches!(replaced, Some(ParamKind::Size { .. }));
            kernel.params.retain(|param| param.name != key.name);
            kernel.params.push(ParamInfo {
                name: key.name.clone(),
                help: "A key of the rows that the program prints.".into(),
                kind: kind_of(&values, is_size),
                default: None,
            });
        }
    }
}

fn kind_of(values: &[&Value], is_size: bool) -> ParamKind {
    let is_whole = |value: &&Value| matches!(value, Value::Integer(_));
    let is_count = |value: &&Value| matches!(value, Value::Integer(0..));
    if is_size && values.iter().all(is_count) {
        ParamKind::Size {
            min: None,
            max: None,
        }
    } else if values.iter().all(is_whole) {
        ParamKind::Integer {
            min: None,
            max: None,
        }
    } else if values.iter().all(|value| value.as_f64().is_some()) {
        ParamKind::Number {
            min: None,
            max: None,
        }
    } else {
        ParamKind::Text { file: false }
    }
}
