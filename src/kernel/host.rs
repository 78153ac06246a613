//! The kernels as compiled for the CPU.

use std::marker::PhantomData;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::launch::{pixel_words, span_of};
use super::layout::{self, DisplacedVertex, Drill, Frame, GuideStep, Span, Wave};
use super::{SLOT_COUNT, training};
use crate::film::Unit;

/// The entry points of kernels/cpu.cpp.
struct Build {
    render: unsafe extern "C" fn(&layout::Scene, &Span, pixels: u32, &Drill, sums: *mut u64),
    train: unsafe extern "C" fn(&layout::Scene, &GuideStep),
    checksum: unsafe extern "C" fn(words: *const u64, count: u32, place: u64, salt: u64) -> u64,
    checksum_guide: unsafe extern "C" fn(&layout::Scene, chunk: u32) -> u64,
    spoil_guide: unsafe extern "C" fn(&layout::Scene),
    lay_out: unsafe extern "C" fn(&mut Wave) -> u32,
    fold: unsafe extern "C" fn(instruction: *const u32, stack: *mut f32),
    measure_light: unsafe extern "C" fn(&layout::Scene, light: u32, samples: u32) -> f32,
    measure_world_row: unsafe extern "C" fn(&layout::Scene, row: u32, side: u32, cells: *mut f32),
    measure_world_sun: unsafe extern "C" fn(&layout::Scene) -> f32,
    measure_volume:
        unsafe extern "C" fn(&layout::Scene, volume: u32, points: *const Vec3, count: u32, found: *mut Vec2),
    displace: unsafe extern "C" fn(&layout::Scene, vertices: *const DisplacedVertex, count: u32, offsets: *mut Vec3),
    lost_in_glass: unsafe extern "C" fn(&layout::Scene, x: u32, y: u32) -> f32,
    distance: unsafe extern "C" fn(&layout::Scene, origin: &[f32; 3], direction: &[f32; 3]) -> f32,
    #[cfg_attr(not(test), expect(dead_code))]
    probe: unsafe extern "C" fn(&layout::Scene, origin: &[f32; 3], direction: &[f32; 3], any_hit: bool) -> f32,
}

macro_rules! build {
    ($prefix:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!($prefix, "render")]
            fn render(scene: &layout::Scene, span: &Span, pixels: u32, drill: &Drill, sums: *mut u64);
            #[link_name = concat!($prefix, "train")]
            fn train(scene: &layout::Scene, step: &GuideStep);
            #[link_name = concat!($prefix, "checksum")]
            fn checksum(words: *const u64, count: u32, place: u64, salt: u64) -> u64;
            #[link_name = concat!($prefix, "checksum_guide")]
            fn checksum_guide(scene: &layout::Scene, chunk: u32) -> u64;
            #[link_name = concat!($prefix, "spoil_guide")]
            fn spoil_guide(scene: &layout::Scene);
            #[link_name = concat!($prefix, "lay_out")]
            fn lay_out(wave: &mut Wave) -> u32;
            #[link_name = concat!($prefix, "fold")]
            fn fold(instruction: *const u32, stack: *mut f32);
            #[link_name = concat!($prefix, "measure_light")]
            fn measure_light(scene: &layout::Scene, light: u32, samples: u32) -> f32;
            #[link_name = concat!($prefix, "measure_world_row")]
            fn measure_world_row(scene: &layout::Scene, row: u32, side: u32, cells: *mut f32);
            #[link_name = concat!($prefix, "measure_world_sun")]
            fn measure_world_sun(scene: &layout::Scene) -> f32;
            #[link_name = concat!($prefix, "measure_volume")]
            fn measure_volume(scene: &layout::Scene, volume: u32, points: *const Vec3, count: u32, found: *mut Vec2);
            #[link_name = concat!($prefix, "displace")]
            fn displace(scene: &layout::Scene, vertices: *const DisplacedVertex, count: u32, offsets: *mut Vec3);
            #[link_name = concat!($prefix, "lost_in_glass")]
            fn lost_in_glass(scene: &layout::Scene, x: u32, y: u32) -> f32;
            #[link_name = concat!($prefix, "distance")]
            fn distance(scene: &layout::Scene, origin: &[f32; 3], direction: &[f32; 3]) -> f32;
            #[link_name = concat!($prefix, "probe")]
            fn probe(scene: &layout::Scene, origin: &[f32; 3], direction: &[f32; 3], any_hit: bool) -> f32;
        }
        &Build {
            render,
            train,
            checksum,
            checksum_guide,
            spoil_guide,
            lay_out,
            fold,
            measure_light,
            measure_world_row,
            measure_world_sun,
            measure_volume,
            displace,
            lost_in_glass,
            distance,
            probe,
        }
    }};
}

/// The builds that this processor runs, fastest first. All give the same bits.
fn builds() -> impl Iterator<Item = &'static Build> {
    #[cfg(target_arch = "x86_64")]
    let vectored: [(bool, &Build); 2] = {
        use std::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("fma") && has!("bmi2");
        let avx512 = avx2 && has!("avx512vl") && has!("avx512dq") && has!("avx512bw");
        [(avx512, build!("tilefarm_avx512_")), (avx2, build!("tilefarm_avx2_"))]
    };
    #[cfg(not(target_arch = "x86_64"))]
    let vectored: [(bool, &Build); 0] = [];
    let portable: &Build = build!("tilefarm_portable_");
    vectored.into_iter().filter_map(|(runs, build)| runs.then_some(build)).chain([portable])
}

fn best_build() -> &'static Build {
    builds().next().expect("the portable build runs anywhere")
}

/// Places the wave's columns as kernels/gpu/columns.h has them, and gives what each path takes of the workspace.
pub(super) fn lay_out(wave: &mut Wave) -> usize {
    // SAFETY: it follows none of the wave's addresses.
    unsafe { (best_build().lay_out)(wave) as usize }
}

/// The stack after one instruction of a shader, which is followed by its tables.
///
/// # Safety
/// It must be of a family that reads only its operands, and have all those that its opcode takes.
pub unsafe fn fold(instruction: &[u32]) -> [f32; layout::SHADER_STACK as usize] {
    let mut stack = [0.0; layout::SHADER_STACK as usize];
    // SAFETY: the caller vouches for the instruction, and a place on the stack is a byte.
    unsafe { (best_build().fold)(instruction.as_ptr(), stack.as_mut_ptr()) };
    stack
}

/// The checksum of the chunk of a launch's results that begins at the word `place`.
pub fn checksum(chunk: &[u64], place: usize, salt: u64) -> u64 {
    // SAFETY: it reads no more than the slice.
    unsafe { (best_build().checksum)(chunk.as_ptr(), chunk.len() as u32, place as u64, salt) }
}

/// A packed frame in this process's memory. Get one from `Pack::on_host`.
pub struct HostScene<'pack> {
    scene: layout::Scene,
    build: &'static Build,
    buffers: PhantomData<&'pack [u8]>,
}

/// What `HostScene::train` learnt of one frame.
pub struct Guide {
    frame: Frame,
    memory: Vec<u128>,
}

impl Guide {
    /// It runs on the current rayon pool. `None` if the frame is not guided.
    pub fn checksum(&self) -> Option<u64> {
        let (scene, build) = (self.scene(self.memory.as_ptr() as u64), best_build());
        let chunks = (0..self.frame.guiding.slots / layout::CHUNK_SLOTS).into_par_iter();
        // SAFETY: the guide has its full size, and nothing else of the scene is read.
        chunks.map(|chunk| unsafe { (build.checksum_guide)(&scene, chunk) }).reduce_with(u64::wrapping_add)
    }

    /// For a drill.
    pub fn spoil(&mut self) {
        let address = self.memory.as_mut_ptr() as u64;
        // SAFETY: as for `checksum`.
        unsafe { (best_build().spoil_guide)(&self.scene(address)) }
    }

    fn scene(&self, guide: u64) -> layout::Scene {
        layout::Scene { frame: self.frame, guide, ..bytemuck::Zeroable::zeroed() }
    }
}

impl<'pack> HostScene<'pack> {
    /// # Safety
    /// The kernels check no index, so `frame` and `buffers` must be one pack's, as the packer made them.
    pub unsafe fn new(frame: Frame, buffers: [&'pack [u8]; SLOT_COUNT]) -> Self {
        let buffers = buffers.map(|bytes| if bytes.is_empty() { 0 } else { bytes.as_ptr() as u64 });
        Self { scene: layout::Scene { frame, buffers, guide: 0, unused: 0 }, build: best_build(), buffers: PhantomData }
    }

    #[cfg(test)]
    pub fn in_each_build(self) -> impl Iterator<Item = Self> {
        builds().map(move |build| Self { build, ..self })
    }

    /// The throughput of one path from this pixel, if a limit on bounces ends it at glass, and otherwise 0.
    pub fn lost_in_glass(&self, x: u32, y: u32) -> f32 {
        let frame = Frame { features: self.scene.frame.features & !layout::FEATURE_GUIDING, ..self.scene.frame };
        // SAFETY: `new` vouches for the scene, and without that feature it reads no guide.
        unsafe { (self.build.lost_in_glass)(&layout::Scene { frame, ..self.scene }, x, y) }
    }

    /// The mean of what a light's graph gives.
    ///
    /// # Safety
    /// `light` must be the place of a lamp or a triangle that has a graph.
    pub unsafe fn measure_light(&self, light: u32, samples: u32) -> f32 {
        // SAFETY: `new` vouches for the scene, and the caller for the light.
        unsafe { (self.build.measure_light)(&self.scene, light, samples) }
    }

    /// The mean radiance of each cell in a row of the world's map, from `side` points each way.
    pub fn measure_world_row(&self, row: u32, side: u32) -> Vec<f32> {
        assert!(self.scene.frame.features & layout::FEATURE_WORLD_GRAPH != 0);
        let mut cells = vec![0.0; self.scene.frame.world.width as usize];
        // SAFETY: `new` vouches for the scene, which has a world, and there is room for a row.
        unsafe { (self.build.measure_world_row)(&self.scene, row, side, cells.as_mut_ptr()) };
        cells
    }

    /// The irradiance from the world's sun.
    pub fn measure_world_sun(&self) -> f32 {
        assert!(self.scene.frame.features & layout::FEATURE_WORLD_GRAPH != 0);
        // SAFETY: `new` vouches for the scene, which has a world.
        unsafe { (self.build.measure_world_sun)(&self.scene) }
    }

    /// At each point in its object's space, the most extinction and the most emission of any channel.
    ///
    /// # Safety
    /// `volume` must be a place in `SLOT_VOLUMES` that has a shader.
    pub unsafe fn measure_volume(&self, volume: u32, points: &[Vec3]) -> Vec<Vec2> {
        let mut found = vec![Vec2::ZERO; points.len()];
        // SAFETY: `new` vouches for the scene, the caller for the volume, and there is room for each point.
        unsafe {
            (self.build.measure_volume)(&self.scene, volume, points.as_ptr(), points.len() as u32, found.as_mut_ptr())
        };
        found
    }

    /// How far each is moved, in the world.
    ///
    /// # Safety
    /// Each must name a shader, an object and a triangle of that object.
    pub unsafe fn displace(&self, vertices: &[DisplacedVertex]) -> Vec<Vec3> {
        let mut offsets = vec![Vec3::ZERO; vertices.len()];
        // SAFETY: as for `measure_volume`.
        unsafe { (self.build.displace)(&self.scene, vertices.as_ptr(), vertices.len() as u32, offsets.as_mut_ptr()) };
        offsets
    }

    /// The distance to the point that a ray hits.
    pub fn distance(&self, origin: [f32; 3], direction: [f32; 3]) -> Option<f32> {
        // SAFETY: `new` vouches for the scene, and one ray needs no guide.
        Some(unsafe { (self.build.distance)(&self.scene, &origin, &direction) }).filter(|&found| found >= 0.0)
    }

    /// The `t` of a ray's closest hit, or with `any_hit` 0 if it has one.
    #[cfg(test)]
    pub fn probe(&self, origin: [f32; 3], direction: [f32; 3], any_hit: bool) -> Option<f32> {
        // SAFETY: as for `distance`.
        Some(unsafe { (self.build.probe)(&self.scene, &origin, &direction, any_hit) }).filter(|&found| found >= 0.0)
    }

    /// Runs on the current rayon pool, and calls `pulse` as it advances.
    pub fn train(&self, pulse: &(dyn Fn() + Sync)) -> Guide {
        let frame = self.scene.frame;
        let mut memory = vec![0; training::guide_bytes(frame.guiding).div_ceil(size_of::<u128>())];
        let scene = layout::Scene { guide: memory.as_mut_ptr() as u64, ..self.scene };
        for step in training::steps(frame.guiding) {
            let piece = if [layout::GUIDE_TRACE, layout::GUIDE_TABULATE].contains(&step.kind) { 256 } else { 1 << 14 };
            (step.first_item..step.end_item).into_par_iter().step_by(piece as usize).for_each(|first_item| {
                let end_item = (first_item + piece).min(step.end_item);
                // SAFETY: the guide has its full size, and a step's items write apart or atomically.
                unsafe { (self.build.train)(&scene, &GuideStep { first_item, end_item, ..step }) };
                pulse();
            });
        }
        Guide { frame, memory }
    }

    /// Overwrites `sums` with the results of as many of the unit's pixels as it has room for, from `first_pixel` on.
    /// It runs on the calling thread.
    pub fn render(&self, guide: &Guide, unit: Unit, first_pixel: usize, drill: Drill, sums: &mut [u64]) {
        let pixels = sums.len() / pixel_words(&self.scene.frame);
        assert!(first_pixel + pixels <= unit.rect.pixels() && guide.frame.guiding == self.scene.frame.guiding);
        let span = span_of(unit, first_pixel as u32);
        let scene = layout::Scene { guide: guide.memory.as_ptr() as u64, ..self.scene };
        // SAFETY: `new` vouches for the scene, the guide has its shape, and `sums` has room for `pixels`.
        unsafe { (self.build.render)(&scene, &span, pixels as u32, &drill, sums.as_mut_ptr()) }
    }
}
