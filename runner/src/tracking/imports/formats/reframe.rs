//! The performance logs of ReFrame before its version 4, which have no header. Later ones are tables.
//!
//! A line is `DATE|reframe VERSION|TEST on SYSTEM:PARTITION using ENVIRONMENT|jobid=ID|METRIC=VALUE`,
//! and then its reference and its unit, in either order.

use std::sync::LazyLock;

use ranksweep_protocol::Value;
use regex::Regex;

use super::numbers::NumberStyle;
use crate::base::diagnostic::Diagnostic;
use crate::tracking::imports::intake::Intake;
use crate::tracking::imports::row::Row;

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x)^ (?<date>[0-9][^|]*) \| reframe\ [^|]*
          \| (?<test>[^|]+?) \ (?:on\ |@) (?<system>[^|:]+) : (?<partition>[^|\ +]+)
             (?:\ using\ |\+) (?<environ>[^|]+)
          \| jobid=[^|]* (?: \| num_tasks=(?<ranks>[0-9]{1,9}) )?
          \| (?<metric>[^|]+) = (?<value>[^|=]*)
          (?: \| ref=[^|]* )? \| (?<unit>[^|]*)",
    )
    .expect("a valid pattern")
});

pub fn is_log_without_header(text: &str) -> bool {
    text.lines().next().is_some_and(|line| LINE.is_match(line))
}

pub fn read(text: &str, intake: &mut Intake) -> Result<(), Diagnostic> {
    for (number, line) in (1..).zip(text.lines()) {
        if !line.trim().is_empty() {
            add_line(line.trim(), intake).map_err(|problem| problem.on_line(number))?;
        }
    }
    Ok(())
}

fn add_line(line: &str, intake: &mut Intake) -> Result<(), Diagnostic> {
    let parts = LINE
        .captures(line)
        .ok_or_else(|| Diagnostic::new("this line is not of ReFrame's log, as the first one is"))?;
    let metric = &parts["metric"];
    let stated_unit = Some(&parts["unit"]).filter(|unit| !["", "null", "None"].contains(unit));
    let unit = intake.defaults.unit(metric, stated_unit);
    let better = intake.defaults.better(metric, None)?;
    let value = NumberStyle::PLAIN.number(&parts["value"])?;

    let mut row = Row::new(&parts["test"], metric, &unit, better, value);
    row.at = Some(intake.defaults.read_date(&parts["date"])?);
    row.machine = Some(parts["system"].into());
    if let Some(ranks) = parts.name("ranks") {
        row.subject.ranks = ranks.as_str().parse().unwrap_or_default();
    }
    for name in ["partition", "environ"] {
        let value = Value::Text(parts[name].into());
        row.subject.params.insert(name.into(), value);
    }
    intake.add(row)
}
