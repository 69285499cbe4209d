//! HTML reports, figures, LaTeX and published sites. `web/tests/snapshots.test.js` opens the pages.

mod figures;
mod latex;
mod reports;
mod sites;

pub use reports::recorded;

use crate::support::*;

/// It has the program `model`, which takes `work / ranks + 1` ms and fails at a `work` of 13.
fn app_with_model() -> App {
    let app = App::new();
    let script = r#"[ "$1" != 13 ] && awk "BEGIN { print \"time=\" ($1 / $2 + 1) / 1000 }""#;
    let rank_zero_only = format!("[ \"${{OMPI_COMM_WORLD_RANK:-0}}\" = 0 ] || exit 0\n{script}");
    let keys = "args = ['{work}', '{ranks}']\nparams.work = 8";
    app.program("model", &rank_zero_only, keys);
    app
}

/// Ranks 1, 2 and 4 take 9, 5 and 3 ms.
const SCALING_STUDY: &str = "[sweep]\nkernel = 'model'\nranks = [1, 2, 4]\nscaling = 'strong'\n\
                             [run]\nlaunches = 1\n";

/// Along `work`, it takes 11 ms, fails, and takes 17 and 20 ms. The last misses its requirement.
fn study_with_a_failure() -> String {
    study("model", "work = [10, 13, 16, 19]", 1) + "[[require]]\nmetric = 'time'\nmax = '18 ms'\n"
}
