//! The files that are part of the binary: the dashboard, and the experiments that it offers.

use std::borrow::Cow;
use std::sync::LazyLock;

use rust_embed::Embed;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

/// A ready-made experiment.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Template {
    /// The name of its file, without `.toml`.
    pub name: String,
    /// What it measures, in one line.
    pub title: String,
    /// The experiment in TOML.
    pub source: String,
}

#[derive(Embed)]
#[folder = "web/"]
struct Dashboard;

#[derive(Embed)]
#[folder = "configs/"]
struct Configs;

pub static PLOTLY: &str = include_str!(concat!(env!("OUT_DIR"), "/plotly.js"));
static PLOTLY_DIGEST: LazyLock<[u8; 32]> = LazyLock::new(|| Sha256::digest(PLOTLY).into());

/// One of the dashboard's files.
pub struct Asset {
    pub content: Cow<'static, [u8]>,
    pub media_type: String,
    /// The content's SHA-256.
    pub digest: [u8; 32],
}

/// Finds the dashboard's file at a path such as `views/home.js`.
pub fn file(path: &str) -> Option<Asset> {
    if path == "plotly.js" {
        let content = PLOTLY.as_bytes().into();
        return Some(Asset {
            content,
            media_type: "text/javascript".into(),
            digest: *PLOTLY_DIGEST,
        });
    }
    // Debug builds look on disk, where a path could lead out of the folder.
    if path
        .split(['/', '\\'])
        .any(|part| part.is_empty() || part == "..")
    {
        return None;
    }
    let file = Dashboard::get(path)?;
    Some(Asset {
        media_type: file.metadata.mimetype().into(),
        digest: file.metadata.sha256_hash(),
        content: file.data,
    })
}

/// Lists the paths of the dashboard's own scripts.
pub fn module_paths() -> impl Iterator<Item = String> {
    let paths = Dashboard::iter().map(String::from);
    paths.filter(|path| path.ends_with(".js"))
}

/// Lists the templates, with the quick start first.
pub fn templates() -> Vec<Template> {
    let mut templates: Vec<Template> = Configs::iter().filter_map(|path| template(&path)).collect();
    templates.sort_by_key(|template| (template.name != "quickstart", template.name.clone()));
    templates
}

/// Reads a file at the top of `configs/`. Its first line is a comment that holds its title.
fn template(path: &str) -> Option<Template> {
    let name = path
        .strip_suffix(".toml")
        .filter(|name| !name.contains('/'))?;
    let source = String::from_utf8_lossy(&Configs::get(path)?.data).into_owned();
    let title = source.lines().next()?.trim_start_matches("# ");
    Some(Template {
        name: name.into(),
        title: title.into(),
        source,
    })
}
