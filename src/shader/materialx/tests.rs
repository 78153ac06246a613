use glam::Vec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::shader::{Lowered, Role, Surroundings};

fn from(node: usize) -> Value {
    json!({"node": node, "output": "out"})
}

fn node(kind: &str, result: &str, inputs: Value) -> Value {
    json!({"type": kind, "result": result, "inputs": inputs})
}

/// The last node feeds this input of a surface.
fn lowered(mut nodes: Vec<Value>, input: &str) -> Lowered {
    nodes.push(node("surface", "surfaceshader", json!({input: from(nodes.len() - 1), "opacity": [1]})));
    let tree = serde_json::from_value(json!({"surface": from(nodes.len() - 1), "nodes": nodes})).unwrap();
    lower(&tree, &Context { images: &[], first_image: 0, surroundings: &Surroundings::default(), finish: &|_, it| it })
        .unwrap()
}

#[test]
fn nodes_have_the_values_of_the_specification() {
    let matrix = json!([0, 2, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]);
    let layers = json!({"fg": [0.2, 0.4, 0.0, 0.5], "bg": [0.8, 0.0, 0.4, 0.8], "mix": [1]});
    for (kind, result, inputs, expected) in [
        ("modulo", "vector3", json!({"in1": [-1, 4, 0.5], "in2": [3]}), [2.0, 1.0, 0.5]),
        ("round", "vector3", json!({"in": [-1.5, 1.5, 0.4]}), [-2.0, 2.0, 0.0]),
        ("invert", "color3", json!({"in": [0.25, 1, 0], "amount": [2]}), [1.75, 1.0, 2.0]),
        ("smoothstep", "vector3", json!({"in": [0.25, 1, 0.9], "low": [0, 1, 1], "high": [1]}), [0.15625, 1.0, 0.0]),
        ("remap", "float", json!({"in": [3], "inlow": [2], "inhigh": [6], "outlow": [10], "outhigh": [2]}), [8.0; 3]),
        ("rotate2d", "vector2", json!({"in": [1, 0], "amount": [90]}), [0.0, -1.0, 0.0]),
        ("rotate3d", "vector3", json!({"in": [1, 0, 3], "amount": [90], "axis": [0, 0, 2]}), [0.0, -1.0, 3.0]),
        ("ifgreatereq", "float", json!({"value1": [2], "value2": [2], "in1": [5], "in2": [6]}), [5.0; 3]),
        ("ifequal", "float", json!({"value1": [1], "value2": [2], "in1": [5], "in2": [6]}), [6.0; 3]),
        ("extract", "float", json!({"in": [4, 5, 6, 7], "index": [3]}), [7.0; 3]),
        ("swizzle", "color3", json!({"in": [4, 5, 6, 7], "channels": "a1g"}), [7.0, 1.0, 5.0]),
        ("transformmatrix", "vector3", json!({"in": [1, 1, 1], "mat": matrix}), [4.0, 8.0, 8.0]),
        ("determinant", "float", json!({"in": matrix}), [2.0; 3]),
        ("invertmatrix", "matrix44", json!({"in": matrix}), [0.0, -1.0, 0.0]),
        ("hsvtorgb", "color3", json!({"in": [1.5, 1, 0.5]}), [0.0, 0.5, 0.5]),
        ("over", "color4", layers.clone(), [0.6, 0.4, 0.2]),
        ("disjointover", "color4", layers.clone(), [0.7, 0.4, 0.25]),
        ("burn", "color4", layers, [0.0, -1.5, 0.0]),
        ("ramptb", "float", json!({"valuet": [8], "valueb": [4], "texcoord": [0, 0.75]}), [7.0; 3]),
        ("noise3d", "vector3", json!({"position": [3, -4, 5], "amplitude": [1], "pivot": [0.5]}), [0.5; 3]),
        (
            "worleynoise2d",
            "vector3",
            json!({"texcoord": [0.75, 0.5], "jitter": [0]}),
            [0.25, 0.75, 0.25_f32.hypot(1.0)],
        ),
        ("roughness_anisotropy", "vector2", json!({"roughness": [0.5], "anisotropy": [0.75]}), [0.5, 0.125, 0.0]),
    ] {
        let found = lowered(vec![node(kind, result, inputs)], "edf").shader.constant_emission().unwrap();
        assert!(found.abs_diff_eq(Vec3::from(expected), 1e-5), "{kind} gives {found}");
    }
}

#[test]
fn an_approximation_is_named_only_if_its_lobe_has_weight() {
    let said = |weight: f32| {
        let inputs = json!({"weight": [weight], "color": [1, 1, 1], "roughness": [0.3], "mode": "conty_kulla"});
        lowered(vec![node("sheen_bsdf", "BSDF", inputs)], "bsdf").unsupported
    };
    assert_eq!([said(0.0).len(), said(0.5).len()], [0, 1]);
    assert_eq!(
        lowered(vec![node("flake3d", "integer", json!({}))], "edf").unsupported,
        ["`flake3d` nodes are left out"]
    );
}

#[test]
fn a_sum_that_doubles_forty_times_is_cut_short() {
    let first = node("translucent_bsdf", "BSDF", json!({"weight": [1], "color": [1, 1, 1]}));
    let sums = (0..40).map(|last| node("add", "BSDF", json!({"in1": from(last), "in2": from(last)})));
    let Lowered { shader, unsupported } = lowered([first].into_iter().chain(sums).collect(), "bsdf");
    assert!(shader.has(Role::Scattering) && unsupported[0].contains("after the first 256"));
}

const KINDS: &str = "add mix layer multiply divide extract combine4 creatematrix invertmatrix transformmatrix transpose \
    swizzle convert normalmap heighttonormal geompropvalue fractal2d worleynoise3d dielectric_bsdf chiang_hair_bsdf \
    generalized_schlick_bsdf subsurface_bsdf anisotropic_vdf displacement artistic_ior chiang_hair_roughness surface";
const RESULTS: &str = "float vector2 color3 color4 matrix33 matrix44 BSDF VDF surfaceshader string";
const INPUTS: &str = "in in1 in2 fg bg mix top base mat index weight ior roughness normal default bsdf absorption";

fn word(words: &'static str) -> impl Strategy<Value = &'static str> {
    prop::sample::select(words.split_whitespace().collect::<Vec<_>>())
}

fn any_node() -> impl Strategy<Value = Value> {
    let source =
        prop_oneof![prop::collection::vec(-2.0_f32..2.0, 0..20).prop_map(|it| json!(it)), (0..9_usize).prop_map(from)];
    let inputs = prop::collection::btree_map(word(INPUTS), source, 0..12);
    (word(KINDS), word(RESULTS), inputs).prop_map(|(kind, result, inputs)| node(kind, result, json!(inputs)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..ProptestConfig::default() })]

    #[test]
    fn nodes_of_the_wrong_types_still_give_a_shader(nodes in prop::collection::vec(any_node(), 1..8), input in word("edf bsdf")) {
        prop_assert!(!lowered(nodes, input).shader.link(|_| 0).is_empty());
    }
}
