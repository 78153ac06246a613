//! A manifest's changes to materials, made to their nodes: each value replaces what feeds that socket of every BSDF.

use serde_json::{Value, json};

use super::quoted;
use crate::scene::error::{Result, ensure};
use crate::scene::settings::MaterialOverride;
use crate::scene::wildcard::select;

/// For each name, the changes that apply to it, in order.
pub fn of_each<'a>(changes: &'a [MaterialOverride], names: &[String]) -> Vec<Vec<&'a MaterialOverride>> {
    let (named, mut all) = (select(changes.iter().map(|change| &change.name), names), vec![Vec::new(); names.len()]);
    for change in changes {
        named[&change.name].iter().for_each(|&material| all[material].push(change));
    }
    all
}

/// How many of these materials each change applies to.
pub fn counts(changes: &[MaterialOverride], names: &[String]) -> Vec<usize> {
    let named = select(changes.iter().map(|change| &change.name), names);
    changes.iter().map(|change| named[&change.name].len()).collect()
}

pub fn refuse_priority(change: &MaterialOverride, material: &str) -> Result<()> {
    let why = "is made of nodes, whose solids do not nest";
    ensure!(change.priority.is_none(), "`materials`: {} {why}; remove `priority`", quoted(material));
    Ok(())
}

/// Refuses a key that no node of the tree has a socket for.
pub fn apply(change: &MaterialOverride, material: &str, tree: &mut Value) -> Result<()> {
    const BSDFS: &str = "ShaderNodeBsdf";
    const PRINCIPLED: &str = "ShaderNodeBsdfPrincipled";
    const EMISSION: &str = "ShaderNodeEmission";
    let name = quoted(material);
    refuse_priority(change, material)?;
    let (color, number) = (|it: Option<[f32; 3]>| it.map(|it| json!(it)), |it: Option<f32>| it.map(|it| json!(it)));
    type Sockets = &'static [(&'static str, &'static str)];
    let keys: [(&str, Option<Value>, Sockets); _] = [
        ("color", color(change.color), &[(BSDFS, "Base Color"), (BSDFS, "Color")]),
        ("emission", color(change.emission), &[(PRINCIPLED, "Emission Color"), (EMISSION, "Color")]),
        (
            "emission",
            number(change.emission.map(|_| 1.0)),
            &[(PRINCIPLED, "Emission Strength"), (EMISSION, "Strength")],
        ),
        ("alpha", number(change.alpha), &[(PRINCIPLED, "Alpha")]),
        ("metallic", number(change.metallic), &[(PRINCIPLED, "Metallic")]),
        ("roughness", number(change.roughness), &[(BSDFS, "Roughness")]),
        // The level at which the index alone decides is a half.
        ("specular", number(change.specular.map(|weight| weight / 2.0)), &[(PRINCIPLED, "Specular IOR Level")]),
        ("ior", number(change.ior), &[(BSDFS, "IOR")]),
        ("transmission", number(change.transmission), &[(PRINCIPLED, "Transmission Weight")]),
        ("clearcoat", number(change.clearcoat), &[(PRINCIPLED, "Coat Weight")]),
    ];
    for (key, value, sockets) in keys {
        let Some(value) = value else { continue };
        let changed: usize = sockets.iter().map(|&(kind, socket)| set(tree, kind, socket, &value)).sum();
        ensure!(changed > 0, "`materials`: no node of {name} has a socket for `{key}`; change it in Blender instead");
    }
    Ok(())
}

/// In the tree and its groups, for the nodes whose type begins with `kind`. It says how many sockets it set.
fn set(tree: &mut Value, kind: &str, identifier: &str, value: &Value) -> usize {
    // Its colour is that of a leaf's holes, not of the leaf.
    let is_chosen = |it: &str| it.starts_with(kind) && it != "ShaderNodeBsdfTransparent";
    let mut count = list(tree, "groups").map(|group| set(group, kind, identifier, value)).sum();
    for node in list(tree, "nodes").filter(|node| node["type"].as_str().is_some_and(is_chosen)) {
        for socket in list(node, "inputs").filter(|socket| socket["identifier"] == identifier) {
            (socket["value"], socket["link"]) = (value.clone(), Value::Null);
            count += 1;
        }
    }
    count
}

fn list<'a>(owner: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    owner.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}
