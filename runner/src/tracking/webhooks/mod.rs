//! Tells webhooks of confirmed alerts.

mod notify;
mod send;
pub(super) mod sql;

pub use notify::run;
pub use sql::Delivery;
