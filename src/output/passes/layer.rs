//! The layers of an EXR and its extra attributes, ready to encode.

pub struct Layer {
    pub name: String,
    pub channels: &'static [&'static str],
    /// It is written in 32 bits, whatever the job's precision.
    pub needs_floats: bool,
    /// Pixel by pixel, in rows from the top.
    pub values: Vec<f32>,
}

impl Layer {
    pub fn new<const N: usize>(name: &str, channels: &'static [&str; N], pixels: Vec<[f32; N]>) -> Self {
        Self { name: name.into(), channels, needs_floats: false, values: pixels.into_flattened() }
    }

    pub fn in_floats(self) -> Self {
        Self { needs_floats: true, ..self }
    }
}

/// All that an EXR holds beside its image. Colours are in the file's own colour space.
#[derive(Default)]
pub struct Layers {
    pub layers: Vec<Layer>,
    /// Names and texts, for the header.
    pub attributes: Vec<(String, String)>,
    pub matrices: Vec<(&'static str, [f32; 16])>,
    /// A pixel's width over its height. `None` is 1.
    pub pixel_aspect: Option<f32>,
    /// Each ends a sentence that starts with the frame.
    pub warnings: Vec<String>,
}
