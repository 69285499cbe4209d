//! One measurement from another tool, whatever format it came in.

use std::borrow::Cow;

use ranksweep_protocol::{Better, Params};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::units::to_base_unit;
use crate::base::moment::Moment;
use crate::experiment::plan::{Labels, Placement, Point};

/// A file without dates is recognised by a digest of its rows' JSON. So the names and the order
/// of these fields must stay, or a file that was imported before would be added again.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub at: Option<Moment>,
    pub labels: Labels,
    pub machine: Option<String>,
    #[serde(flatten)]
    pub subject: Subject,
    pub metric: String,
    pub unit: String,
    #[serde(skip)]
    pub better: Better,
    /// `None` if it failed.
    pub value: Option<f64>,
}

/// What was measured: as much of a point as a file can tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub benchmark: String,
    /// Zero if the file does not say.
    pub ranks: u32,
    pub variant: Option<String>,
    pub params: Params,
}

impl Row {
    /// Makes a row. Times are converted to seconds, so that one series never mixes units.
    pub fn new(
        benchmark: &str,
        metric: &str,
        unit: &str,
        better: Better,
        value: Option<f64>,
    ) -> Self {
        let (unit, conversion) = to_base_unit(unit);
        Self {
            at: None,
            labels: Labels::new(),
            machine: None,
            subject: Subject {
                benchmark: benchmark.into(),
                ..Subject::default()
            },
            metric: metric.into(),
            unit: unit.into(),
            better,
            value: value.map(|value| conversion.apply(value)),
        }
    }
}

impl Subject {
    pub fn placement(&self) -> Placement {
        Placement {
            ranks: self.ranks,
            ..Placement::default()
        }
    }

    /// Works out the key of its point.
    pub fn key(&self) -> String {
        let variant = self.variant.as_deref();
        Point::key_of(&self.benchmark, &self.params, &self.placement(), variant)
    }
}

/// Spells in one way what looks the same: every kind of space, and letters with accents.
pub fn plain_spelling(text: &str) -> Cow<'_, str> {
    const INVISIBLE: [char; 4] = ['\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];
    // Exports of a fixed width pad their cells with NUL.
    let text = text.trim_end_matches('\0');
    if text.is_ascii() {
        return text.trim().into();
    }
    let visible = text.nfc().filter(|letter| !INVISIBLE.contains(letter));
    let is_special_space = |letter: char| letter.is_whitespace() && !letter.is_ascii();
    let spelling: String = visible
        .map(|letter| {
            if is_special_space(letter) {
                ' '
            } else {
                letter
            }
        })
        .collect();
    spelling.trim().to_owned().into()
}
