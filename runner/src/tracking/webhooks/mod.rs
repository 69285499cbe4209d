//! Calls webhooks, from an outbox that survives restarts.

mod notify;
mod send;
pub(super) mod sql;
mod stored_body;

pub use notify::run;
pub use sql::{Delivery, FailedCall};
