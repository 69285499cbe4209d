//! The ranksweep service and command line.
//!
//! Data goes one way: text → spec → plan → queue → launch → readings → report → history.
//! Each module is a subject, and imports only from those listed before it: [`base`],
//! [`database`], [`stats`], [`experiment`], [`build`], [`launch`], [`report`], [`queue`], [`tracking`],
//! [`service`], [`http`], [`cli`].
//!
//! This library exists for the binary and its tests. Programs use the REST API.
#![doc(hidden)]

pub mod base;
pub mod build;
pub mod cli;
pub mod database;
pub mod experiment;
pub mod http;
pub mod launch;
pub mod queue;
pub mod report;
pub mod service;
pub mod stats;
pub mod tracking;

#[cfg(test)]
mod fuzz;
