//! The JSON Schema with which editors complete experiments.

use ranksweep_protocol::{KernelInfo, ParamKind};
use serde_json::{Value as Json, json};
use strum::VariantNames;

use super::setup::Bind;
use super::sweep::{Each, Scaling, TOGETHER};
use crate::experiment::settings::Program;

/// Describes an experiment whose sweeps may name any of these kernels.
pub fn schema(kernels: &[KernelInfo]) -> Json {
    let sweeps_by_kernel: Vec<Json> = kernels.iter().map(sweep_of).collect();
    let requirement = requirement();
    let experiment = table(json!({
        "name": text("What lists show."),
        "labels": scalars_by_key("Such as the commit."),
        "track": {
            "type": ["string", "boolean"],
            "default": "main",
            "description": "The history that it joins; false for none.",
        },
        "priority": {"type": "integer", "default": 0, "description": "Higher goes first."},
        "schedule": table(json!({
            "cron": text("Five fields."),
            "zone": text("Such as Europe/Rome."),
            "every_commit": {
                "type": "boolean",
                "default": false,
                "description": "Also measure the commits that came since the last turn.",
            },
        })),
        "sweep": one_or_more(json!({"$ref": "#/definitions/any_sweep"})),
        "programs": {
            "type": "object",
            "description": "Programs as in the settings, with paths from this file.",
            "additionalProperties": program_table(),
        },
        "variants": {"type": "object", "additionalProperties": table(setup_keys())},
        "run": table(merged(setup_keys(), run_keys())),
        "compare": table(compare_keys()),
        "best": best(),
        "require": {"anyOf": [{"type": "array", "items": requirement}, requirement]},
    }));
    let known_sweep = json!({"$ref": "#/definitions/sweep"});
    let header = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "ranksweep experiment",
        "required": ["sweep"],
        "definitions": {
            "sweep": {"anyOf": sweeps_by_kernel},
            "any_sweep": {"anyOf": [known_sweep, {"type": "object", "required": ["kernel"]}]},
        },
        // Only a file that has programs of its own can name a kernel that is not known here.
        "if": {"required": ["programs"]},
        "else": {"properties": {"sweep": one_or_more(known_sweep.clone())}},
    });
    merged(experiment, header)
}

fn one_or_more(item: Json) -> Json {
    json!({"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]})
}

/// A program's definition, or the reference that stands for it in a stored text.
fn program_table() -> Json {
    let keys = Program::KEYS.iter().map(|key| (key.to_string(), json!({})));
    let described = json!({
        "path": text("The executable: a name on the PATH, or a path from this file."),
        "stored": text("The id of a program that the data folder keeps."),
    });
    table(merged(Json::Object(keys.collect()), described))
}

fn setup_keys() -> Json {
    json!({
        "launcher": text("A launcher from the operator's settings."),
        "mca": scalars_by_key("Open MPI settings."),
        "env": scalars_by_key("Environment variables."),
        "bind": {"enum": Bind::VARIANTS, "description": "What each rank is bound to."},
        "build": text("Fills {build} in a program's path."),
        "revision": text("The branch, tag or hash of a program's source. HEAD by default."),
        "wrapper": {
            "anyOf": [{"type": "string"}, {"const": false}],
            "description": "A wrapper from the operator's settings, which starts each rank; false for none.",
        },
    })
}

fn run_keys() -> Json {
    let adaptive = table(json!({
        "min": count(),
        "max": count(),
        "precision": text("Such as \"5%\"."),
    }));
    json!({
        "launches": {
            "anyOf": [count(), adaptive],
            "default": 10,
            "description": "Launches of each point.",
        },
        "timeout": {
            "type": ["string", "number"],
            "default": "10m",
            "description": "For each launch.",
        },
        "seed": {
            "type": "integer",
            "minimum": 0,
            "maximum": u32::MAX,
            "description": "Fixes the order of the rounds.",
        },
        "profile": {
            "type": "boolean",
            "default": false,
            "description": "Adds up to six launches of each point that record where its time goes. They are no samples.",
        },
    })
}

fn compare_keys() -> Json {
    json!({
        "baseline": {"type": "object", "description": "The axis values that mark the baseline."},
        "against": table(json!({
            "experiment": count(),
            "labels": scalars_by_key("The latest experiment with these."),
        })),
        "fail_if_slower": text("The gate's threshold, such as \"5%\"."),
        "metrics": {
            "type": ["array", "string"],
            "description": "What to compare. Each kernel's primary metric by default.",
        },
        "on_inconclusive": {
            "enum": ["pass", "fail"],
            "default": "pass",
            "description": "What the gate does with an inconclusive point.",
        },
    })
}

fn best() -> Json {
    let keys = table(json!({
        "over": one_or_more(text("An axis to find the best of, for each value of the others.")),
        "metric": text("The metric that decides. Each kernel's primary one by default."),
        "defaults": {
            "type": "boolean",
            "default": true,
            "description": "Measure the defaults too, where the sweep lacks them.",
        },
    }));
    merged(keys, json!({"required": ["over"]}))
}

/// The settings that a sweep can vary.
fn setting_axes() -> Json {
    let number = json!({"type": ["number", "string"]});
    let range = table(json!({"from": number, "to": number, "step": number, "times": number}));
    let values = one_or_more(json!({"anyOf": [{"type": ["string", "number", "boolean"]}, range]}));
    let by_key = |description: &str| json!({"type": "object", "description": description, "additionalProperties": values});
    let described =
        |axis: Json, description: &str| merged(axis, json!({"description": description}));
    json!({
        "mca": by_key("Open MPI settings to try."),
        "env": by_key("Environment variables to try."),
        "bind": described(one_or_more(json!({"enum": Bind::VARIANTS})), "The bindings to try."),
        "build": described(values.clone(), "The builds to try."),
    })
}

fn requirement() -> Json {
    let limit =
        |description: &str| json!({"type": ["string", "number"], "description": description});
    let keys = table(json!({
        "metric": text("The metric that must keep the limits."),
        "where": text("The points that it covers, such as \"size == 4MiB && machine == 'alps'\"."),
        "min": limit("The lowest figure that meets it, such as \"10 GB/s\"."),
        "max": limit("The highest figure that meets it, such as \"2 us\"."),
        "near": limit("The figure to be close to, in place of `min` and `max`."),
        "within": text("How close to `near`, such as \"5%\"."),
    }));
    let rules = json!({
        "required": ["metric"],
        "anyOf": [{"required": ["min"]}, {"required": ["max"]}, {"required": ["near"]}],
        "dependencies": {"near": ["within"], "within": ["near"]},
    });
    merged(keys, rules)
}

fn sweep_of(kernel: &KernelInfo) -> Json {
    let mut params = json!({});
    for param in &kernel.params {
        let description = json!({"description": param.help, "default": param.default});
        params[&param.name] = merged(swept(&param.kind), description);
    }
    let sweep_keys = json!({
        "kernel": {"const": kernel.name, "description": kernel.summary},
        "name": text("What reports call its points."),
        "ranks": placement_key("MPI ranks."),
        "nodes": placement_key("Nodes."),
        "ranks_per_node": placement_key("Ranks on each node."),
        "threads": placement_key("Cores per rank, and OMP_NUM_THREADS."),
        "params": table(params.clone()),
        "zip": {"type": ["array", "object"], "description": "Values that move together."},
        "derive": {"type": "object", "description": "Values worked out from others."},
        "exclude": {
            "type": ["array", "string"],
            "description": "Conditions under which a point is left out.",
        },
        "variants": {"type": ["array", "string"], "description": "The variants that apply."},
        "scaling": {"enum": Scaling::VARIANTS, "description": "Adds speed-up and efficiency."},
        "each": {
            "enum": Each::VARIANTS,
            "description": "Repeats each point on every host or pair.",
        },
        "pairs_per_host": {
            "type": "integer",
            "minimum": 1,
            "description": "Takes this many pairs for each host, in place of all pairs.",
        },
    });
    let unless_a_parameter = json!({
        TOGETHER: {
            "type": "boolean",
            "default": false,
            "description": "One launch a round for all points that can share one. Not for programs.",
        },
    });
    let unless_a_parameter = merged(unless_a_parameter, setting_axes());
    let sweep = table(merged(merged(unless_a_parameter, params), sweep_keys));
    merged(sweep, json!({"required": ["kernel"]}))
}

fn placement_key(description: &str) -> Json {
    let kind = ParamKind::Integer {
        min: Some(1),
        max: None,
    };
    merged(swept(&kind), json!({"description": description}))
}

/// A value, a range, or a list of either.
fn swept(kind: &ParamKind) -> Json {
    let value = match kind {
        ParamKind::Choice { values } => json!({"enum": values}),
        ParamKind::Flag => json!({"type": "boolean"}),
        ParamKind::Text { .. } => json!({"type": "string"}),
        _ => {
            let number = json!({"type": ["number", "string"]});
            let range = json!({"from": number, "to": number, "step": number, "times": number});
            json!({"anyOf": [number, table(range)]})
        }
    };
    json!({"anyOf": [value, {"type": "array", "items": value, "minItems": 1}]})
}

fn text(description: &str) -> Json {
    json!({"type": "string", "description": description})
}

fn count() -> Json {
    json!({"type": "integer", "minimum": 1})
}

fn scalars_by_key(description: &str) -> Json {
    json!({
        "type": "object",
        "description": description,
        "additionalProperties": {"type": ["string", "number", "boolean"]},
    })
}

/// A table that has no keys but these.
fn table(properties: Json) -> Json {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

/// The entries of two objects. Where both have a key, `additions` wins.
fn merged(mut base: Json, additions: Json) -> Json {
    if let (Json::Object(base), Json::Object(additions)) = (&mut base, additions) {
        base.extend(additions);
    }
    base
}
