//! What the API sends and takes, besides reports. Fields may only be added.

mod experiments;
mod service;
mod tracking;

pub use experiments::*;
pub use service::*;
pub use tracking::*;

use crate::base::limits;

/// The rows that a page is to have.
pub fn page_size(limit: Option<u32>) -> u32 {
    limit.unwrap_or(50).clamp(1, limits::PAGE_ROWS)
}
