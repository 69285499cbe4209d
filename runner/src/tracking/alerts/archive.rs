//! Alerts and their evidence as lines of an archive. They follow its experiments, which they name by
//! uid. Archives of every release must stay readable, so fields may only be added.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::blame::Investigation;
use super::suspicion::Suspicion;
use super::types::AlertAnswer;

/// Names a series in any data folder, whatever its machine and its track are called there.
#[derive(Debug, Serialize, Deserialize, FromRow)]
pub struct SeriesReference {
    /// The uid of an experiment that has an observation in it.
    pub observed_by: String,
    /// The key of its point.
    pub point: String,
    pub metric: String,
    /// The digests of its parameters, which still fit where a new default has changed the key.
    pub params: String,
    pub identity: String,
}

/// What alerts keep with one observation: that of the experiment by which its series is named.
#[derive(Debug, Serialize, Deserialize, FromRow)]
pub struct ArchivedEvidence {
    #[sqlx(flatten)]
    pub series: SeriesReference,
    /// The value of each re-run by its uid, in the order in which they ran.
    #[sqlx(json)]
    pub reruns: Option<serde_json::Map<String, serde_json::Value>>,
    #[sqlx(json)]
    pub remarks: Option<std::collections::BTreeMap<String, String>>,
}

#[derive(Debug, Serialize, Deserialize, FromRow)]
pub struct ArchivedAlert {
    pub uid: String,
    pub answer: Option<AlertAnswer>,
    /// The uids of its re-runs.
    #[sqlx(json)]
    pub reruns: Vec<String>,
    #[sqlx(skip)]
    pub suspicions: Vec<ArchivedSuspicion>,
    /// What its trial and its bisection found, once they have ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[sqlx(skip)]
    pub investigation: Option<Investigation>,
}

#[derive(Debug, Serialize, Deserialize, FromRow)]
pub struct ArchivedSuspicion {
    /// It is named by the suspicion's first experiment, or the nearest if that was deleted.
    #[sqlx(flatten)]
    pub series: SeriesReference,
    /// The uid of the experiment before it.
    pub previous_uid: Option<String>,
    /// The ids of experiments in it are those of the data folder that it comes from.
    #[sqlx(flatten)]
    pub suspicion: Suspicion,
}
