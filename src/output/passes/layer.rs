//! The layers of an EXR and its extra attributes, ready to encode.
//!
//! A film with every pass is over a gigabyte. So layers are worked out a row at a time, all from one reading of its sums.

use crate::film::{Film, Pixel};

/// Every layer reads this many pixels before any reads the next, so that their sums stay in the nearest cache.
const SPAN: usize = 32;

type Fill = dyn Fn(&[Pixel], &mut [f32], usize) + Send + Sync;

pub struct Layer {
    pub name: String,
    pub channels: &'static [&'static str],
    /// It is written in 32 bits, whatever the job's precision.
    pub needs_floats: bool,
    /// Gives the values of some pixels, with the given stride from one channel to the next.
    fill: Box<Fill>,
}

impl Layer {
    pub fn new<const N: usize>(
        name: &str,
        channels: &'static [&str; N],
        value: impl Fn(Pixel) -> [f32; N] + Send + Sync + 'static,
    ) -> Self {
        let fill = move |pixels: &[Pixel], values: &mut [f32], stride: usize| {
            let mut lines = values.chunks_mut(stride).map(|line| &mut line[..pixels.len()]);
            let mut lines: [_; N] = std::array::from_fn(|_| lines.next().expect("there is room for every channel"));
            for (x, &pixel) in pixels.iter().enumerate() {
                lines.iter_mut().zip(value(pixel)).for_each(|(line, part)| line[x] = part);
            }
        };
        Self { name: name.into(), channels, needs_floats: false, fill: Box::new(fill) }
    }

    pub fn in_floats(self) -> Self {
        Self { needs_floats: true, ..self }
    }
}

/// All that an EXR holds beside its image. Colours are in the file's own colour space.
#[derive(Default)]
pub struct Layers {
    pub layers: Vec<Layer>,
    /// What they are made from, and where the picture's corner is in it.
    pub(super) film: Option<(Film, [u32; 2])>,
    /// Names and texts, for the header.
    pub attributes: Vec<(String, String)>,
    pub matrices: Vec<(&'static str, [f32; 16])>,
    /// A pixel's width over its height. `None` is 1.
    pub pixel_aspect: Option<f32>,
    /// Each ends a sentence that starts with the frame.
    pub warnings: Vec<String>,
}

impl Layers {
    pub fn channel_count(&self) -> usize {
        self.layers.iter().map(|layer| layer.channels.len()).sum()
    }

    /// Fills `values` with a row of the picture: `width` values for each channel of each layer in turn.
    pub fn fill_row(&self, y: usize, width: usize, values: &mut [f32]) {
        let Some((film, [left, top])) = self.film.as_ref().filter(|_| !self.layers.is_empty()) else { return };
        let mut pixels = Vec::with_capacity(width);
        film.row(top + y as u32).skip(*left as usize).take(width).for_each(|pixel| pixels.push(pixel));
        for (mut start, span) in (0..).step_by(SPAN).zip(pixels.chunks(SPAN)) {
            for layer in &self.layers {
                (layer.fill)(span, &mut values[start..], width);
                start += layer.channels.len() * width;
            }
        }
    }
}
