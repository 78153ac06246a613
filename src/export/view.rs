//! A scene's view transform, as the table that exporters/blender/view.py has Blender fill.

use std::fmt;
use std::hint::select_unpredictable;
use std::io::Cursor;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{Mat3, Vec3};
use serde::Deserialize;

use super::error::{Result, damaged};
use super::header::Settings;

const MOST_KNOTS: u32 = 129;

#[derive(Deserialize)]
struct Record<'a> {
    key: &'a str,
    display: &'a str,
    /// By rows.
    matrix: [[f32; 3]; 3],
    first_stop: i8,
    steps_per_stop: u8,
    shaper: Vec<f32>,
    /// A PNG of 16-bit RGB, in base64. Red runs along a row, and green down each square of rows.
    cube: &'a str,
}

/// From radiance to a display's signal: a matrix, then one curve for each channel, and then a cube.
#[derive(PartialEq)]
pub struct View {
    /// It changes with the settings that the table was made from, and not with the Blender that made it.
    pub key: String,
    pub is_for_srgb: bool,
    matrix: Mat3,
    /// The radiance of the shaper's second entry. The first is of black, and the rest are even within each stop.
    darkest: f32,
    steps_per_stop: f32,
    /// Places along the cube's side.
    shaper: Vec<f32>,
    knots: usize,
    cube: Vec<[u16; 3]>,
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "View({})", self.key)
    }
}

impl View {
    /// `None` in a frame that has the header's view.
    pub fn of(settings: &Settings) -> Result<Option<Arc<View>>> {
        let read =
            |json: &serde_json::Value| Record::deserialize(json).map_err(|fault| fault.to_string()).and_then(View::new);
        let view = settings.view.as_ref().map(read).transpose().map_err(|fault| damaged("the view's table", fault))?;
        Ok(view.map(Arc::new))
    }

    fn new(record: Record) -> std::result::Result<View, String> {
        let file = BASE64_STANDARD.decode(record.cube).map_err(|fault| fault.to_string())?;
        let mut reader = png::Decoder::new(Cursor::new(file)).read_info().map_err(|fault| fault.to_string())?;
        let (knots, rows) = reader.info().size();
        let is_rgb16 = reader.output_color_type() == (png::ColorType::Rgb, png::BitDepth::Sixteen);
        if !is_rgb16 || !(2..=MOST_KNOTS).contains(&knots) || rows != knots * knots {
            return Err("it is not a cube of 16-bit colours".into());
        }
        let mut cube = vec![[0u16; 3]; (knots * rows) as usize];
        reader.next_frame(bytemuck::cast_slice_mut(&mut cube)).map_err(|fault| fault.to_string())?;
        cube.as_flattened_mut().iter_mut().for_each(|code| *code = u16::from_be(*code));
        let is_in_cube = |place: &f32| (0.0..=(knots - 1) as f32).contains(place);
        if record.shaper.len() < 2 || !record.shaper.iter().all(is_in_cube) {
            return Err("its shaper does not fit its cube".into());
        }
        Ok(View {
            key: record.key.into(),
            is_for_srgb: record.display == "sRGB",
            matrix: Mat3::from_cols_array_2d(&record.matrix).transpose(),
            darkest: libm::ldexpf(1.0, record.first_stop.into()),
            steps_per_stop: record.steps_per_stop.into(),
            shaper: record.shaper,
            knots: knots as usize,
            cube,
        })
    }

    /// The display's signal, from 0 to 1. The cube is interpolated by tetrahedra, so greys stay grey.
    #[inline(always)]
    pub fn show(&self, radiance: Vec3) -> Vec3 {
        let places = (self.matrix * radiance.min(Vec3::splat(1e30))).to_array().map(|channel| self.place_of(channel));
        let strides = [1, self.knots, self.knots * self.knots];
        let corner = places.map(|place| (place as u32).min(self.knots as u32 - 2));
        let mut steps = [0, 1, 2].map(|axis| (places[axis] - corner[axis] as f32, strides[axis]));
        // The longest step first, with no branch, which noise would mispredict.
        for at in [0, 1, 0] {
            let (a, b) = (steps[at], steps[at + 1]);
            (steps[at], steps[at + 1]) = (select_unpredictable(b.0 > a.0, b, a), select_unpredictable(b.0 > a.0, a, b));
        }
        let at = |index: usize| Vec3::from(self.cube[index].map(f32::from));
        let mut index = (0..3).map(|axis| corner[axis] as usize * strides[axis]).sum();
        let mut sum = at(index);
        for (share, stride) in steps {
            sum += (at(index + stride) - at(index)) * share;
            index += stride;
        }
        sum / f32::from(u16::MAX)
    }

    #[inline(always)]
    fn place_of(&self, radiance: f32) -> f32 {
        let ratio = radiance.max(0.0) / self.darkest;
        // A float's bits count its stops, and are even within each.
        let stops = ratio.to_bits().saturating_sub(1f32.to_bits()) as f32 / (1 << 23) as f32;
        let entry = (ratio.min(1.0) + stops * self.steps_per_stop).min((self.shaper.len() - 1) as f32);
        let before = (entry as u32).min(self.shaper.len() as u32 - 2);
        let (below, above) = (self.shaper[before as usize], self.shaper[before as usize + 1]);
        below + (above - below) * (entry - before as f32)
    }
}
