//! `files`: lists what launches kept of their folders, and saves it.

use std::path::{Component, Path, PathBuf};

use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::units;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::queue::{LaunchFile, LaunchFileList};

pub fn run(
    api: &Connection,
    style: Style,
    id: ExperimentId,
    launch: Option<LaunchId>,
    folder: Option<&Path>,
) -> Result {
    let mut list: LaunchFileList = api.json(Request::get(format!("experiments/{id}/files")))?;
    list.files
        .retain(|file| launch.is_none_or(|launch| launch == file.launch));
    if list.files.is_empty() {
        let subject = match launch {
            Some(launch) => format!("launch {launch} of experiment {id}"),
            None => format!("experiment {id}"),
        };
        let message = format!("{subject} has no kept files");
        if folder.is_some() {
            return Err(Failure::new(message).help("`keep` names them, and `prune` drops them"));
        }
        terminal::note(message);
    }
    if let Some(folder) = folder {
        let kept: Vec<_> = list.files.iter().filter(|it| it.bytes.is_some()).collect();
        for file in &kept {
            save(api, file, folder)?;
        }
        let count = units::count(kept.len(), "file", "files");
        terminal::tell(format!("Saved {count} under {}.", folder.display()));
    }
    style.show(&list, |list| {
        output::table(&["launch", "file", "size"], list.files.iter().map(row))
    })
}

fn row(file: &LaunchFile) -> Vec<String> {
    let size = match file.bytes {
        Some(bytes) => units::quantity(bytes.into(), "B"),
        None => format!("not kept: {}", file.reason.as_deref().unwrap_or_default()),
    };
    vec![file.launch.to_string(), file.name.clone(), size]
}

fn save(api: &Connection, file: &LaunchFile, folder: &Path) -> Result {
    let path = place_of(file, folder)?;
    let unwritable = |error| output::unwritable(&path, &error);
    std::fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(unwritable)?;
    output::write_whole(&path, |target| {
        let request = Request::get(format!("files/{}", file.id));
        api.download(request, target, unwritable)
    })
}

/// Where a file is saved. Its name comes from a server, which must not choose a place outside `folder`.
fn place_of(file: &LaunchFile, folder: &Path) -> Result<PathBuf> {
    let mut parts = Path::new(&file.name).components();
    if !parts.all(|part| matches!(part, Component::Normal(_))) {
        let message = format!("the name of file {} leads out of its folder", file.id);
        return Err(Failure::new(message));
    }
    let of_launch = folder.join(format!("launch-{}", file.launch));
    Ok(of_launch.join(&file.name))
}
