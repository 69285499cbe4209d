//! Each layer imports only from those below it.

use std::path::{Path, PathBuf};

const LAYERS: [&str; 5] = ["base", "pure", "adapters", "services", "edges"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn imports_go_downwards_and_sql_and_io_stay_in_their_layers() {
    for (level, layer) in LAYERS.iter().enumerate() {
        for path in sources(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("src")
                .join(layer),
        ) {
            let mut forbidden: Vec<String> = LAYERS[level + 1..]
                .iter()
                .map(|above| format!("crate::{above}"))
                .collect();
            if *layer == "pure" {
                forbidden.extend(["std::fs", "std::process", "tokio", "::now()"].map(Into::into));
            }
            if !path.to_string_lossy().contains("/adapters/store/") {
                forbidden.push("SELECT ".into());
            }
            let text = std::fs::read_to_string(&path).unwrap();
            assert_eq!(
                forbidden.iter().find(|word| text.contains(*word)),
                None,
                "in {}",
                path.display()
            );
        }
    }
}
