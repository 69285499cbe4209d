//! Every experiment and every settings file in the docs and in `configs/` is valid.

use std::path::{Path, PathBuf};

use crate::support::*;

/// The fenced blocks of a page whose info string is `kind`.
pub fn blocks<'a>(page: &'a str, kind: &str) -> Vec<&'a str> {
    let fenced = page
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'));
    fenced
        .filter(|block| block.0 == kind)
        .map(|block| block.1)
        .collect()
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| {
        if path.is_dir() {
            files(&path, extension)
        } else {
            vec![path]
        }
    });
    all.filter(|path| path.extension().is_some_and(|actual| actual == extension))
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files(&repository().join("docs"), "md")
        .into_iter()
        .chain([repository().join("README.md")]);
    paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// Checks an experiment with what the settings name standing in: each launcher is a list of hosts,
/// and each program is there.
#[track_caller]
fn check(place: &Path, settings: &str, source: &str) {
    let app = App::new();
    let mut table: toml::Table = settings.parse().unwrap();
    for (_, launcher) in table
        .get_mut("launchers")
        .and_then(toml::Value::as_table_mut)
        .into_iter()
        .flatten()
    {
        *launcher = toml::toml! { hosts = ["a:64", "b:64", "c:64", "d:64"] }.into();
    }
    for (_, program) in table
        .get_mut("programs")
        .and_then(toml::Value::as_table_mut)
        .into_iter()
        .flatten()
    {
        if let Some(source) = program.get_mut("source") {
            Repo::new(&app, "repo").commit("README", "");
            source["git"] = "../repo".into();
        }
        // The path stays among the arguments, so that its placeholders are still in use.
        let path = std::mem::replace(&mut program["path"], "true".into());
        let arguments = program.as_table_mut().unwrap().entry("args");
        let arguments = arguments.or_insert_with(|| toml::Value::Array(Vec::new()));
        arguments.as_array_mut().unwrap().push(path);
    }
    app.write("data/ranksweep.toml", table.to_string());
    let ran = app.on("check", source);
    // No baseline has run here, and there is no GPU.
    let is_excused = ran.err.contains("`against` matches nothing")
        || source.contains("cuda") && ran.err.contains("NVIDIA");
    assert!(
        ran.status == 0 || is_excused,
        "{}: {}",
        place.display(),
        ran.err
    );
}

#[test]
fn the_configs_are_valid() {
    let paths = files(&repository().join("configs"), "toml");
    assert!(paths.len() >= 8);
    paths
        .iter()
        .for_each(|path| check(path, "", &std::fs::read_to_string(path).unwrap()));
}

#[test]
fn the_examples_in_the_docs_are_valid() {
    let mut checked = 0;
    for (path, page) in pages() {
        let (settings, app) = (blocks(&page, "toml settings").concat(), App::new());
        app.write("data/ranksweep.toml", &settings);
        assert_eq!(app.cli("list").err, "", "{}", path.display());
        for source in blocks(&page, "toml") {
            check(&path, &settings, source);
            checked += 1;
        }
    }
    assert!(checked >= 10);
}

#[test]
fn links_between_pages_lead_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for (path, page) in pages() {
        for target in link.captures_iter(&page) {
            assert!(
                path.parent().unwrap().join(&target[1]).exists(),
                "{}: {}",
                path.display(),
                &target[1]
            );
        }
    }
}

#[test]
fn the_acceptance_study_spans_all_the_hosts_of_its_launcher() {
    let app = App::new();
    let settings = "[launchers.local]\nhosts = ['a:8', 'b:8', 'c:8']";
    app.write("data/ranksweep.toml", settings);
    let source = std::fs::read_to_string(repository().join("configs/acceptance.toml")).unwrap();
    let checked = app.on("check --json", source).exits(0).json();
    let points = checked["points"].as_array().unwrap();
    let layouts_of = |kernel: &str| -> Vec<String> {
        let of_kernel = points.iter().filter(|point| point["kernel"] == kernel);
        of_kernel
            .map(|point| point["ranks_by_host"].to_string())
            .collect()
    };
    assert_eq!(layouts_of("stream"), ["[2]"; 3]);
    assert_eq!(layouts_of("pingpong"), ["[1,1]"; 2]);
    assert_eq!(layouts_of("collective"), ["[1,1,1]"; 13]);
}
