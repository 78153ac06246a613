//! The environment map, and the tables that sample it.

use std::f64::consts::PI;
use std::io;
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::kernel::layout::{CdfEntry, Sky, SkyTexel};
use crate::pack::memo::Memo;
use crate::pack::{Buffer, rays};
use crate::scene::{ContentId, Environment, EnvironmentMap, Recent, Shared, UpAxis};

pub struct PackedSky {
    pub sky: Sky,
    pub texels: Buffer,
    pub tables: Buffer,
}

/// A map's texels and tables, which serve at any strength and rotation.
pub type SkyMemo = Memo<ContentId, [Buffer; 2]>;

/// Each holds two file descriptors.
static RECURRING: Recent<ContentId, [Buffer; 2]> = Recent::new(64, 2 << 30);

/// One colour all round is left to scattered rays, which sample it best, unless it `must_be_sampled` as a light.
/// With `may_recur`, a map is kept though the next frame has another.
pub fn pack(
    environment: &Environment,
    must_be_sampled: bool,
    may_recur: bool,
    memo: &mut SkyMemo,
) -> io::Result<PackedSky> {
    static WHITE: LazyLock<Shared<EnvironmentMap>> =
        LazyLock::new(|| Shared::new(EnvironmentMap { width: 1, height: 32, texels: vec![glam::Vec3::ONE; 32] }));
    let turn = (environment.rotation / std::f32::consts::TAU).rem_euclid(1.0);
    let hidden_from = rays::kinds(environment.hidden_from);
    let has_z_up = (environment.up == UpAxis::Z).into();
    let sky = Sky { scale: environment.color.to_array(), turn, width: 0, height: 0, hidden_from, has_z_up };
    let must_be_sampled = must_be_sampled && environment.sampling.is_allowed && environment.shader.is_none();
    let map = environment.map.as_ref().or(must_be_sampled.then(|| &*WHITE));
    let Some(map) = map.filter(|_| environment.color.max_element() > 0.0) else {
        return Ok(PackedSky { sky, texels: Buffer::empty(), tables: Buffer::empty() });
    };
    let [texels, tables] = memo.get(map.id(), || {
        let sized = || pack_map(map).map(|it| (it.clone(), it.iter().map(|buffer| buffer.bytes().len()).sum()));
        if may_recur { RECURRING.get(map.id(), sized) } else { pack_map(map) }
    })?;
    Ok(PackedSky { sky: Sky { width: map.width, height: map.height, ..sky }, texels, tables })
}

fn pack_map(map: &EnvironmentMap) -> io::Result<[Buffer; 2]> {
    let (width, height) = (map.width as usize, map.height as usize);
    let at = |x: usize, y: usize| map.texels[y * width + x].as_dvec3().element_sum();
    let tables = tables(height, |y| row_weights([width, height], y, at));

    // Densities come from the rounded tables, so they are what the kernel really samples with.
    let density =
        |table: &[CdfEntry], bin: usize| (table[bin + 1].before - table[bin].before) * (table.len() - 1) as f32;
    let rows = (0..height).map(|y| {
        let texel = |x: usize| SkyTexel {
            radiance: map.texels[y * width + x].to_array(),
            density: density(&tables[height], y) * density(&tables[y], x),
        };
        (0..width).map(texel).collect::<Vec<_>>()
    });
    Ok([Buffer::joined(rows)?, Buffer::joined(&tables)?])
}

/// As `SLOT_SKY_CDF` holds them.
pub(super) fn tables(rows: usize, weights_of: impl Fn(usize) -> Vec<f64> + Sync) -> Vec<Vec<CdfEntry>> {
    let (mut tables, totals): (Vec<_>, Vec<_>) = (0..rows).into_par_iter().map(|y| table(&weights_of(y))).unzip();
    tables.push(table(&totals).0);
    tables
}

/// The light from each texel's square. Filtering spreads an eighth of a texel's radiance over each neighbour.
pub(super) fn row_weights([width, height]: [usize; 2], y: usize, at: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let blurred: Vec<f64> =
        (0..width).map(|x| at(x, y.saturating_sub(1)) + 6.0 * at(x, y) + at(x, (y + 1).min(height - 1))).collect();
    let sine = libm::sin(PI * (y as f64 + 0.5) / height as f64);
    (0..width)
        .map(|x| (blurred[(x + width - 1) % width] + 6.0 * blurred[x] + blurred[(x + 1) % width]) * sine)
        .collect()
}

/// A table for these weights, and their sum. If that is 0 the table is uniform.
fn table(weights: &[f64]) -> (Vec<CdfEntry>, f64) {
    let bins = weights.len();
    let mut sums = vec![0.0];
    weights.iter().for_each(|weight| sums.push(sums[sums.len() - 1] + weight));
    let total = sums[bins];
    let before: Vec<f32> =
        (0..=bins).map(|bin| if total > 0.0 { sums[bin] / total } else { bin as f64 / bins as f64 } as f32).collect();
    let mut bin = 0;
    let entry = |k: usize| {
        while bin + 1 < bins && before[bin + 1] <= k as f32 / bins as f32 && before[bin + 1] < 1.0 {
            bin += 1;
        }
        CdfEntry { before: before[k], shortcut: bin as u32 }
    };
    ((0..=bins).map(entry).collect(), total)
}
