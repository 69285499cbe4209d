//! Lists the names and types of an OpenAPI document or a JSON Schema, one in each line.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

/// Each route with its parameters, body and responses, and each field of each named schema.
pub fn of_openapi(document: &Value) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for (path, operations) in entries(&document["paths"]) {
        for (method, operation) in entries(operations) {
            let route = format!("{} {path}", method.to_uppercase());
            add_operation(&route, operation, &mut lines);
        }
    }
    for (name, schema) in entries(&document["components"]["schemas"]) {
        add_schema(&format!("schema {name}"), schema, &mut lines);
    }
    lines
}

fn add_operation(route: &str, operation: &Value, lines: &mut BTreeSet<String>) {
    lines.insert(format!("{route} is {}", text(&operation["operationId"])));
    for parameter in items(&operation["parameters"]) {
        let name = format!("{} {}", text(&parameter["in"]), text(&parameter["name"]));
        add_schema(&format!("{route} {name}"), &parameter["schema"], lines);
        if parameter["required"] == true {
            lines.insert(format!("{route} requires {name}"));
        }
    }
    for (media_type, body) in entries(&operation["requestBody"]["content"]) {
        add_schema(
            &format!("{route} takes {media_type}"),
            &body["schema"],
            lines,
        );
    }
    if operation["requestBody"]["required"] == true {
        lines.insert(format!("{route} requires a body"));
    }
    for (status, response) in entries(&operation["responses"]) {
        lines.insert(format!("{route} gives {status}"));
        for (media_type, body) in entries(&response["content"]) {
            add_schema(
                &format!("{route} gives {status} {media_type}"),
                &body["schema"],
                lines,
            );
        }
    }
}

/// A field's types share one line, so that a field which may newly be null is a broken promise.
/// Each value of an enum has a line of its own, since clients must expect new ones.
fn add_schema(name: &str, schema: &Value, lines: &mut BTreeSet<String>) {
    lines.insert(format!("{name}: {}", types(schema).iter().join(" | ")));
    for value in items(&schema["enum"]) {
        lines.insert(format!("{name} may be {value}"));
    }
    add_parts(name, schema, lines);
}

fn add_parts(name: &str, schema: &Value, lines: &mut BTreeSet<String>) {
    for (field, field_schema) in entries(&schema["properties"]) {
        add_schema(&format!("{name}.{field}"), field_schema, lines);
    }
    for field in items(&schema["required"]) {
        lines.insert(format!("{name} always has {}", text(field)));
    }
    for keyword in ["items", "additionalProperties"] {
        if schema[keyword].is_object() {
            add_schema(&format!("{name}[]"), &schema[keyword], lines);
        }
    }
    for alternative in alternatives(schema) {
        for value in items(&alternative["enum"]) {
            lines.insert(format!("{name} may be {value}"));
        }
        add_parts(name, alternative, lines);
    }
}

fn types(schema: &Value) -> BTreeSet<&str> {
    let reference = schema["$ref"]
        .as_str()
        .and_then(|path| path.rsplit('/').next());
    let listed = items(&schema["type"])
        .chain([&schema["type"]])
        .filter_map(Value::as_str);
    let mut names: BTreeSet<&str> = listed.chain(reference).collect();
    names.extend(alternatives(schema).flat_map(types));
    if names.is_empty() {
        names.insert("any");
    }
    names
}

/// The keys that a JSON Schema of experiments allows, at any depth. Their types may widen.
pub fn of_experiment_schema(schema: &Value) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    add_keys(schema, &mut lines);
    lines
}

fn add_keys(schema: &Value, lines: &mut BTreeSet<String>) {
    for (key, _) in entries(&schema["properties"]) {
        lines.insert(format!("experiment key {key}"));
    }
    for part in items(schema).chain(entries(schema).map(|(_, part)| part)) {
        add_keys(part, lines);
    }
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    ["allOf", "oneOf", "anyOf"]
        .into_iter()
        .flat_map(|keyword| items(&schema[keyword]))
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
