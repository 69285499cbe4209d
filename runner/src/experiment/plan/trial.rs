//! What a trial is to find out. It is stored and archived, so fields may only be added, with defaults.

use ranksweep_protocol::Params;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A step in a history, for which the builds on its two sides are run interleaved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trial {
    pub metric: String,
    /// The parameters of the point that stepped, which include the keys of a row.
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub params: Params,
    /// The history's level before the step.
    pub before: f64,
    /// Its level after the step.
    pub after: f64,
}
