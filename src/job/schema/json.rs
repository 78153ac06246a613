//! The table of keys as a JSON Schema, for editors. It has each value's plain spelling, and `check` takes more.

use serde_json::{Map, Value, json};

use super::check::OWN_KEYS;
use crate::job::keys::{self, Key, Shape};

pub fn schema() -> Value {
    let mut schema = map(keys::MANIFEST);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["anyOf"] = json!([{"required": ["scene"]}, {"required": ["models"]}]);
    schema["title"] = "tilefarm manifest".into();
    schema["patternProperties"] = json!({format!("^{OWN_KEYS}"): true});
    schema
}

fn map(keys: &[Key]) -> Value {
    let property = |key: &Key| {
        let mut schema = of(&key.shape);
        schema["description"] = key.about.into();
        schema["examples"] = serde_yaml::from_str::<Value>(key.example).into_iter().collect();
        (key.name.to_owned(), schema)
    };
    let properties: Map<_, _> = keys.iter().map(property).collect();
    let required: Vec<_> = keys.iter().filter(|key| key.is_required()).map(|key| key.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn of(shape: &Shape) -> Value {
    let list = |count: usize, item| json!({"type": "array", "items": of(&item), "minItems": count, "maxItems": count});
    let text = |pattern: &str| json!({"type": "string", "pattern": pattern});
    let one_or_more = |item: Value| json!({"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]});
    match *shape {
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Integer(least, most) => json!({"type": "integer", "minimum": least, "maximum": most}),
        Shape::Number(least, most) => json!({"type": "number", "minimum": least, "maximum": most}),
        Shape::Vector(count, least, most) => list(count, Shape::Number(least, most)),
        Shape::Choice(words) => json!({"enum": words}),
        Shape::Name => json!({"type": ["string", "integer"], "minLength": 1}),
        Shape::Path => json!({"type": "string", "minLength": 1}),
        Shape::Duration => json!({"type": ["string", "number"], "minimum": 0, "pattern": "^[0-9]"}),
        Shape::Frames => {
            let from_zero = json!({"type": ["string", "integer"], "minimum": 0, "pattern": "^[0-9][-0-9,:x ]*$"});
            let negative = json!({"type": ["string", "integer"], "maximum": -1, "pattern": "^-[0-9][-0-9,:x ]*$"});
            one_or_more(json!({"anyOf": [from_zero, negative]}))
        }
        Shape::Resolution => json!({"anyOf": [list(2, Shape::Integer(1, keys::MAX_SIDE)), text("^[0-9]+x[0-9]+$")]}),
        Shape::OneOrMore(item) => one_or_more(of(item)),
        Shape::AnyNumber(item) => json!({"anyOf": [of(item), {"type": "array", "items": of(item)}]}),
        Shape::Map(keys) => map(keys),
        Shape::Either(shapes) => json!({"anyOf": shapes.iter().map(of).collect::<Vec<_>>()}),
    }
}
