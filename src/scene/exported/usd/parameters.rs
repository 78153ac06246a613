//! A manifest's changes to a flattened material: each value replaces that input of every shading model in it.

use serde_json::{Value, json};

use crate::scene::error::{Result, ensure};
use crate::scene::exported::overrides::refuse_priority;
use crate::scene::exported::quoted;
use crate::scene::settings::MaterialOverride;

/// Refuses a key that no model of the tree has an input for.
pub fn apply(change: &MaterialOverride, material: &str, tree: &mut Value) -> Result<()> {
    refuse_priority(change, material)?;
    let (color, number) = (|it: Option<[f32; 3]>| it.map(|it| json!(it)), |it: Option<f32>| it.map(|it| json!([it])));
    // Each with the inputs that it replaces, and those that it then sets so that it has its full effect.
    type Switches = &'static [(&'static str, f32)];
    let keys: [(&str, Option<Value>, &[&str], Switches); _] = [
        ("color", color(change.color), &["base_color", "diffuseColor"], &[("base", 1.0), ("base_weight", 1.0)]),
        (
            "emission",
            color(change.emission),
            &["emission_color", "emissiveColor", "emissive"],
            &[("emission", 1.0), ("emission_luminance", 1.0), ("emissive_strength", 1.0)],
        ),
        (
            "alpha",
            number(change.alpha),
            &["opacity", "geometry_opacity", "alpha"],
            &[("alpha_mode", 2.0), ("opacityMode", 1.0), ("opacityThreshold", 0.0)],
        ),
        ("metallic", number(change.metallic), &["metalness", "base_metalness", "metallic"], &[]),
        ("roughness", number(change.roughness), &["specular_roughness", "roughness"], &[]),
        ("specular", number(change.specular), &["specular", "specular_weight"], &[]),
        ("ior", number(change.ior), &["specular_IOR", "specular_ior", "ior"], &[]),
        ("transmission", number(change.transmission), &["transmission", "transmission_weight"], &[]),
        ("clearcoat", number(change.clearcoat), &["coat", "coat_weight", "clearcoat"], &[]),
    ];
    for (key, value, inputs, switches) in keys {
        let Some(value) = value else { continue };
        let changed: usize = inputs.iter().map(|input| set(tree, input, &value)).sum();
        ensure!(
            changed > 0,
            "`materials`: {} has no input for `{key}`; give it a `materialx` that has",
            quoted(material)
        );
        switches.iter().for_each(|(input, value)| _ = set(tree, input, &json!([value])));
    }
    Ok(())
}

/// It says how many it set.
fn set(tree: &mut Value, input: &str, value: &Value) -> usize {
    let nodes = tree.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
    nodes.filter(|node| node["parameter"] == input).map(|node| node["inputs"] = json!({"in": value})).count()
}
