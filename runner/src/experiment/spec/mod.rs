//! Reads an experiment's text into a [`Spec`]: typed values, with the places that they came from.

mod best;
mod compare;
mod draft;
mod overrides;
mod range;
mod require;
mod revision;
mod run;
mod schedule;
mod schema;
mod setting;
mod setup;
mod starter;
mod stored;
mod sweep;
mod target;
mod types;

use super::expression;

pub use best::Best;
pub use compare::{Against, Compare, Labels, metrics_that_fit};
pub use draft::{DEFAULT_TRACK, Draft};
pub use expression::{Expression, ExpressionError, MEMORY, MEMORY_PER_HOST, USABLE_HOSTS};
pub use overrides::{has_parameter, inline_files, is_shared_key, overridden};
pub use require::Requirement;
pub use revision::{DEFAULT_REVISION, is_revision};
pub use run::Launches;
pub use schedule::{Schedule, ScheduleError};
pub use schema::schema;
pub use setting::Setting;
pub use setup::{Bind, Setup, SetupKey, Variant};
pub use starter::{starter, starter_for_worker};
pub use stored::StoredSweeps;
pub use sweep::{Axis, Derivation, Each, Exclusion, Scaling, Sweep};
pub use target::{PLACEMENT_KEYS, Target, TargetRole, show_value};
pub use types::{Locations, Spec};
