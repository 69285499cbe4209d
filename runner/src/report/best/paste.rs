//! Writes a winner's settings in the forms in which people use them.

use itertools::{Itertools, chain};
use ranksweep_protocol::{Params, Value};
use toml_edit::Key;

use crate::base::text::{clip, plain};
use crate::experiment::plan::{Bind, Point, RowKey, Search};
use crate::experiment::settings::{Allow, LOCAL};
use crate::experiment::spec::PLACEMENT_KEYS;

/// Longer text, such as a file's content, is cut short in a comment.
const COMMENTED_CHARS: usize = 200;

const VARIANT_HEADER: &str = "[variants.best]";

/// Writes what was `chosen`, each value where an experiment takes it.
pub fn settings(point: &Point, chosen: &Params, row_keys: &[RowKey]) -> String {
    let (in_sweep, of_setup): (Vec<_>, Vec<_>) = chosen
        .iter()
        .partition(|(name, _)| is_key_of_sweep(point, name));
    let (of_rows, in_sweep): (Vec<_>, Vec<_>) = in_sweep
        .into_iter()
        .partition(|(name, _)| row_keys.iter().any(|key| key.name == **name));
    let mut lines = Vec::new();
    for (name, value) in of_rows {
        lines.push(format!("# The best row has {}", assignment(name, value)));
    }
    if !in_sweep.is_empty() {
        lines.push("# In the sweep:".into());
    }
    for (name, value) in in_sweep {
        let is_cut =
            matches!(value, Value::Text(text) if plain(&clip(text, COMMENTED_CHARS)) != *text);
        let mark = if is_cut { "# " } else { "" };
        lines.push(format!("{mark}{}", assignment(name, value)));
    }
    let setup = setup_lines(point);
    if !of_setup.is_empty() && !setup.is_empty() {
        lines.push(VARIANT_HEADER.into());
        lines.extend(setup);
    } else if !of_setup.is_empty() {
        let mut names = of_setup.iter().map(|(name, value)| assignment(name, value));
        lines.push(format!(
            "# There is nothing to set for {}",
            names.join(", ")
        ));
    }
    lines.join("\n") + "\n"
}

/// Writes a point's whole set-up as a variant. Of the `chosen` values, those that a variant cannot
/// hold go into comments.
pub fn variant(point: &Point, chosen: &Params) -> String {
    let in_sweep = chosen
        .iter()
        .filter(|(name, _)| is_key_of_sweep(point, name));
    let comments =
        in_sweep.map(|(name, value)| format!("# In the sweep: {}", assignment(name, value)));
    chain!([VARIANT_HEADER.into()], setup_lines(point), comments).join("\n") + "\n"
}

fn is_key_of_sweep(point: &Point, name: &str) -> bool {
    point.params.contains_key(name) || PLACEMENT_KEYS.contains(&name)
}

fn assignment(name: &str, value: &Value) -> String {
    let value = match value {
        Value::Text(text) => quoted(&clip(text, COMMENTED_CHARS)),
        other => other.to_string(),
    };
    format!("{} = {value}", plain(name))
}

/// Writes the keys of a variant that has a point's set-up.
fn setup_lines(point: &Point) -> Vec<String> {
    let setup = &point.setup;
    let mut lines = Vec::new();
    if setup.launcher != LOCAL {
        lines.push(format!("launcher = {}", quoted(&setup.launcher)));
    }
    for (table, entries) in [("mca", &setup.mca), ("env", &setup.env)] {
        let line = |(key, value): (&String, &String)| {
            format!("{table}.{} = {}", Key::new(key), quoted(value))
        };
        lines.extend(entries.iter().map(line));
    }
    let bind = setup.bind.map(|bind| bind.to_string());
    let others = [
        ("bind", &bind),
        ("build", &setup.build),
        ("revision", &setup.revision),
        ("wrapper", &setup.wrapper),
    ];
    for (key, value) in others {
        lines.extend(value.iter().map(|it| format!("{key} = {}", quoted(it))));
    }
    lines
}

fn quoted(text: &str) -> String {
    toml::Value::from(plain(text)).to_string()
}

/// Writes a point's set-up as flags of its `mpirun`, with the placement if that is among the
/// `chosen` values. What the launcher adds to every launch is left out.
pub fn flags(point: &Point, chosen: &Params, search: &Search) -> String {
    let setup = &point.setup;
    let placement = &point.placement;
    let is_open_mpi = !search.other_mpi_launchers.contains(&setup.launcher);
    let mut flags = Vec::new();
    if PLACEMENT_KEYS.iter().any(|key| chosen.contains_key(*key)) {
        flags.push(format!("-n {}", placement.ranks));
        let option = if is_open_mpi { "-N" } else { "-ppn" };
        flags.extend(placement.ranks_per_node.map(|it| format!("{option} {it}")));
    }
    for (key, value) in &setup.mca {
        flags.push(format!("--mca {} {}", word(key), word(value)));
    }
    let mut env = setup.env.clone();
    if let Some(threads) = placement.threads {
        env.entry("OMP_NUM_THREADS".into())
            .or_insert_with(|| threads.to_string());
    }
    for (name, value) in &env {
        flags.push(if is_open_mpi {
            format!("-x {}={}", word(name), word(value))
        } else {
            format!("-genv {} {}", word(name), word(value))
        });
    }
    flags.extend(binding(point, is_open_mpi));
    flags.iter().join(" ")
}

fn binding(point: &Point, is_open_mpi: bool) -> Option<String> {
    let threads = point.placement.threads.filter(|_| !point.oversubscribed);
    match (point.setup.bind, threads, is_open_mpi) {
        (None | Some(Bind::Core), Some(cores @ 2..), true) => {
            Some(format!("--map-by slot:PE={cores}"))
        }
        (None | Some(Bind::Core), Some(cores), false) => Some(format!("-bind-to core:{cores}")),
        (bind, _, true) => Some(format!("--bind-to {}", bind?)),
        (bind, _, false) => Some(format!("-bind-to {}", bind?)),
    }
}

/// Submission lets only plain words through, but a point may have come in an archive.
fn word(text: &str) -> String {
    if Allow::is_safe_value(text) {
        return text.into();
    }
    let text = plain(text);
    shlex::try_quote(&text).unwrap_or_default().into()
}
