//! The ranksweep service and command line.
//!
//! Data goes one way: text → spec → plan → queue → launch → rows → summaries → reports.
//! The modules are layers, and each imports only from those listed before it:
//! [`base`], [`pure`], [`adapters`], [`services`], [`edges`].
//!
//! This library exists for the binary and its tests. Programs use the REST API.
#![doc(hidden)]

pub mod adapters;
pub mod base;
pub mod edges;
pub mod pure;
pub mod services;
