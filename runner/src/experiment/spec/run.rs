//! `[run]`: how often each point is launched, and the set-up that all variants start from.

use serde::{Deserialize, Serialize};
use strum::VariantNames;
use utoipa::ToSchema;

use super::setup::{SetupKey, Variant};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::experiment::document::Field;
use crate::experiment::settings::Settings;

const DEFAULT_LAUNCHES: u32 = 10;
pub(super) const DEFAULT_TIMEOUT: f64 = 600.0;

const ADAPTIVE_MIN: u32 = 6;
const ADAPTIVE_MAX: u32 = 30;
const ADAPTIVE_PRECISION: f64 = 0.05;

type Result<T> = std::result::Result<T, Diagnostic>;

/// How often each point is launched. A fixed count has the same `min` and `max`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Launches {
    pub min: u32,
    pub max: u32,
    /// A point has enough once its interval lies within this fraction of its median, either way.
    pub precision: Option<f64>,
}

impl Default for Launches {
    fn default() -> Self {
        Self::fixed(DEFAULT_LAUNCHES)
    }
}

impl Launches {
    pub fn fixed(count: u32) -> Self {
        Self {
            min: count,
            max: count,
            precision: None,
        }
    }

    fn read(field: &Field, warnings: &mut Vec<String>) -> Result<Self> {
        let read_count = |field: &Field| field.count(1, limits::LAUNCHES_PER_POINT);
        if !field.value.is_table() {
            return read_count(field).map(Self::fixed);
        }
        field.allow(&["min", "max", "precision"])?;
        let given_min = field.read("min", read_count)?;
        let given_max = field.read("max", read_count)?;
        let min = given_min.unwrap_or(ADAPTIVE_MIN.min(given_max.unwrap_or(ADAPTIVE_MIN)));
        let max = given_max.unwrap_or(ADAPTIVE_MAX.max(min));
        if max < min {
            let location = field.location.under("max");
            return Err(location.must(format!("must be at least `min`, which is {min}")));
        }
        let precision = field.read("precision", Field::percentage)?;
        if precision.is_some() && min == max {
            warnings.push(format!(
                "`precision` has no effect, since `min` and `max` of `launches` are both {min}."
            ));
        }
        Ok(Self {
            min,
            max,
            precision: Some(precision.unwrap_or(ADAPTIVE_PRECISION)),
        })
    }
}

pub(super) struct Run {
    pub common: Variant,
    pub launches: Launches,
    pub timeout: Option<f64>,
    pub seed: Option<u32>,
    pub profile: bool,
}

impl Run {
    /// Reads the table, or gives the defaults if the experiment has none.
    pub fn read(
        table: Option<Field>,
        settings: &Settings,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let defaults = Self {
            common: Variant::local(),
            launches: Launches::default(),
            timeout: None,
            seed: None,
            profile: false,
        };
        let Some(table) = table else {
            return Ok(defaults);
        };
        table.allow(
            &[
                &["launches", "timeout", "seed", "profile"],
                SetupKey::VARIANTS,
            ]
            .concat(),
        )?;
        let common = defaults.common.overridden_by(&table, settings)?;
        let launches = table.read("launches", |field| Launches::read(field, warnings))?;
        let timeout = table.read("timeout", |field| field.seconds(0.001, limits::TIMEOUT))?;
        Ok(Self {
            common,
            launches: launches.unwrap_or(defaults.launches),
            timeout,
            seed: table.read("seed", |field| field.count(0, u32::MAX))?,
            profile: table.read("profile", Field::flag)?.unwrap_or(false),
        })
    }
}
