//! `publish`: writes the static site into a folder that may hold other people's files too.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::transfer::download_archive;
use crate::base::units::count;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::http::{DATA_FOLDER, GENERATOR_TAG, INDEX_PAGE, SiteFile, data_file_name};

/// A site's page has its mark within this many bytes.
const PAGE_HEAD_BYTES: u64 = 1024;

/// The length of a data file's name. Other files need not be read to know that they are foreign.
const DATA_NAME_CHARS: usize = 35;

/// Writes the data first and then the page, and removes what is stale last. A visitor thus gets a
/// whole site at any moment, also after an interruption.
pub fn run(api: &Connection, style: Style, folder: &Path) -> Result {
    let page_path = folder.join(INDEX_PAGE);
    check_page_is_replaceable(&page_path)?;
    let files = download_archive(api, Request::get("site"))?;

    let data_folder = folder.join(DATA_FOLDER);
    fs::create_dir_all(&data_folder).map_err(|error| output::unwritable(folder, &error))?;
    // Two runs at once would remove each other's files. Some file systems have no locks.
    let lock = File::open(&data_folder)?;
    _ = lock.lock();

    let mut current_files = HashSet::new();
    let mut page = None;
    for line in BufReader::new(files).lines() {
        let file: SiteFile = serde_json::from_str(&line?).map_err(|_| not_a_site())?;
        if file.path == INDEX_PAGE {
            page = Some(file.content);
        } else {
            current_files.insert(write_data_file(&data_folder, file.content.as_bytes())?);
        }
    }
    let page = page.ok_or_else(not_a_site)?;
    output::write_whole(&page_path, |file| Ok(file.write_all(page.as_bytes())?))?;
    let removed = remove_stale_files(&data_folder, &current_files)?;

    let written = current_files.len() + 1;
    let result = json!({"page": page_path.to_string_lossy(), "files": written, "removed": removed});
    style.show(&result, |_| {
        format!(
            "Published {} and removed {}. The site starts at {}.\n",
            count(written, "file", "files"),
            count(removed, "stale one", "stale ones"),
            page_path.display()
        )
    })
}

fn not_a_site() -> Failure {
    Failure::new("the service's answer is not a site").not_the_input()
}

fn check_page_is_replaceable(path: &Path) -> Result {
    let mut head = Vec::new();
    match File::open(path).and_then(|file| file.take(PAGE_HEAD_BYTES).read_to_end(&mut head)) {
        Ok(_) if String::from_utf8_lossy(&head).contains(GENERATOR_TAG) => Ok(()),
        Ok(_) => {
            let message = format!("{} was not written by `publish`", path.display());
            Err(Failure::new(message).help("publish into another folder, or move that file away"))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(output::unwritable(path, &error)),
    }
}

/// Writes a file under the name that its content gives, so that no server chooses a path here.
fn write_data_file(data_folder: &Path, content: &[u8]) -> Result<PathBuf> {
    let path = data_folder.join(data_file_name(content));
    // An unchanged file keeps its date, so that `rsync` and caches pass it over.
    if !is_own_data_file(&path) {
        fs::write(&path, content).map_err(|error| {
            _ = fs::remove_file(&path);
            output::unwritable(&path, &error)
        })?;
    }
    Ok(path)
}

fn is_own_data_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.len() == DATA_NAME_CHARS
        && path.is_file()
        && fs::read(path).is_ok_and(|content| *name == *data_file_name(&content))
}

/// Removes what earlier runs wrote and this one did not, and says how many files that was.
fn remove_stale_files(data_folder: &Path, current_files: &HashSet<PathBuf>) -> Result<usize> {
    let mut removed = 0;
    for entry in fs::read_dir(data_folder)? {
        let path = entry?.path();
        if !current_files.contains(&path) && is_own_data_file(&path) {
            fs::remove_file(&path).map_err(|error| output::unwritable(&path, &error))?;
            removed += 1;
        }
    }
    Ok(removed)
}
