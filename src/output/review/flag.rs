//! The reasons for which a person should look at a finished frame.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flag {
    Black,
    Transparent,
    BlownOut,
    DroppedSamples,
    Unsupported,
    MissingAsset,
    BrightnessJump,
}

impl Flag {
    pub const ALL: [Self; 7] = [
        Self::Black,
        Self::Transparent,
        Self::BlownOut,
        Self::DroppedSamples,
        Self::Unsupported,
        Self::MissingAsset,
        Self::BrightnessJump,
    ];

    /// As stamps, events and tickets spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Black => "black",
            Self::Transparent => "transparent",
            Self::BlownOut => "blown_out",
            Self::DroppedSamples => "dropped_samples",
            Self::Unsupported => "unsupported",
            Self::MissingAsset => "missing_asset",
            Self::BrightnessJump => "brightness_jump",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Black => "nothing in it is bright enough to see",
            Self::Transparent => "every pixel is transparent",
            Self::BlownOut => "nearly all that is lit is beyond white",
            Self::DroppedSamples => "samples that faulted or were not finite are left out",
            Self::Unsupported => "something that tilefarm does not support is left out",
            Self::MissingAsset => "a texture or a material that is missing is left out",
            Self::BrightnessJump => "it is much brighter or much darker than both its neighbours",
        }
    }
}

impl serde::Serialize for Flag {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
