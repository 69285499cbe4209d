//! Snapshots: the dashboard with recorded answers of the API in place of a service.
//!
//! An HTML report is a snapshot in one file, and a published site is one in a folder. Neither has
//! pages of its own. `web/src/core/snapshot.js` hands the recorded answers to the usual views.

mod experiments;
mod histories;
mod page;
mod reader;
mod recording;
mod report;
mod site_file;

pub use histories::site;
pub use reader::ApiReader;
pub use report::{comparison_report, experiment_report};
pub use site_file::{DATA_FOLDER, GENERATOR_TAG, INDEX_PAGE, SiteFile, data_file_name};
