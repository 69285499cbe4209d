//! Alerts, which follow from the history.
//!
//! Whenever a series has changed in any way, `review` has each file in `kinds` list the symptoms in
//! its whole history. `reconcile` matches those with the stored suspicions, which give a symptom
//! an identity that lasts while its place and size are corrected. The suspicions that began together
//! make an alert, which `sum_up` brings in line with them and announces once. Only a person's answer,
//! whether the webhooks were told, and what `blame` has measured cannot be worked out again.

mod answer;
mod archive;
mod blame;
mod explanation;
mod grouping;
mod kinds;
mod message;
mod reconcile;
mod record;
mod rerun;
mod review;
mod sql;
mod sum_up;
mod summary;
mod suspicion;
mod types;

pub use archive::{ArchivedAlert, ArchivedEvidence};
pub(super) use record::watch;
pub use review::run;
pub(super) use sql::archive::{import_alert, import_evidence};
pub use types::*;
