//! `scale` and `scale_if` of a metric: from the number that is printed to the metric's unit.

use serde::{Deserialize, Serialize};

use super::statement::Statement;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

type Result<T> = std::result::Result<T, Diagnostic>;

/// It is stored, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scale {
    /// `None` leaves numbers as they are printed.
    pub factor: Option<f64>,
    /// Other factors. The first whose statement the text makes takes the place of `factor`.
    pub exceptions: Vec<(Statement, f64)>,
}

impl Scale {
    pub(super) fn read(metric: &Field) -> Result<Self> {
        let mut exceptions = Vec::new();
        for entry in metric.entries_of("scale_if")? {
            let statement = Statement::of_pattern(entry.key(), &entry)?;
            exceptions.push((statement, read_factor(&entry)?));
        }
        Ok(Self {
            factor: metric.read("scale", read_factor)?,
            exceptions,
        })
    }
}

fn read_factor(field: &Field) -> Result<f64> {
    let factor = field.scalar()?.as_f64().filter(|factor| *factor > 0.0);
    factor.ok_or_else(|| field.must("must be a number above 0, such as 1e6"))
}
