//! Settings as axes, and the search for the best of them.

mod axes;
mod search;
mod simulation;

use serde_json::Value;

use crate::support::App;

/// It prints its `cost` times `SLOW`, and notes each launch in the file `calls`. Until `calls` has
/// as many lines with its `SLOW` as the file `lucky-SLOW` says, it takes a tenth of that, and from
/// as many as `breaks-SLOW` says, it fails. After as many as `nudged-SLOW` says, it takes 1% more.
const TUNED: &str = r#"slow=${SLOW:-4}
echo "$slow" >>"$HERE/calls"
calls=$(grep -cxF "$slow" "$HERE/calls")
[ -e "$HERE/breaks-$slow" ] && [ "$calls" -ge "$(cat "$HERE/breaks-$slow")" ] && exit 1
luck=1
[ -e "$HERE/lucky-$slow" ] && [ "$calls" -le "$(cat "$HERE/lucky-$slow")" ] && luck=0.1
[ -e "$HERE/nudged-$slow" ] && [ "$calls" -gt "$(cat "$HERE/nudged-$slow")" ] && luck=1.01
awk "BEGIN { print \"time=\" $1 * $slow * $luck * (1 + $calls % 3 / 1000) }""#;

/// It has the program `tuned`, and allows the variables `SLOW` and `IDLE`.
fn app() -> App {
    let app = App::new();
    app.settings("[allow]\nenv = ['SLOW', 'IDLE']");
    app.program("tuned", TUNED, "args = ['{cost}']\nparams.cost = 1.0");
    app
}

#[track_caller]
fn point<'a>(report: &'a Value, label: &str) -> &'a Value {
    let mut points = report["points"].as_array().unwrap().iter();
    let point = points.find(|point| point["label"] == label);
    point.unwrap_or_else(|| panic!("no point is {label}: {report}"))
}
