//! The files of a published site, and how they are told from anybody else's.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const INDEX_PAGE: &str = "index.html";

/// The folder beside the page that holds all other files.
pub const DATA_FOLDER: &str = "ranksweep-data";

/// Marks a page as a site's, which `publish` may therefore replace.
pub const GENERATOR_TAG: &str = r#"<meta name="generator" content="ranksweep site">"#;

/// One line of what `GET /site` answers.
#[derive(Serialize, Deserialize)]
pub struct SiteFile {
    /// Relative to the site's folder.
    pub path: String,
    pub content: String,
}

/// Names a file after its content.
///
/// Equal answers then share a file, no cache can serve an outdated one, and a file whose name fits
/// its content is known to be ours.
pub fn data_file_name(content: &[u8]) -> String {
    format!("{}.js", hex::encode(&Sha256::digest(content)[..16]))
}
