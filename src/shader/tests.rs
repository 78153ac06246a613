use glam::{Vec2, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::kernel::host;
use crate::kernel::layout::*;

/// An opcode that no kernel has. The tests' interpreter gives it the value of their choice.
const OP_GIVEN: u32 = 2;

fn given(g: &Graph) -> Float {
    g.call(OP_GIVEN).shifting::<1>()[0]
}

/// Steps through a program as the kernels do. It gives the emission, and the opcodes that ran.
fn run(shader: &Shader, program: u32, input: f32) -> (Vec3, Vec<u32>) {
    let words = shader.link(|_| 0);
    let (mut at, mut stack, mut emission, mut ran) =
        (words[program as usize] as usize, [f32::NAN; 256], Vec3::ZERO, vec![]);
    while words[at] != OP_END {
        let (opcode, length) = (words[at] & 255, words[at] as usize >> 8);
        let mut own = words[at..].to_vec();
        for word in own[3..length].iter_mut().filter(|word| **word >= OPERAND_ON_STACK) {
            *word = stack[(*word - OPERAND_ON_STACK) as usize].to_bits();
        }
        let operand = |index: usize| f32::from_bits(own[3 + index]);
        let places: [u8; 8] = bytemuck::cast([own[1], own[2]]);
        at += length;
        ran.push(opcode);
        match opcode {
            OP_SKIP => at += if operand(0) > 0.0 { 0 } else { own[4] as usize },
            OP_GIVEN => stack[places[0] as usize] = input + operand(0),
            OP_EMISSION => emission += Vec3::new(operand(1), operand(2), operand(3)) * operand(0),
            OP_TRANSPARENT => {}
            _ => {
                // SAFETY: these graphs have only converters beside the opcodes above.
                let results = unsafe { host::fold(&own) };
                places.iter().for_each(|&place| stack[place as usize] = results[place as usize]);
            }
        }
    }
    (emission, ran)
}

/// Each step is an operation on earlier values. The last three values are the colour, in branches that others weigh.
fn random_graph(g: &Graph, input: Float, steps: &[(u32, [usize; 3])]) -> Closure {
    let mut values = vec![input, 0.75.into(), (-2.0).into()];
    for &(kind, picks) in steps {
        let [a, b, c] = picks.map(|pick| values[pick % values.len()]);
        let results = match kind {
            ..=MATH_GAMMA => vec![g.math(kind, [a, b, c])],
            39 => g.normalize(Vector([a, b, c])).0.to_vec(),
            _ => g.look_up(&[[0.0, 1.0], [3.0, 0.5], [1.0, 2.0]], TABLE_EXTRAPOLATED, a).to_vec(),
        };
        values.extend(results.into_iter().map(|value| g.clamp(g.add(value, 0.3), -4.0, 4.0)));
    }
    let back = |count: usize| values[values.len() - count];
    let glow = |count| g.emission(Vector([back(count), back(count + 1), back(1)]));
    g.mix_closures(g.mix_closures(glow(1), glow(3), back(5)), glow(6), back(8))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_program_gives_what_folding_its_graph_gives(
        input in -2f32..2.0,
        steps in prop::collection::vec((0u32..42, any::<[usize; 3]>()), 8..60),
    ) {
        let (live, fixed) = (Graph::default(), Graph::default());
        let shader = Shader::compile(&live, &random_graph(&live, given(&live), &steps)).unwrap();
        let folded = Shader::compile(&fixed, &random_graph(&fixed, input.into(), &steps)).unwrap();
        let (found, _) = run(&shader, PROGRAM_SURFACE, input);
        prop_assert!(found.abs_diff_eq(folded.constant_emission().unwrap(), 1e-5), "{found} {folded:?}");
    }
}

#[test]
fn a_branch_of_no_weight_is_not_worked_out() {
    let g = Graph::default();
    let costly = g.emission(g.math(MATH_SINE, [given(&g)]).into());
    let shader = Shader::compile(&g, &g.mix_closures(g.emission(2.0.into()), costly, given(&g))).unwrap();
    let (emission, ran) = run(&shader, PROGRAM_SURFACE, 0.0);
    assert!(emission == Vec3::splat(2.0) && !ran.contains(&OP_MATH));
    assert!(run(&shader, PROGRAM_SURFACE, 0.5).1.contains(&OP_MATH));
}

#[test]
fn a_shadow_ray_runs_only_what_transparency_needs() {
    let g = Graph::default();
    let glow = g.emission(g.math(MATH_SINE, [given(&g)]).into());
    let shader = Shader::compile(&g, &g.add_closures(glow, g.transparent(0.5.into()))).unwrap();
    assert_eq!(run(&shader, PROGRAM_TRANSPARENCY, 1.0).1, [OP_TRANSPARENT]);
    assert_eq!(run(&shader, PROGRAM_EMISSION, 1.0).1, [OP_GIVEN, OP_MATH, OP_EMISSION]);
}

#[test]
fn a_shifted_value_is_the_value_at_the_shifted_point() {
    let g = Graph::default();
    let square = g.multiply(given(&g), given(&g));
    let both = Vector([square, g.shifted(square, Vec2::new(0.5, 0.0)), Float::ZERO]);
    let shader = Shader::compile(&g, &g.emission(both)).unwrap();
    assert_eq!(run(&shader, PROGRAM_SURFACE, 1.0).0, Vec3::new(1.0, 2.25, 0.0));
}

#[test]
fn a_graph_that_outgrows_the_stack_is_refused() {
    let sums_both_ways = |count: u16| {
        let g = Graph::default();
        let terms: Vec<_> = (2..count).map(|factor| g.multiply(given(&g), f32::from(factor))).collect();
        let forward = terms.iter().fold(Float::ZERO, |sum, &term| g.add(sum, term));
        let backward = terms.iter().rev().fold(forward, |product, &term| g.multiply(product, term));
        Shader::compile(&g, &g.emission(backward.into()))
    };
    assert!(sums_both_ways(240).is_ok());
    assert!(sums_both_ways(300).unwrap_err().0.contains("over 255 values at once"));
}

#[test]
fn a_long_chain_fits_the_stack_though_all_that_joins_it_is_older() {
    let g = Graph::default();
    let terms: Vec<_> = (2..600u16).map(|factor| g.multiply(given(&g), f32::from(factor))).collect();
    let sum = terms.iter().fold(Float::ZERO, |sum, &term| g.add(term, sum));
    let shader = Shader::compile(&g, &g.emission(sum.into())).unwrap();
    assert_eq!(run(&shader, PROGRAM_EMISSION, 1.0).0, Vec3::splat(179_699.0));
}

#[test]
fn a_hot_body_has_the_chromaticity_of_the_standard_lamp() {
    // The CIE's illuminant A is Planck's law at 2856 K. This is its x, y of 0.44757, 0.40745 in Rec. 709.
    let color = Graph::default().blackbody(2856.0.into()).constant().unwrap();
    assert!(color.abs_diff_eq(Vec3::new(1.845, 0.826, 0.233), 2e-3), "{color}");
}

fn socket(identifier: &str, kind: &str, link: Option<usize>) -> Value {
    json!({"identifier": identifier, "type": kind, "value": 1.0, "link": link.map(|node| [node, 0])})
}

fn sum(a: Option<usize>, b: Option<usize>) -> Value {
    json!({"name": "Sum", "type": "ShaderNodeMath", "properties": {"operation": "ADD", "use_clamp": false},
        "inputs": [socket("Value", "VALUE", a), socket("Value_001", "VALUE", b)],
        "outputs": [socket("Value", "VALUE", None)]})
}

fn group(index: usize, input: Option<usize>) -> Value {
    json!({"name": "Group", "type": "ShaderNodeGroup", "group": index,
        "inputs": [socket("In", "VALUE", input)], "outputs": [socket("Out", "VALUE", None)]})
}

/// The last node glows with its own value.
fn lowered(mut nodes: Vec<Value>, groups: Vec<Value>) -> Result<Lowered> {
    let inputs = [socket("Surface", "SHADER", Some(nodes.len() - 1))];
    nodes.push(json!({"name": "Output", "type": "ShaderNodeOutputMaterial", "inputs": inputs}));
    let trees = serde_json::from_value(json!({"output": nodes.len() - 1, "nodes": nodes, "groups": groups})).unwrap();
    let (owner, surroundings) = (blender::Owner::Material, &Surroundings::default());
    blender::lower(&trees, blender::Context { owner, version: [5, 0], images: &[], surroundings })
}

/// Each group but the first uses the one before it twice, and the first doubles its input.
fn doubling_groups(depth: usize) -> Vec<Value> {
    let tree = |middle: [Value; 2]| {
        let input = json!({"name": "In", "type": "NodeGroupInput", "outputs": [socket("In", "VALUE", None)]});
        let output = json!({"name": "Out", "type": "NodeGroupOutput", "inputs": [socket("Out", "VALUE", Some(2))]});
        json!({"output": 3, "nodes": [input, middle[0], middle[1], output]})
    };
    let deeper = (0..depth).map(|inner| tree([group(inner, Some(0)), group(inner, Some(1))]));
    [tree([sum(None, None), sum(Some(0), Some(0))])].into_iter().chain(deeper).collect()
}

#[test]
fn each_use_of_a_group_has_its_own_values() {
    let shader = lowered(vec![group(3, None)], doubling_groups(3)).unwrap().shader;
    assert_eq!(shader.constant_emission(), Some(Vec3::splat(256.0)));
}

#[test]
fn a_chain_of_nodes_may_be_longer_than_the_stack_is_deep() {
    let chain = (0..20_000usize).map(|index| sum(index.checked_sub(1), None)).collect();
    assert_eq!(lowered(chain, vec![]).unwrap().shader.constant_emission(), Some(Vec3::splat(20_001.0)));
}

#[test]
fn loops_and_broken_links_are_refused() {
    let refusal = |nodes, groups| lowered(nodes, groups).err().unwrap().0;
    assert!(refusal(vec![sum(Some(1), None), sum(Some(0), None)], vec![]).contains("or a loop"));
    assert!(refusal(vec![sum(Some(7), None)], vec![]).contains("a link leads nowhere"));
    assert!(refusal(vec![group(1, None)], vec![]).contains("a link leads nowhere"));
}

#[test]
fn a_node_that_is_left_out_is_named_only_if_it_is_used() {
    let script =
        || json!({"name": "My \"OSL\"", "type": "ShaderNodeScript", "outputs": [socket("Out", "VALUE", None)]});
    let said = |link| lowered(vec![script(), sum(link, None)], vec![]).unwrap().unsupported;
    assert_eq!(said(Some(0)), [r#"node "My \"OSL\"": OSL scripts are left out"#]);
    assert!(said(None).is_empty());
}
