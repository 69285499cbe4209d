//! What every subject uses: ids, errors, units, limits and the like.

pub mod background;
pub mod changed;
pub mod conversion;
pub mod diagnostic;
pub mod error;
pub mod files;
pub mod fingerprint;
pub mod grid;
pub mod host;
pub mod ids;
pub mod limits;
pub mod moment;
pub mod processors;
pub mod random;
pub mod state;
pub mod surrounding_job;
pub mod text;
pub mod tls;
pub mod units;
