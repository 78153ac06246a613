//! The events, as JSON: every kind, with the type of every field. They are read from the types' serde attributes.

use serde_json::Value;
use syn::{Attribute, Fields, GenericArgument, Item, PathArguments, Type};

use super::source::{Crate, listed, segments, text};
use super::{Facts, assert_unchanged};
use crate::support::Studio;

struct Listing {
    source: Crate,
}

impl Listing {
    /// Facts about a value of a type that `module` names, each to follow the value's own name.
    fn value(&self, module: &[String], of: &Type) -> Vec<String> {
        let just = |kind: &str| vec![format!(": {kind}")];
        let list = |kind: String, item| {
            let items = self.value(module, item).into_iter().map(|fact| format!("[]{fact}"));
            items.chain(just(&kind)).collect()
        };
        let path = match of {
            Type::Array(array) => return list(format!("list of {}", text(&array.len)), &array.elem),
            Type::Path(named) => &named.path,
            other => panic!("this listing does not yet know `{}`", text(other)),
        };
        let last = path.segments.last().unwrap();
        let inner = match &last.arguments {
            PathArguments::AngleBracketed(arguments) => arguments.args.last(),
            _ => None,
        };
        match (last.ident.to_string().as_str(), inner) {
            ("String" | "PathBuf", _) => just("string"),
            ("bool", _) => just("boolean"),
            ("f32" | "f64", _) => just("number"),
            ("u8" | "u16" | "u32" | "u64" | "usize" | "i32" | "i64", _) => just("integer"),
            ("Vec" | "BTreeSet", Some(GenericArgument::Type(item))) => list("list".into(), item),
            ("Box" | "Arc", Some(GenericArgument::Type(item))) => self.value(module, item),
            ("Option", Some(GenericArgument::Type(item))) => {
                let nullable = |fact: String| if fact.starts_with(':') { fact + " or null" } else { fact };
                self.value(module, item).into_iter().map(nullable).collect()
            }
            (name, _) => {
                let defined = self.source.resolve(module, &segments(path));
                self.defined(&defined.unwrap_or_else(|| panic!("this listing does not yet know `{name}`")))
            }
        }
    }

    fn defined(&self, path: &[String]) -> Vec<String> {
        let module = &path[..path.len() - 1];
        match self.source.item(path).unwrap() {
            Item::Struct(it) => [self.fields(module, &it.fields), vec![": object".into()]].concat(),
            Item::Enum(it) => {
                let each = it.variants.iter().flat_map(|variant| {
                    let name = variant_name(variant, &it.attrs);
                    let (fields, tag) = (self.fields(module, &variant.fields), serde(&it.attrs, "tag"));
                    let own = tag.map_or(format!(" may be {name}"), |tag| format!(".{tag} may be {name}"));
                    fields.into_iter().map(move |fact| format!("({name}){fact}")).chain([own])
                });
                each.collect()
            }
            other => panic!("this listing does not yet know `{}`", text(other)),
        }
    }

    fn fields(&self, module: &[String], fields: &Fields) -> Vec<String> {
        let mut facts = Vec::new();
        let is_written =
            |field: &&syn::Field| ["skip", "skip_serializing"].iter().all(|it| serde(&field.attrs, it).is_none());
        for field in fields.iter().filter(is_written) {
            let mut own = self.value(module, &field.ty);
            if serde(&field.attrs, "skip_serializing_if").is_some() {
                let absent = |fact: &mut String| *fact = fact.replace(" or null", "") + " or absent";
                own.iter_mut().filter(|fact| fact.starts_with(':')).for_each(absent);
            }
            let name = match serde(&field.attrs, "flatten") {
                // A module that writes a flattened field is named after the key that it writes.
                Some(_) => serde(&field.attrs, "with"),
                None => serde(&field.attrs, "rename").or(field.ident.as_ref().map(ToString::to_string)),
            };
            match name {
                Some(name) => facts.extend(own.iter().map(|fact| format!(".{name}{fact}"))),
                None => facts.extend(own.into_iter().filter(|fact| fact != ": object")),
            }
        }
        facts
    }
}

/// The value of `#[serde(key = "value")]`, which is empty for `#[serde(key)]`.
fn serde(attributes: &[Attribute], key: &str) -> Option<String> {
    listed(attributes, "serde").iter().find_map(|setting| {
        let (name, value) = setting.split_once(" = ").unwrap_or((setting, ""));
        (name == key).then(|| value.trim_matches('"').into())
    })
}

fn variant_name(variant: &syn::Variant, of_enum: &[Attribute]) -> String {
    let name = variant.ident.to_string();
    let joined_by = |joint: &str| {
        let letter = |c: char| format!("{}{}", if c.is_uppercase() { joint } else { "" }, c.to_ascii_lowercase());
        name.chars().map(letter).collect::<String>()[joint.len()..].to_owned()
    };
    serde(&variant.attrs, "rename").unwrap_or_else(|| match serde(of_enum, "rename_all").as_deref() {
        Some("snake_case") => joined_by("_"),
        Some("kebab-case") => joined_by("-"),
        Some("lowercase") => joined_by(""),
        None => name.clone(),
        Some(other) => panic!("this listing does not yet know `{other}`"),
    })
}

/// The name and the type of each field of an event that was printed.
fn observed(event: &Value) -> Vec<(String, &'static str)> {
    let kind = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
    };
    let own = event.as_object().unwrap().iter().filter(|(name, _)| !["event", "job", "time"].contains(&name.as_str()));
    own.map(|(name, value)| (format!("event({}).{name}", event["event"].as_str().unwrap()), kind(value))).collect()
}

fn declared() -> Facts {
    let listing = Listing { source: Crate::ours() };
    let event = listing.source.resolve(&[], &["Event".into()]).unwrap();
    listing.defined(&event).iter().map(|fact| format!("event{fact}")).collect()
}

#[test]
fn the_events_are_as_recorded() {
    // The command line makes this one, so it has no public type.
    let studio = Studio::new();
    let planned = studio.render("scene.gltf --dry-run").succeeds().events("frame_planned").remove(0);
    let mut facts = declared();
    facts.extend(observed(&planned).iter().map(|(field, kind)| format!("{field}: {kind}")));
    assert_unchanged("events.txt", &facts);
}

#[test]
fn a_render_prints_the_fields_that_are_recorded() {
    let (studio, facts) = (Studio::new(), declared());
    studio.job("shot.yaml", "");
    let events = studio.render("shot.yaml --inject trap=first:1").succeeds().all_events();
    assert!(events.iter().any(|event| event["event"] == "fault"));
    for (field, kind) in events.iter().flat_map(observed) {
        let mut about = facts.iter().filter_map(|fact| fact.strip_prefix(&field));
        let fits = |fact: &str| fact.starts_with(':') && fact.contains(kind);
        assert!(about.any(|fact| fits(fact) || (fact.starts_with(" may be") && kind == "string")), "{field}: {kind}");
    }
}
