//! The bounds of the cache of builds.

use ranksweep::base::limits::KEPT_BUILDS;
use ranksweep::build::{Build, BuildCache, Held, Recipe};
use ranksweep::experiment::plan::Point;
use ranksweep::experiment::settings::{GitPlace, LauncherSettings, Source};

#[test]
fn the_cache_keeps_its_bound_but_never_drops_a_build_that_is_held() {
    let spool = tempfile::tempdir().unwrap();
    let cache = BuildCache::in_spool(spool.path());
    let source = Source {
        git: GitPlace::Folder("repo".into()),
        commands: Vec::new(),
        branches: Vec::new(),
        timeout: 1.0,
    };
    let mut point = Point::default();
    point.setup.commit = Some("abc".into());
    let recipe = Recipe::of(&source, &point, &LauncherSettings::default()).unwrap();
    let ids: Vec<String> = (0..KEPT_BUILDS + 3)
        .map(|number| number.to_string())
        .collect();
    for (second, id) in (1..).zip(&ids) {
        let folder = cache.folder(id);
        std::fs::create_dir_all(folder.checkout()).unwrap();
        let build = Build {
            id: id.clone(),
            ..Build::default()
        };
        folder.finish(build, "").unwrap();
        let record = std::fs::File::open(folder.log_path().with_extension("json")).unwrap();
        record
            .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(second))
            .unwrap();
    }
    let removed = || {
        Vec::from_iter(
            ids.iter()
                .filter(|id| !cache.folder(id).checkout().exists()),
        )
    };

    cache
        .hold("uid", &recipe, &Held::Build("0".into()))
        .unwrap();
    cache.folder("1").mark_used();
    cache.trim();
    assert_eq!(removed(), ["2", "3"]);
    cache.release("uid");
    cache.trim();
    assert_eq!(removed(), ["0", "2", "3"]);
}
