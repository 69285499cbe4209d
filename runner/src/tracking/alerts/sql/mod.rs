//! Alerts, and what they rest on, in the database.

pub mod alerts;
pub mod archive;
pub mod evidence;
pub mod reruns;
pub mod review;
pub mod suspicions;
