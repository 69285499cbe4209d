//! Writes answers of the API into a temporary file as they come, so that memory holds one at a time.

use std::collections::{BTreeMap, HashSet};

use axum::body::Body;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::fs::File;
use tokio::io::{AsyncSeekExt, AsyncWriteExt, BufWriter};
use tokio_util::io::ReaderStream;

use super::page::script_json;
use super::reader::{ApiReader, address, parse, too_large};
use super::site_file::{DATA_FOLDER, SiteFile, data_file_name};
use crate::base::error::{Error, Result};
use crate::base::limits;

const BUFFER_BYTES: usize = 1 << 16;

/// Where a snapshot's answers go.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// Into elements of the one page.
    InPage,
    /// Into files beside the page, which are written as lines of [`SiteFile`].
    InFiles,
}

/// How much more may be spent on details that a snapshot can do without.
#[derive(Clone, Copy, Default)]
pub struct Room {
    pub answers: usize,
    pub bytes: usize,
}

pub struct Recording {
    pub api: ApiReader,
    pub room: Room,
    packing: Packing,
    output: BufWriter<File>,
    written_bytes: usize,
    /// For each address, the id of the element or the path of the file that holds its answer.
    places: BTreeMap<String, String>,
    written_places: HashSet<String>,
}

impl Recording {
    pub fn new(api: ApiReader, packing: Packing) -> Result<Self> {
        let file = File::from_std(tempfile::tempfile()?);
        Ok(Self {
            api,
            room: Room::default(),
            packing,
            output: BufWriter::with_capacity(BUFFER_BYTES, file),
            written_bytes: 0,
            places: BTreeMap::new(),
            written_places: HashSet::new(),
        })
    }

    pub fn places(&self) -> &BTreeMap<String, String> {
        &self.places
    }

    /// Records an answer that the snapshot must have, and gives its JSON.
    pub async fn record(&mut self, address: &str) -> Result<String> {
        let json = self.api.json(address).await?;
        let place = match self.packing {
            Packing::InPage => self.write_element(&json).await?,
            // A script loads from `file://` too, where `fetch` is refused. It holds the JSON in a
            // string, since JavaScript would give a key such as `__proto__` a meaning.
            Packing::InFiles => {
                let script = format!("document.currentScript.json = {};\n", json!(json));
                self.write_data_file(script).await?
            }
        };
        self.places.insert(address.into(), place);
        Ok(json)
    }

    /// Records an answer, unless the API refuses to give one, as for what was deleted meanwhile.
    pub async fn record_if_given(&mut self, address: &str) -> Result<Option<String>> {
        match self.record(address).await {
            Ok(json) => Ok(Some(json)),
            Err(Error::NotFound(_) | Error::Invalid(_) | Error::Conflict(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// As [`Self::record_if_given`], for as long as there is room.
    pub async fn record_if_room(&mut self, address: &str) -> Result<Option<String>> {
        if !self.has_room() {
            return Ok(None);
        }
        let json = self.record_if_given(address).await?;
        self.room.answers -= 1;
        let bytes = json.as_ref().map_or(0, String::len);
        self.room.bytes = self.room.bytes.saturating_sub(bytes);
        Ok(json)
    }

    pub fn has_room(&self) -> bool {
        self.room.answers > 0 && self.room.bytes > 0
    }

    /// Lets an address have the answer of a recorded one, which is known to be the same.
    pub fn alias(&mut self, address: String, recorded_address: &str) {
        if let Some(place) = self.places.get(recorded_address).cloned() {
            self.places.insert(address, place);
        }
    }

    /// Records the pages of a list, and gives its items.
    pub async fn record_list<T: DeserializeOwned>(&mut self, list: List<'_>) -> Result<Vec<T>> {
        let limit = limits::PAGE_ROWS.to_string();
        let mut items = Vec::new();
        let mut cursor: Option<String> = None;
        loop {
            let mut query = list.query.to_vec();
            query.push(("limit", &limit));
            query.extend(cursor.as_deref().map(|cursor| (list.cursor, cursor)));
            let page_address = address(list.path, &query);
            let json = match list.is_essential {
                true => Some(self.record(&page_address).await?),
                false => self.record_if_room(&page_address).await?,
            };
            let Some(json) = json else {
                return Ok(items);
            };
            let mut page: Value = parse(&json)?;
            let name = list.path.rsplit('/').next().unwrap_or_default();
            let page_items: Vec<T> =
                serde_json::from_value(page[name].take()).map_err(anyhow::Error::from)?;
            items.extend(page_items);
            match page["next"].as_i64() {
                Some(next) => cursor = Some(next.to_string()),
                None => return Ok(items),
            }
        }
    }

    async fn write_element(&mut self, json: &str) -> Result<String> {
        let id = format!("answer-{}", self.places.len());
        if self.written_bytes + json.len() > limits::SNAPSHOT_BYTES {
            return Err(too_large());
        }
        let start_tag = format!(r#"<script type="application/json" id="{id}">"#);
        self.write(&start_tag).await?;
        self.write(&script_json(json)).await?;
        self.write("</script>\n").await?;
        Ok(id)
    }

    /// Writes a file into a site's data folder, unless it is there already, and gives its path.
    pub async fn write_data_file(&mut self, content: String) -> Result<String> {
        let path = format!("{DATA_FOLDER}/{}", data_file_name(content.as_bytes()));
        if self.written_places.insert(path.clone()) {
            self.write_file(path.clone(), content).await?;
        }
        Ok(path)
    }

    pub async fn write_file(&mut self, path: String, content: String) -> Result<()> {
        let line = serde_json::to_string(&SiteFile { path, content });
        self.write(&line.map_err(anyhow::Error::from)?).await?;
        self.write("\n").await
    }

    pub async fn write(&mut self, text: &str) -> Result<()> {
        self.written_bytes += text.len();
        Ok(self.output.write_all(text.as_bytes()).await?)
    }

    /// Gives all that was written.
    pub async fn into_body(mut self) -> Result<Body> {
        self.output.flush().await?;
        let mut file = self.output.into_inner();
        file.rewind().await?;
        let pieces = ReaderStream::with_capacity(file, BUFFER_BYTES);
        Ok(Body::from_stream(pieces))
    }
}

/// A list that the API gives a page at a time, under the last word of its path.
pub struct List<'a> {
    pub path: &'a str,
    pub query: &'a [(&'a str, &'a str)],
    /// The parameter that says where a page starts.
    pub cursor: &'a str,
    /// Whether it is recorded whole even if there is no room.
    pub is_essential: bool,
}
