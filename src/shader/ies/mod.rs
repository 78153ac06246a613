//! A measured lamp: its intensities over the sphere, unfolded from a file's symmetries and turned as Cycles turns them.

mod lm63;
#[cfg(test)]
mod tests;

use lm63::{Goniometer, Measurement};

use super::{Error, Float, Graph, Result, Vector};
use crate::kernel::layout::OP_IES;

/// Four pi steradians, at the 177.83 lumens a watt of daylight.
const WATTS_PER_CANDELA: f32 = 0.070_665_08;

/// Angles are in degrees, and there are two or more of each kind. Polar angles are from straight down.
#[derive(Debug, PartialEq)]
pub struct Photometry {
    polar_angles: Vec<f32>,
    /// Each azimuth, with the candelas at each polar angle.
    planes: Vec<(f32, Vec<f32>)>,
}

impl Photometry {
    /// From the text of an LM-63 file.
    pub fn read(text: &str) -> Result<Photometry> {
        let Measurement { goniometer, vertical, horizontal, candelas } = lm63::read(text)?;
        let planes: Vec<_> = horizontal.into_iter().zip(candelas).collect();
        let photometry = match goniometer {
            Goniometer::C => Photometry { polar_angles: vertical, planes: whole_turn(planes) },
            Goniometer::A => Photometry {
                polar_angles: vertical.iter().map(|angle| angle + 90.0).collect(),
                planes: both_sides(planes).into_iter().rev().map(|(angle, plane)| (180.0 - angle, plane)).collect(),
            },
            // Its pole is level. Cycles stands it upright, and leaves it to the artist to turn the lamp.
            Goniometer::B => {
                let planes = both_sides(planes);
                let across = |index: usize| planes.iter().map(|(_, plane)| plane[index]).collect::<Vec<_>>();
                let crossed = vertical.iter().enumerate().map(|(index, &angle)| (angle, across(index))).collect();
                Photometry {
                    polar_angles: planes.iter().map(|(angle, _)| angle + 90.0).collect(),
                    planes: both_sides(crossed).into_iter().map(|(angle, plane)| (angle + 90.0, plane)).collect(),
                }
            }
        };
        if photometry.polar_angles.len() < 2 || photometry.planes.len() < 2 {
            return Err(Error("its angles cover no solid angle".into()));
        }
        Ok(photometry)
    }

    /// What [`Graph::intensity`] gives for one candela.
    pub const UNIT: f32 = WATTS_PER_CANDELA;

    /// In candelas, over the directions that were measured.
    pub fn mean(&self) -> f32 {
        let (mut sum, mut solid_angle) = (0.0, 0.0);
        for pair in self.planes.windows(2) {
            for (row, angles) in self.polar_angles.windows(2).enumerate() {
                let band = libm::cosf(angles[0].to_radians()) - libm::cosf(angles[1].to_radians());
                let cell = (pair[1].0 - pair[0].0) * band;
                sum += cell * pair.iter().flat_map(|(_, plane)| &plane[row..row + 2]).sum::<f32>() / 4.0;
                solid_angle += cell;
            }
        }
        sum / solid_angle
    }
}

fn is_near(angle: f32, other: f32) -> bool {
    (angle - other).abs() < 1e-4
}

/// A list that starts at 0 is the same to either side of that.
fn both_sides<T: Clone>(planes: Vec<(f32, T)>) -> Vec<(f32, T)> {
    let mirrored = if is_near(planes[0].0, 0.0) { &planes[1..] } else { &[] };
    mirrored.iter().rev().map(|(angle, plane)| (-angle, plane.clone())).chain(planes.iter().cloned()).collect()
}

/// One plane stands for all, and a quarter or a half of a turn is mirrored.
fn whole_turn<T: Clone>(mut planes: Vec<(f32, T)>) -> Vec<(f32, T)> {
    if planes.len() == 1 || is_near(planes[0].0, 90.0) {
        let start = planes[0].0;
        planes.iter_mut().for_each(|(angle, _)| *angle -= start);
    }
    for mirror in [90.0, 180.0] {
        if let [earlier @ .., (last, _)] = &planes[..]
            && is_near(*last, mirror)
        {
            let images: Vec<_> = earlier.iter().rev().map(|(angle, it)| (2.0 * mirror - angle, it.clone())).collect();
            planes.extend(images);
        }
    }
    // Many files leave out 360, which would repeat 0.
    let gap = 360.0 - planes[planes.len() - 1].0;
    let is_gap = |pair: &[(f32, T)]| is_near(pair[1].0 - pair[0].0, gap);
    let lacks_end = planes.len() == 1 || is_gap(&planes[..2]) || is_gap(&planes[planes.len() - 2..]);
    if is_near(planes[0].0, 0.0) && !is_near(gap, 0.0) && lacks_end {
        planes.push((360.0, planes[0].1.clone()));
    }
    planes
}

impl Graph {
    /// The watts of a lamp that is as bright all round as this one is towards `direction`, in its own space.
    pub fn intensity(&self, Photometry { polar_angles, planes }: &Photometry, direction: Vector) -> Float {
        let angles = planes.iter().map(|(azimuth, _)| azimuth).chain(polar_angles).map(|angle| angle.to_radians());
        let watts = planes.iter().flat_map(|(_, plane)| plane).map(|candelas| candelas * WATTS_PER_CANDELA);
        let call = self.call(OP_IES).table(&angles.chain(watts).collect::<Vec<_>>());
        call.word(planes.len() as u32).word(polar_angles.len() as u32).vector(direction).results::<1>()[0]
    }
}
