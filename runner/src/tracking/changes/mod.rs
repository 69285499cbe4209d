//! The one place where a series' changes are worked out. Histories, alerts and the timeline all
//! read them from [`Tracking::changes_of`](super::Tracking::changes_of), so they cannot disagree.
//!
//! The changes are a pure function of the series' whole history, with what the re-runs of alerts
//! have measured, and are stored beside it.
//! **Whoever writes observations has nothing to call.** Triggers in the database raise the series'
//! revision with every insert, update and delete, and stored changes count only for the revision
//! that they were worked out from. The next reader works them out anew: on other threads, from a
//! reading connection, and a few series at a time. The writer is needed only to store the result,
//! and if it is busy or the disk is full, the reader gets its answer all the same.
//!
//! A release that changes what the detector finds must raise every revision in a migration.

mod analyse;
mod observation;
mod place;
mod sql;
mod types;

pub(super) use observation::{BareObservation, Counted};
pub use types::PlacedChange;
