//! The JSON Schema with which editors complete experiments.

use ranksweep_protocol::{KernelInfo, ParamKind};
use serde_json::{Map, Value as Json, json};
use strum::VariantNames;

use super::setup::Bind;
use super::sweep::{Each, Scaling};

pub fn schema(kernels: &[KernelInfo]) -> Json {
    let text = |help: &str| json!({"type": "string", "description": help});
    let map = |help: &str| json!({"type": "object", "description": help, "additionalProperties": {"type": ["string", "number", "boolean"]}});
    let count = json!({"type": "integer", "minimum": 1});
    let setup = json!({
        "launcher": text("A launcher from the operator's settings."),
        "mca": map("Open MPI settings."),
        "env": map("Environment variables."),
        "bind": {"enum": Bind::VARIANTS, "description": "What each rank is bound to."},
        "build": text("Fills {build} in a program's path."),
    });
    let adaptive = table(json!({"min": count, "max": count, "precision": text("Such as \"5%\".")}));
    let run = merged(
        &setup,
        json!({
            "launches": {"anyOf": [count, adaptive], "default": 10, "description": "Launches of each point."},
            "timeout": {"type": ["string", "number"], "default": "10m", "description": "For each launch."},
            "seed": {"type": "integer", "description": "Fixes the order of the rounds."},
        }),
    );
    let sweep = json!({"$ref": "#/definitions/sweep"});
    let root = table(json!({
        "name": text("What lists show."),
        "labels": map("Such as the commit."),
        "track": {"type": ["string", "boolean"], "default": "main", "description": "The history that it joins; false for none."},
        "priority": {"type": "integer", "default": 0, "description": "Higher goes first."},
        "schedule": table(json!({"cron": text("Five fields."), "zone": text("Such as Europe/Rome.")})),
        "sweep": {"anyOf": [sweep, {"type": "array", "items": sweep, "minItems": 1}]},
        "variants": {"type": "object", "additionalProperties": table(setup)},
        "run": table(run),
        "compare": table(json!({
            "baseline": {"type": "object", "description": "The axis values that mark the baseline."},
            "against": table(json!({"experiment": count, "labels": map("The latest experiment with these.")})),
            "fail_if_slower": text("The gate's threshold, such as \"5%\"."),
            "metrics": {"type": ["array", "string"]},
            "on_inconclusive": {"enum": ["pass", "fail"]},
        })),
    }));
    merged(
        &root,
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "ranksweep experiment",
            "required": ["sweep"],
            "definitions": {"sweep": {"anyOf": kernels.iter().map(sweep_of).collect::<Vec<_>>()}},
        }),
    )
}

fn sweep_of(kernel: &KernelInfo) -> Json {
    let params: Map<String, Json> = (kernel.params.iter())
        .map(|param| {
            (
                param.name.clone(),
                merged(
                    &swept(&param.kind),
                    json!({"description": param.help, "default": param.default}),
                ),
            )
        })
        .collect();
    let placement = |help: &str| {
        merged(
            &swept(&ParamKind::Integer {
                min: Some(1),
                max: None,
            }),
            json!({"description": help}),
        )
    };
    let own = json!({
        "kernel": {"const": kernel.name, "description": kernel.summary},
        "name": {"type": "string"},
        "ranks": placement("MPI ranks."),
        "nodes": placement("Nodes."),
        "ranks_per_node": placement("Ranks on each node."),
        "threads": placement("Cores per rank, and OMP_NUM_THREADS."),
        "params": table(Json::Object(params.clone())),
        "zip": {"type": ["array", "object"], "description": "Values that move together."},
        "derive": {"type": "object", "description": "Values worked out from others."},
        "exclude": {"type": ["array", "string"], "description": "Conditions under which a point is left out."},
        "variants": {"type": ["array", "string"], "description": "The variants that apply."},
        "scaling": {"enum": Scaling::VARIANTS},
        "each": {"enum": Each::VARIANTS, "description": "Repeats each point on every host or pair."},
    });
    merged(
        &table(merged(&Json::Object(params), own)),
        json!({"required": ["kernel"]}),
    )
}

/// A value, a range, or a list of either.
fn swept(kind: &ParamKind) -> Json {
    let value = match kind {
        ParamKind::Choice { values } => json!({"enum": values}),
        ParamKind::Flag => json!({"type": "boolean"}),
        ParamKind::Text { .. } => json!({"type": "string"}),
        _ => {
            let number = json!({"type": ["number", "string"]});
            json!({"anyOf": [number, table(json!({"from": number, "to": number, "step": number, "times": number}))]})
        }
    };
    json!({"anyOf": [value, {"type": "array", "items": value, "minItems": 1}]})
}

fn table(properties: Json) -> Json {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn merged(base: &Json, over: Json) -> Json {
    let entries = [base, &over]
        .into_iter()
        .filter_map(Json::as_object)
        .flatten();
    Json::Object(
        entries
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    )
}
