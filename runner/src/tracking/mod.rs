//! Histories of results, the changes in them, and who is told.
//!
//! An experiment that ends adds observations to [`series`]. Their [`changes`] are worked out
//! with the help of [`detect`]. The [`alerts`] follow from those, and what they confirm goes to the
//! [`webhooks`]. History also comes in
//! through [`imports`], and moves between data folders as an [`archive`].

pub mod alerts;
pub mod archive;
pub mod census;
pub mod changes;
mod dates;
pub mod detect;
mod historian;
pub mod imports;
pub mod machines;
pub mod merge;
pub mod schedules;
pub mod series;
mod shared;
mod store;
pub mod timeline;
pub mod webhooks;

pub use shared::Tracking;
