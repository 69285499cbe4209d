//! The files that are part of the binary: the dashboard, and the experiments that it offers.

use std::borrow::Cow;
use std::sync::LazyLock;

use rust_embed::Embed;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Template {
    pub name: String,
    pub title: String,
    pub source: String,
}

#[derive(Embed)]
#[folder = "web/"]
struct Sources;

#[derive(Embed)]
#[folder = "configs/"]
struct Configs;

static PLOTLY: &str = include_str!(concat!(env!("OUT_DIR"), "/plotly.js"));
static PLOTLY_DIGEST: LazyLock<[u8; 32]> = LazyLock::new(|| Sha256::digest(PLOTLY).into());

pub struct File {
    pub content: Cow<'static, [u8]>,
    pub media_type: String,
    /// The content's SHA-256.
    pub digest: [u8; 32],
}

/// The file at a path such as `views/home.js`.
pub fn file(path: &str) -> Option<File> {
    if path == "plotly.js" {
        let content = PLOTLY.as_bytes().into();
        return Some(File {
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
    let file = Sources::get(path)?;
    let (media_type, digest) = (file.metadata.mimetype().into(), file.metadata.sha256_hash());
    Some(File {
        content: file.data,
        media_type,
        digest,
    })
}

/// The quick start first. Each file's first line is a comment that holds its title.
pub fn templates() -> Vec<Template> {
    let read = |path: Cow<'static, str>| {
        let name = path
            .strip_suffix(".toml")
            .filter(|name| !name.contains('/'))?
            .to_owned();
        let source = String::from_utf8_lossy(&Configs::get(&path)?.data).into_owned();
        Some(Template {
            name,
            title: source.lines().next()?.trim_start_matches("# ").into(),
            source,
        })
    };
    let mut templates: Vec<Template> = Configs::iter().filter_map(read).collect();
    templates.sort_by_key(|template| (template.name != "quickstart", template.name.clone()));
    templates
}
