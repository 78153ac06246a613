//! What the light tree can learn only once the frame is packed: how bright each graph is, and whom each light is for.

use std::io;
use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::links::LinkTable;
use super::list::LightSource;
use crate::kernel::layout::{self, Frame, LIGHT_LEAF, LightCluster, NONE};
use crate::pack::buffer::ContentHash;
use crate::pack::memo::Memo;
use crate::pack::{Buffer, Pack};
use crate::scene::{LightLink, Scene};

/// How often graphs are run in all, and the limits for one light.
const MEASUREMENTS: usize = 1 << 18;
const FEWEST_MEASUREMENTS: usize = 4;
const MOST_MEASUREMENTS: usize = 1024;
/// A few points may miss what a triangle emits, so each is given this much of its mesh's mean.
const SHARED: f32 = 0.1;
/// For a graph that was dark wherever it was asked. It may still shine at another angle or distance.
const UNSEEN: f32 = 0.01;

/// The lights that one lamp or one instance gave.
#[derive(Clone, PartialEq)]
struct Run {
    lights: Range<u32>,
    needs_measuring: bool,
    link: LightLink,
}

/// All that a graph may read is in the key.
#[derive(Default)]
pub struct Refitter(Memo<(Frame, Vec<ContentHash>, Vec<Run>), [Buffer; 2]>);

impl Refitter {
    /// The pack must have its geometry, objects and materials. The tree keeps its shape.
    pub fn refit(
        &mut self,
        pack: &mut Pack,
        scene: &Scene,
        sources: &[(u32, LightSource)],
        mut links: LinkTable,
    ) -> io::Result<()> {
        let Frame { features, lighting, shutter, .. } = pack.frame;
        let runs = runs(scene, sources, lighting.suns);
        if links.features() == 0 && !runs.iter().any(|run| run.needs_measuring) {
            return Ok(());
        }
        // Graphs get no camera here, so that moving it costs no new tree.
        let features = features & !layout::FEATURE_CAMERA_MOTION;
        let mut alone = Pack { frame: Frame { features, lighting, shutter, ..Frame::zeroed() }, ..pack.clone() };
        alone.buffers[layout::SLOT_CAMERAS as usize] = Buffer::empty();
        alone.buffers[layout::SLOT_LIGHT_LINKS as usize] = links.buffer()?;
        let key = (alone.frame, alone.buffers.iter().map(Buffer::hash).collect(), runs.clone());
        let [tree, links] = self.0.get(key, || {
            let mut clusters = alone.buffers[layout::SLOT_LIGHT_TREE as usize].items::<LightCluster>().to_vec();
            if lighting.tree_root != NONE {
                weigh(&mut clusters, &leaves(&alone, &runs), &mut links);
            }
            Ok([Buffer::new(&clusters)?, links.buffer()?])
        })?;
        pack.buffers[layout::SLOT_LIGHT_TREE as usize] = tree;
        pack.buffers[layout::SLOT_LIGHT_LINKS as usize] = links;
        Ok(())
    }
}

fn runs(scene: &Scene, sources: &[(u32, LightSource)], suns: u32) -> Vec<Run> {
    let starts = std::iter::once(0).chain(sources.iter().map(|&(end, _)| end));
    let run = |(start, &(end, source)): (u32, &(u32, LightSource))| {
        let (shader, link) = match source {
            LightSource::Punctual(light) => {
                let lamp = scene.lights[light].lamp();
                (lamp.and_then(|lamp| lamp.shader.as_ref()), lamp.map(|lamp| lamp.link))
            }
            LightSource::Instance(instance) => {
                let instance = &scene.instances[instance];
                let link = scene.objects.traits_of(instance.copy).map(|traits| traits.links.own);
                (scene.materials[instance.material as usize].shader.as_ref(), link)
            }
        };
        let needs_measuring = start >= suns && shader.is_some_and(|shader| shader.constant_emission().is_none());
        Run { lights: start..end, needs_measuring, link: link.unwrap_or_default() }
    };
    starts.zip(sources).map(run).collect()
}

/// For each light, what its power is multiplied by, and the sets that it shines on.
fn leaves(pack: &Pack, runs: &[Run]) -> Vec<(f32, u64)> {
    let measured: usize = runs.iter().filter(|run| run.needs_measuring).map(|run| run.lights.len()).sum();
    // An even number, for the two sides.
    let samples = (MEASUREMENTS / measured.max(1)).clamp(FEWEST_MEASUREMENTS, MOST_MEASUREMENTS) as u32 & !1;
    let scene = pack.on_host();
    let of_run = |run: &Run| {
        if !run.needs_measuring {
            return vec![(1.0, run.link.lit); run.lights.len()];
        }
        // SAFETY: each is a lamp or a triangle of this pack, and has a graph.
        let measure = |light| unsafe { scene.measure_light(light, samples) }.min(1e15);
        let means: Vec<f32> = run.lights.clone().into_par_iter().map(measure).collect();
        let mean = (means.iter().map(|&it| f64::from(it)).sum::<f64>() / means.len() as f64) as f32;
        let factor = |own: f32| if mean > 0.0 { own + SHARED * (mean - own) } else { UNSEEN };
        means.into_iter().map(|own| (factor(own), run.link.lit)).collect()
    };
    runs.par_iter().flat_map_iter(of_run).collect()
}

/// A fork comes after the cluster that leads to it, so going backwards meets the parts before their sum.
fn weigh(clusters: &mut [LightCluster], leaves: &[(f32, u64)], links: &mut LinkTable) {
    let mut lit = vec![0; clusters.len()];
    for index in (0..clusters.len()).rev() {
        let LightCluster { next, power, .. } = clusters[index];
        (clusters[index].power, lit[index]) = if next & LIGHT_LEAF != 0 {
            let (factor, lit) = leaves[(next & !LIGHT_LEAF) as usize];
            (power * factor, lit)
        } else {
            let fork = next as usize;
            (clusters[fork].power + clusters[fork + 1].power, lit[fork] | lit[fork + 1])
        };
        clusters[index].link = links.add(LightLink { lit: lit[index], ..LightLink::default() });
    }
}
