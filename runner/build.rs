//! Takes plotly.js out of the `plotly` crate, so that the dashboard needs no network and the
//! repository holds no copy.

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Debug builds read the dashboard from disk. Others must notice a file that is new.
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        println!("cargo::rerun-if-changed=web");
        println!("cargo::rerun-if-changed=configs");
    }
    println!("cargo::rerun-if-changed=migrations");

    // Two script elements: plotly.js, then a maths renderer that the dashboard does not use.
    let elements = plotly::Plot::offline_js_sources();
    let (_, rest) = elements.split_once('>').expect("a script element's start");
    let (script, _) = rest
        .split_once("</script>")
        .expect("a script element's end");
    assert!(
        script.starts_with("/**\n* plotly.js"),
        "the first script is not plotly.js"
    );

    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("plotly.js"), script).expect("writing plotly.js");
}
