//! The options of an import, which stand in for what a file does not say.
//!
//! They note whether they were needed, so that the user can be told of one that was not.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use ranksweep_protocol::Better;

use super::types::ImportOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::text::{clip, suggest};
use crate::tracking::dates::{DateError, DateOrder, DateReader, needs_order, needs_zone};

pub struct Defaults {
    pub machine: Fallback<String>,
    pub benchmark: Fallback<String>,
    unit: ByMetric<String>,
    better: ByMetric<Better>,
    pub date: Fallback<Moment>,
    dates: DateReader,
    is_zone_unused: bool,
    is_order_unused: bool,
}

/// An option that holds for the rows that have no value of their own.
pub struct Fallback<T> {
    option: Option<T>,
    is_used: bool,
    is_overruled: bool,
}

impl<T: Clone + PartialEq> Fallback<T> {
    fn new(option: Option<T>) -> Self {
        Self {
            option,
            is_used: false,
            is_overruled: false,
        }
    }

    /// Gives the value that a row states, or else that of the option.
    pub fn fill(&mut self, stated: Option<T>) -> Option<T> {
        if stated.is_none() {
            self.is_used = true;
            return self.option.clone();
        }
        self.is_overruled |= self.option.is_some() && self.option != stated;
        stated
    }

    /// An option that only repeats what every row says holds, so it does not count as ignored.
    fn is_ignored(&self) -> bool {
        self.is_overruled && !self.is_used
    }
}

/// An option that may differ from metric to metric, as in `lower,bandwidth=higher`.
struct ByMetric<T> {
    general: Fallback<T>,
    /// By the metric's name in lower case.
    specific: BTreeMap<String, Fallback<T>>,
    met_metrics: BTreeSet<String>,
}

impl<T: Clone + PartialEq> ByMetric<T> {
    fn parse(
        option: Option<&str>,
        parse_value: impl Fn(&str) -> Result<T, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let mut general = None;
        let mut specific = BTreeMap::new();
        let parts = match option {
            Some(list) if list.contains('=') => list.split(',').collect(),
            whole => Vec::from_iter(whole),
        };
        for part in parts {
            match part.rsplit_once('=') {
                Some((metric, value)) => {
                    let value = Fallback::new(Some(parse_value(value.trim())?));
                    specific.insert(metric.trim().to_lowercase(), value);
                }
                None => general = Some(parse_value(part.trim())?),
            }
        }
        Ok(Self {
            general: Fallback::new(general),
            specific,
            met_metrics: BTreeSet::new(),
        })
    }

    fn fill(&mut self, metric: &str, stated: Option<T>) -> Option<T> {
        if self.specific.is_empty() {
            return self.general.fill(stated);
        }
        let metric = metric.to_lowercase();
        let fallback = self.specific.get_mut(&metric);
        self.met_metrics.insert(metric);
        fallback.unwrap_or(&mut self.general).fill(stated)
    }

    fn is_ignored(&self) -> bool {
        self.general.is_ignored() || self.specific.values().any(Fallback::is_ignored)
    }

    /// Refuses a metric that the file does not have, which would leave the one that was meant
    /// with the wrong unit or direction.
    fn check_metrics(&self, option: &str) -> Result<(), Diagnostic> {
        let mut named = self.specific.keys();
        let Some(unknown) = named.find(|metric| !self.met_metrics.contains(*metric)) else {
            return Ok(());
        };
        let problem = format!(
            "`{option}` names the metric `{}`, which this file does not have",
            clip(unknown, 40)
        );
        let known = self.met_metrics.iter().map(String::as_str);
        Err(Diagnostic::new(problem).help(suggest(unknown, known)))
    }
}

impl Defaults {
    pub fn new(options: &ImportOptions) -> Result<Self, Diagnostic> {
        let mut defaults = Self {
            machine: Fallback::new(options.machine.clone()),
            benchmark: Fallback::new(options.benchmark.clone()),
            unit: ByMetric::parse(options.unit.as_deref(), |unit| Ok(unit.into()))?,
            better: ByMetric::parse(options.better.as_deref(), parse_better)?,
            date: Fallback::new(None),
            dates: DateReader {
                zone: parse_zone(options.zone.as_deref())?,
                order: options.date_order.as_deref().map(parse_order).transpose()?,
            },
            is_zone_unused: options.zone.is_some(),
            is_order_unused: options.date_order.is_some(),
        };
        if let Some(date) = &options.date {
            defaults.learn_date_order(date);
            defaults.date = Fallback::new(Some(defaults.read_date(date)?));
        }
        Ok(defaults)
    }

    /// Gives the unit that a row states, or else that of the option.
    pub fn unit(&mut self, metric: &str, stated: Option<&str>) -> String {
        let unit = self.unit.fill(metric, stated.map(String::from));
        unit.unwrap_or_default()
    }

    /// Gives the direction that a row states, or else that of the option. It is never guessed.
    pub fn better(&mut self, metric: &str, stated: Option<Better>) -> Result<Better, Diagnostic> {
        self.better.fill(metric, stated).ok_or_else(|| {
            let metric = clip(metric, 40);
            Diagnostic::new(format!(
                "nothing says whether lower or higher is better for `{metric}`: \
                 add a `better` column, or pass --better lower"
            ))
            .help("metrics may differ, as in --better time=lower,rate=higher")
        })
    }

    /// Tells whether the user has said of this very metric which way is better.
    pub fn names_direction_of(&self, metric: &str) -> bool {
        self.better.specific.contains_key(&metric.to_lowercase())
    }

    /// Lets a date such as 25/03/2026 settle the order of the others, unless the user has.
    pub fn learn_date_order(&mut self, date: &str) {
        if self.dates.order.is_none() {
            self.dates.order = DateOrder::shown_by(date);
        }
    }

    pub fn read_date(&mut self, text: &str) -> Result<Moment, Diagnostic> {
        self.is_zone_unused = self.is_zone_unused && !needs_zone(text);
        self.is_order_unused = self.is_order_unused && !needs_order(text);
        self.dates.read(text).map_err(|error| match error {
            DateError::Ambiguous(_) => {
                Diagnostic::new(format!("{error}: pass --date-order dmy or mdy"))
            }
            DateError::Unreadable(_) => Diagnostic::new(error.to_string()),
        })
    }

    /// Tells of each option that no row needed. It is called once all rows have been read.
    ///
    /// A script may well pass the same options for every file, so these are not refused. A machine
    /// is, since the rows would otherwise join another history than the one that was named.
    pub fn notes_on_unused(&self) -> Result<Vec<String>, Diagnostic> {
        if self.machine.is_ignored() {
            return Err(no_effect("machine", "every row names its own machine"));
        }
        if self.benchmark.is_ignored() {
            return Err(no_effect("benchmark", "every row names its own benchmark"));
        }
        self.unit.check_metrics("unit")?;
        self.better.check_metrics("better")?;
        let mut notes = Vec::new();
        if self.unit.is_ignored() {
            notes.push(unused("unit", "every value in this file has its own unit"));
        }
        if self.better.is_ignored() {
            let reason = "this file says of every value which way is better";
            notes.push(unused("better", reason));
        }
        if self.date.is_ignored() {
            notes.push(unused("date", "every row has its own date"));
        }
        if self.is_zone_unused {
            notes.push(unused("zone", "there is no date without a zone"));
        }
        if self.is_order_unused {
            notes.push(unused("date_order", "there is no date such as 03/04/2026"));
        }
        Ok(notes)
    }
}

/// The note on an option that was not needed.
pub fn unused(option: &str, reason: &str) -> String {
    format!("`{option}` has no effect: {reason}")
}

/// The refusal of an option that would otherwise be ignored.
pub fn no_effect(option: &str, reason: &str) -> Diagnostic {
    Diagnostic::new(unused(option, reason)).help(format!("leave out --{option}"))
}

pub fn parse_better(word: &str) -> Result<Better, Diagnostic> {
    match word.trim().to_lowercase().as_str() {
        "lower" => Ok(Better::Lower),
        "higher" => Ok(Better::Higher),
        other => Err(Diagnostic::new(format!(
            "`better` must be lower or higher, not `{}`",
            clip(other, 40)
        ))),
    }
}

fn parse_zone(name: Option<&str>) -> Result<TimeZone, Diagnostic> {
    let zone = name.map_or(Ok(TimeZone::UTC), TimeZone::get);
    zone.map_err(|error| Diagnostic::new(format!("`zone`: {error}")))
}

fn parse_order(word: &str) -> Result<DateOrder, Diagnostic> {
    match word {
        "dmy" => Ok(DateOrder::DayFirst),
        "mdy" => Ok(DateOrder::MonthFirst),
        _ => Err(Diagnostic::new("`date_order` must be dmy or mdy")),
    }
}
