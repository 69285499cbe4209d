//! Translation only: HTTP onto the services, and the command line onto HTTP.

pub mod cli;
pub mod http;
