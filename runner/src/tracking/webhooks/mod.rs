//! Calls webhooks, from an outbox that survives restarts.

mod notify;
mod send;
pub(super) mod sql;

pub use notify::run;
pub use sql::Delivery;
