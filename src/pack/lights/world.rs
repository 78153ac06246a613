//! The map that steers samples towards the bright parts of an environment that is a node graph.

use std::f64::consts::PI;
use std::io;
use std::sync::Arc;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::lamps;
use super::sky::{row_weights, tables};
use crate::kernel::layout::{self, Frame, World};
use crate::pack::memo::Memo;
use crate::pack::{Buffer, Pack};
use crate::scene::{ContentId, Scene};
use crate::shader::Shader;

/// How many points round the equator the graph is asked for. An image asks for one to each of its texels.
const FEWEST_POINTS: u32 = 512;
const MOST_POINTS: u32 = 8192;
/// A finer map would miss the cache more, and steer no better.
const MOST_CELLS: u32 = 2048;
/// Every cell is taken to have this much of the mean, for what lies between the points.
const FLOOR: f64 = 0.01;
/// Scattered rays find even light well by themselves, so light samples are worth only this much of it.
const EVEN_WORTH: f64 = 0.25;

/// The graph, its images, how many points it is asked for, and whether it has portals.
pub type WorldMemo = Memo<(Arc<Shader>, Vec<ContentId>, u32, bool), (World, Buffer)>;

/// Gives the pack its scene's world, if that is a graph, whose place in `SLOT_PROGRAMS` is then `shader`.
pub fn add(pack: &mut Pack, scene: &Scene, shader: u32, memo: &mut WorldMemo) -> io::Result<()> {
    let Some(graph) = &scene.environment.shader else { return Ok(()) };
    let sampling = scene.environment.sampling;
    pack.frame.features |= layout::FEATURE_WORLD_GRAPH;
    pack.frame.world.shader = shader;
    if !sampling.is_allowed {
        return Ok(());
    }
    let images = || graph.images().map(|it| &scene.images[it.image as usize]);
    let widths = images().flat_map(|image| image.tiles()).map(|tile| tile.width);
    let points = widths.fold(sampling.resolution, u32::max).clamp(FEWEST_POINTS, MOST_POINTS);
    let portals: Vec<_> = scene.environment.portals.iter().filter_map(lamps::pack).collect();
    let has_portals = !portals.is_empty();
    let key = (Arc::clone(graph), images().map(|image| image.id()).collect(), points, has_portals);
    let (world, tables) = memo.get(key, || bake(pack, graph, points, has_portals))?;

    pack.frame.world = World { shader, max_depth: sampling.max_bounces, portals: portals.len() as u32, ..world };
    pack.buffers[layout::SLOT_PORTALS as usize] = Buffer::new(&portals)?;
    pack.buffers[layout::SLOT_SKY_CDF as usize] = tables;
    let lighting = &mut pack.frame.lighting;
    if world.width > 0 && (lighting.suns > 0 || lighting.tree_root != layout::NONE) {
        lighting.choices += 1.0;
        lighting.chance = 1.0 / lighting.choices;
    }
    Ok(())
}

/// A world that is the same all round is left to scattered rays unless it has portals, as in Cycles.
fn bake(pack: &Pack, graph: &Shader, points: u32, has_portals: bool) -> io::Result<(World, Buffer)> {
    let side = points.div_ceil(MOST_CELLS);
    let (width, height) = (points / side, points / side / 2);
    let mut world = World { shader: pack.frame.world.shader, width, height, ..World::zeroed() };
    if let Some(sun) = graph.suns().first() {
        world.sun_direction = sun.direction.into();
        // A little wide, so that rounding leaves none of the disc outside.
        world.sun_versine = (2.04 * libm::sinf(sun.angular_radius / 2.0).powi(2)).max(1e-10);
    }
    // It gets no camera, so that the map is the same whichever frame made it.
    let features = pack.frame.features & !layout::FEATURE_CAMERA_MOTION;
    let alone = Pack { frame: Frame { features, world, ..Frame::zeroed() }, buffers: pack.buffers.clone() };
    let scene = alone.on_host();
    let rows: Vec<Vec<f32>> = (0..height).into_par_iter().map(|row| scene.measure_world_row(row, side)).collect();
    let is_even = rows.iter().flatten().all(|&cell| cell == rows[0][0]) && world.sun_versine == 0.0;
    if is_even && (!has_portals || rows[0][0] == 0.0) {
        return Ok((World::zeroed(), Buffer::empty()));
    }

    let integral = |part: &dyn Fn(f64) -> f64| {
        let of_row = |(row, cells): (u32, &Vec<f32>)| {
            let sine = libm::sin(PI * (f64::from(row) + 0.5) / f64::from(height));
            sine * cells.iter().map(|&cell| part(cell.into())).sum::<f64>()
        };
        (0..).zip(&rows).map(of_row).sum::<f64>() * 2.0 * PI * PI / f64::from(width * height)
    };
    let mean = integral(&|cell| cell) / (4.0 * PI);
    let of_map = integral(&|cell| (cell - mean).max(0.0)) + EVEN_WORTH * PI * mean;
    let of_sun = if world.sun_versine > 0.0 { scene.measure_world_sun().into() } else { 0.0 };
    world.irradiance = (of_map + of_sun) as f32;
    if of_sun > 0.0 {
        // In the shade, all the light is the sky's.
        world.sun_chance = (of_sun / (of_map + of_sun)).min(0.8) as f32;
    }
    let size = [width as usize, height as usize];
    let tables = tables(size[1], |y| row_weights(size, y, |x, y| f64::from(rows[y][x]) + FLOOR * mean));
    Ok((world, Buffer::joined(&tables)?))
}
