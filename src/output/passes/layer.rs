//! The layers of an EXR and its extra attributes, ready to encode.
//!
//! A film with every pass is over a gigabyte. So layers are worked out a row at a time, all from one reading of its sums.

use crate::film::{Film, Pixel};

type Fill = dyn Fn(&[Pixel], &mut [f32]) + Send + Sync;

pub struct Layer {
    pub name: String,
    pub channels: &'static [&'static str],
    /// It is written in 32 bits, whatever the job's precision.
    pub needs_floats: bool,
    /// Gives the values of some pixels, channel by channel.
    fill: Box<Fill>,
}

impl Layer {
    pub fn new<const N: usize>(
        name: &str,
        channels: &'static [&str; N],
        value: impl Fn(Pixel) -> [f32; N] + Send + Sync + 'static,
    ) -> Self {
        let fill = move |pixels: &[Pixel], values: &mut [f32]| {
            for (x, &pixel) in pixels.iter().enumerate() {
                for (channel, part) in value(pixel).into_iter().enumerate() {
                    values[channel * pixels.len() + x] = part;
                }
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
    pub fn fill_row(&self, y: usize, width: usize, mut values: &mut [f32]) {
        let Some((film, [left, top])) = self.film.as_ref().filter(|_| !self.layers.is_empty()) else { return };
        let pixels: Vec<_> = film.row(top + y as u32).skip(*left as usize).take(width).collect();
        for layer in &self.layers {
            let own = values.split_off_mut(..layer.channels.len() * width).expect("there is room for every channel");
            (layer.fill)(&pixels, own);
        }
    }
}
