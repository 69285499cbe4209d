//! Works out every position and text of a figure.

use std::collections::HashMap;

use itertools::{Itertools, chain};
use ranksweep_protocol::Better;

use super::axes::{is_wide, named_axis, numeric_axis, value_axis};
use super::choice::Choice;
use super::measure::{Measure, Member};
use super::query::{FigureQuery, Scale};
use super::types::{Axis, Curve, Figure, Kind, Limit, Mark, Position, Tick};
use crate::base::diagnostic::Diagnostic;
use crate::base::state::State;
use crate::base::text::clip;
use crate::base::units::count;
use crate::report::selection::sweep_name;
use crate::report::types::{Report, RequirementReport, RequirementVerdict};

/// The widths of a whole group of bars and of one bar, as shares of the step between two names.
const GROUP_WIDTH: f64 = 0.76;
const WIDEST_BAR: f64 = 0.45;

/// How far a limit reaches beyond the marks of a line that it holds for, as a share of the x axis.
const LIMIT_OVERHANG: f64 = 0.025;

/// With more different limits, the legend does not give their figures.
const MOST_NAMED_LIMITS: usize = 2;

const SUBTITLE_CHARS: usize = 400;

/// Of a point with more parameters, the subtitle leaves out those that are at their defaults.
const MOST_WITH_DEFAULTS: usize = 12;

/// A member at its position along x, with the verdicts on it for the metric that is drawn.
struct Placed<'a> {
    member: Member<'a>,
    x: f64,
    requirements: Vec<&'a RequirementReport>,
}

/// Where everything lies along x.
struct Layout<'a> {
    axis: Axis,
    /// The width that each curve has at a name. `None` along numbers.
    slot_width: Option<f64>,
    /// Each curve's name, and its members from left to right.
    curves: Vec<(String, Vec<Placed<'a>>)>,
}

impl Figure {
    /// Composes the figure that a query asks for, or says why there is none.
    pub fn of(report: &Report, query: &FigureQuery) -> Result<Self, Diagnostic> {
        let mut choice = Choice::of(report, query)?;
        let unplaced = choice.take_points_without_rows();
        let x = query.x.as_deref().unwrap_or_else(|| choice.default_x());
        let layout = Layout::of(report, &choice, x)?;
        let measure = choice.measure;

        let mut ideals = layout.ideals(&choice);
        let mut limits = layout.limits();
        let members = choice.members.iter();
        let estimates = members.filter_map(|&member| measure.estimate(member));
        let ends =
            estimates.flat_map(|estimate| [Some(estimate.value), estimate.low, estimate.high]);
        let mut values = ends.flatten().collect_vec();
        let follows_log_x =
            layout.axis.is_log && !ideals.is_empty() && !matches!(measure, Measure::Efficiency);
        let is_log = is_log(query.scale, &values, follows_log_x)?;
        limits.retain(|limit| !is_log || limit.y > 0.0);
        values.extend(ideals.iter().flatten().map(|(_, y)| y));
        values.extend(limits.iter().map(|limit| limit.y));

        let (y_axis, divisor) = value_axis(measure.name(), measure.unit(), &values, is_log);
        for (_, y) in ideals.iter_mut().flatten() {
            *y /= divisor;
        }
        for limit in &mut limits {
            limit.y /= divisor;
        }
        let kind = match layout.slot_width {
            None => Kind::Lines,
            Some(_) if is_log => Kind::Dots,
            Some(slot) => Kind::Bars { width: slot * 0.9 },
        };
        let mark_of = |placed: &Placed| mark(placed, measure, divisor);
        let curves = layout.curves.iter().enumerate();
        let curves = curves.map(|(index, (name, members))| {
            let marks = members.iter().map(mark_of).collect_vec();
            let stretches = marks.split(Option::is_none).filter(|it| !it.is_empty());
            let stretches = stretches.map(|marks| marks.iter().flatten().copied().collect());
            Curve::new(index, name.clone(), stretches.collect())
        });
        let curves = curves.collect_vec();
        let misses = layout.placed().filter(|placed| placed.has_missed());
        let failures = layout.placed().filter(|placed| has_failed(placed.member));
        Ok(Self {
            title: format!("{}: {} by {x}", report.name, measure.name()),
            subtitle: subtitle(report, &choice),
            caption: caption(&choice, &unplaced, &curves, kind),
            advice: Vec::from_iter(advice_on_sweeps(report, query, &choice)),
            y_axis,
            kind,
            ideals,
            limits,
            limits_name: layout.limits_name(),
            misses: misses
                .filter_map(mark_of)
                .map(|mark| (mark.x, mark.y))
                .collect(),
            failures: failures.map(|placed| placed.x).collect(),
            curves,
            x_axis: layout.axis,
        })
    }
}

fn has_failed(member: Member) -> bool {
    member.report.state == State::Failed
}

/// A search drops a point for its bad values, so these are no fair sample.
fn was_dropped(member: Member) -> bool {
    member.report.state == State::Dropped
}

fn is_log(asked: Option<Scale>, values: &[f64], follows_log_x: bool) -> Result<bool, Diagnostic> {
    let are_positive = values.iter().all(|&value| value > 0.0);
    match asked {
        Some(Scale::Log) if !are_positive => {
            let error = Diagnostic::new("a log scale has no place for values of zero or less");
            Err(error.help("leave `scale` out"))
        }
        Some(scale) => Ok(scale == Scale::Log),
        // On two logarithmic axes, the ideal is a straight line.
        None => Ok(are_positive && (follows_log_x || is_wide(values))),
    }
}

fn mark(placed: &Placed, measure: Measure, divisor: f64) -> Option<Mark> {
    let estimate = measure.estimate(placed.member)?;
    let interval = estimate.low.zip(estimate.high);
    let point = placed.member.report;
    Some(Mark {
        x: placed.x,
        y: estimate.value / divisor,
        interval: interval.map(|(low, high)| (low / divisor, high / divisor)),
        needs_caution: point.noisy || point.point.oversubscribed || was_dropped(placed.member),
    })
}

impl Placed<'_> {
    fn has_missed(&self) -> bool {
        let mut verdicts = self.requirements.iter().map(|required| required.verdict);
        verdicts.contains(&RequirementVerdict::Missed)
    }
}

impl<'a> Layout<'a> {
    fn of(report: &'a Report, choice: &Choice<'a>, x: &str) -> Result<Self, Diagnostic> {
        let curves = choice.curves(x)?;
        let distinct = choice.members.iter().copied();
        let mut distinct = distinct
            .unique_by(|&member| choice.identity(member, x))
            .collect_vec();
        let number = |member| choice.number(member, x).unwrap_or_default();
        let is_numeric = choice.is_numeric(x);
        if is_numeric {
            distinct.sort_by(|&a, &b| number(a).total_cmp(&number(b)));
        }
        let fewest_for_a_line = if choice.sweep.scaling.is_some() { 2 } else { 3 };
        let is_continuous = is_numeric && distinct.len() >= fewest_for_a_line;
        let (axis, positions) = if is_continuous {
            let tick = |&member| Tick {
                value: number(member),
                label: choice.shown(member, x),
            };
            numeric_axis(x, distinct.iter().map(tick).collect())
        } else {
            let names = distinct.iter().map(|&member| choice.shown(member, x));
            let steps = (0..distinct.len()).map(|step| step as f64);
            (named_axis(x, names.collect()), steps.collect())
        };
        let identities = distinct.iter().map(|&member| choice.identity(member, x));
        let position_by_identity: HashMap<_, _> = identities.zip(positions).collect();

        let on_metric = report.requirements.iter().filter(|required| {
            matches!(choice.measure, Measure::Metric(metric) if metric.name == required.metric)
        });
        let requirements = on_metric.into_group_map_by(|required| required.point.as_deref());
        let curve_count = curves.len() as f64;
        let slot_width = (!is_continuous).then(|| (GROUP_WIDTH / curve_count).min(WIDEST_BAR));
        let place_curve = |(index, (name, members)): (usize, (String, Vec<Member<'a>>))| {
            let offset = (index as f64 - (curve_count - 1.0) / 2.0) * slot_width.unwrap_or(0.0);
            let place = |member: Member<'a>| {
                let key = Some(member.report.point.key.as_str());
                Placed {
                    member,
                    x: position_by_identity[&choice.identity(member, x)] + offset,
                    requirements: requirements.get(&key).cloned().unwrap_or_default(),
                }
            };
            let placed = members.into_iter().map(place);
            (name, placed.sorted_by(|a, b| a.x.total_cmp(&b.x)).collect())
        };
        Ok(Self {
            axis,
            slot_width,
            curves: curves.into_iter().enumerate().map(place_curve).collect(),
        })
    }

    fn placed(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.curves.iter().flat_map(|(_, members)| members)
    }

    /// Gives the line of perfect scaling for each curve along which the cores grow from one base.
    fn ideals(&self, choice: &Choice) -> Vec<Vec<Position>> {
        let (Some(study), None) = (choice.sweep.scaling, self.slot_width) else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        for (_, members) in &self.curves {
            let bases = members.iter().filter_map(|placed| placed.member.base);
            let has_one_base = bases.map(|base| &base.point.key).all_equal();
            let ideal =
                |placed: &Placed| Some((placed.x, choice.measure.ideal(placed.member, study)?));
            let line = members.iter().filter_map(ideal).collect_vec();
            if has_one_base && line.len() > 1 && !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }

    /// Joins neighbours that have the same limit, so that no line passes a place where it holds
    /// for no mark.
    fn limits(&self) -> Vec<Limit> {
        let placed = self
            .placed()
            .sorted_by(|a, b| a.x.total_cmp(&b.x))
            .collect_vec();
        let mut limits: Vec<Limit> = Vec::new();
        // The places in `limits` of the lines that reach the previous x.
        let mut open_lines = Vec::new();
        for here in placed.chunk_by(|a, b| a.x == b.x) {
            let (from, to) = self.reach_around(here[0].x);
            let requirements = here.iter().flat_map(|placed| &placed.requirements);
            let values = requirements.flat_map(|required| chain(required.min, required.max));
            let mut continued_lines = Vec::new();
            for y in values.unique_by(|value| value.to_bits()) {
                let open_line = open_lines
                    .iter()
                    .copied()
                    .find(|&line: &usize| limits[line].y == y);
                let line = open_line.unwrap_or_else(|| {
                    limits.push(Limit { from, to, y });
                    limits.len() - 1
                });
                limits[line].to = to;
                continued_lines.push(line);
            }
            open_lines = continued_lines;
        }
        limits
    }

    fn reach_around(&self, x: f64) -> (f64, f64) {
        match self.slot_width {
            Some(width) => (x - width / 2.0, x + width / 2.0),
            None => (
                self.axis.shifted(x, -LIMIT_OVERHANG),
                self.axis.shifted(x, LIMIT_OVERHANG),
            ),
        }
    }

    fn limits_name(&self) -> String {
        let requirements = self.placed().flat_map(|placed| &placed.requirements);
        let texts = requirements
            .map(|required| required.limits())
            .unique()
            .collect_vec();
        match texts.len() {
            1..=MOST_NAMED_LIMITS => format!("required: {}", texts.join("; ")),
            _ => "required".into(),
        }
    }
}

/// Says what all the points share, and where and when they were measured.
fn subtitle(report: &Report, choice: &Choice) -> String {
    let first = choice.members[0];
    let point = &first.report.point;
    let changed = point.changed_params(Some(choice.kernel));
    // Imported history has no ranks unless its file gave them.
    let ranks = (point.placement.ranks > 0).then_some("ranks");
    // A program's default is often the size of its problem, which a reader cannot look up.
    let has_few_params = point.params.keys().count() <= MOST_WITH_DEFAULTS;
    let all_params = point.params.keys().filter(|_| has_few_params);
    let axes = chain!(
        changed.keys().map(|name| name.as_str()),
        choice.swept_axes(),
        ranks,
        ["nodes", "threads", "variant"],
        all_params.map(|name| name.as_str())
    );
    let fixed = axes
        .unique()
        .filter(|axis| choice.coordinate(first, axis).is_some() && choice.value_count(axis) == 1)
        .map(|axis| format!("{axis}={}", choice.shown(first, axis)));
    let names = chain(&choice.sweep.name, [&choice.sweep.kernel]).cloned();
    let shared = clip(&chain(names, fixed).join(", "), SUBTITLE_CHARS);
    let machines = choice.members.iter().map(|member| &member.report.machine);
    let machines = clip(&machines.unique().join(", "), SUBTITLE_CHARS);
    let date = report.submitted_at.local();
    format!(
        "{shared}; machine {machines}; experiment {}, {date}",
        report.id
    )
}

fn caption(choice: &Choice, unplaced: &[Member], curves: &[Curve], kind: Kind) -> String {
    let marks = || curves.iter().flat_map(Curve::marks);
    let mut sentences = vec![match choice.measure {
        Measure::Metric(metric) if metric.better == Better::Lower => {
            "Medians; lower is better.".into()
        }
        Measure::Metric(_) => "Medians; higher is better.".into(),
        Measure::Speedup | Measure::Efficiency => {
            "Relative to the point with the fewest cores.".to_owned()
        }
    }];
    let has_width = |mark: &Mark| mark.interval.is_some_and(|(low, high)| low < high);
    if marks().any(has_width) {
        sentences.push("Whiskers are 95% intervals.".into());
    }
    if marks().any(|mark| mark.interval.is_none()) {
        sentences.push("Points with too few launches have no interval.".into());
    }
    if marks().any(|mark| mark.needs_caution) {
        let look = match kind {
            Kind::Bars { .. } => "Hollow bars",
            Kind::Lines | Kind::Dots => "Hollow marks",
        };
        let causes = if choice.members.iter().copied().any(was_dropped) {
            "noisy, oversubscribed, or dropped early by the search"
        } else {
            "noisy or oversubscribed"
        };
        sentences.push(format!("{look} are {causes}."));
    }
    let is_blank =
        |member: &&Member| !has_failed(**member) && choice.measure.estimate(**member).is_none();
    let failed_tables = unplaced
        .iter()
        .filter(|member| has_failed(**member))
        .count();
    let blanks = choice.members.iter().filter(is_blank).count() + unplaced.len() - failed_tables;
    if blanks > 0 {
        sentences.push(format!(
            "{} no value.",
            count(blanks, "point has", "points have")
        ));
    }
    if failed_tables > 0 {
        let points = count(failed_tables, "point", "points");
        sentences.push(format!("{points} failed before printing any row."));
    }
    sentences.join(" ")
}

fn advice_on_sweeps(report: &Report, query: &FigureQuery, choice: &Choice) -> Option<String> {
    let sweep_count = report.outline.sweeps.len();
    (sweep_count > 1 && query.sweep.is_none()).then(|| {
        format!(
            "this is sweep {} of {sweep_count}, `{}`; --sweep chooses another",
            choice.index + 1,
            sweep_name(choice.sweep)
        )
    })
}
