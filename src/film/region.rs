//! The size of a frame, and the part of it that a film holds.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Resolution {
    pub width: u32,
    pub height: u32,
}

impl Resolution {
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

/// Pixels of a frame, counted from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub size: Resolution,
}

impl Region {
    pub fn whole(size: Resolution) -> Self {
        Self { x: 0, y: 0, size }
    }

    pub fn pixels(self) -> u64 {
        self.size.pixels()
    }
}

/// As `WIDTHxHEIGHT+X+Y`. Outputs record it so.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}+{}+{}", self.size.width, self.size.height, self.x, self.y)
    }
}
