//! The REST API, with a file for each resource, and the dashboard's files.
//!
//! Handlers only translate between HTTP and the methods of the subjects below.

mod alerts;
mod assets;
mod backfills;
mod bisections;
mod compose;
mod dry_run;
mod embedded;
mod events;
mod experiments;
mod files;
mod guard;
mod handover;
mod launches;
mod listener;
mod machines;
mod metrics;
mod openapi;
mod problem;
mod reports;
mod resources;
mod router;
mod schedules;
mod series;
mod shared;
mod snapshot;
mod source;
mod streaming;
mod timeline;
mod transfer;
mod unexpected;
mod upkeep;

pub use listener::serve;
pub use openapi::document;
pub use problem::Problem;
pub use router::router;
pub use shared::PREFIX;
pub use snapshot::{DATA_FOLDER, GENERATOR_TAG, INDEX_PAGE, SiteFile, data_file_name};
pub use source::{OWNER_KEY_HEADER, SOURCE_FILE_HEADER};
