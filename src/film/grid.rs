//! How a frame is cut into tiles.

use serde::{Deserialize, Serialize};

use super::Rect;

/// A tile's place in its grid, counted row by row from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileId(pub u32);

impl TileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Square tiles over a frame. Those at the right and the bottom are cut to fit. No field is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    pub tile_size: u32,
}

impl Grid {
    pub fn columns(self) -> u32 {
        self.width.div_ceil(self.tile_size)
    }

    pub fn tile_count(self) -> u32 {
        self.columns() * self.height.div_ceil(self.tile_size)
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn tiles(self) -> impl ExactSizeIterator<Item = TileId> {
        (0..self.tile_count()).map(TileId)
    }

    pub fn rect(self, tile: TileId) -> Rect {
        let (x, y) = (tile.0 % self.columns() * self.tile_size, tile.0 / self.columns() * self.tile_size);
        Rect { x, y, width: self.tile_size.min(self.width - x), height: self.tile_size.min(self.height - y) }
    }

    /// The tile that holds a pixel of the frame.
    pub fn tile_at(self, x: u32, y: u32) -> TileId {
        TileId(y / self.tile_size * self.columns() + x / self.tile_size)
    }

    /// The tiles that hold some pixel of a rectangle of the frame.
    pub fn tiles_under(self, rect: Rect) -> impl Iterator<Item = TileId> {
        let span = move |start: u32, length: u32| start / self.tile_size..(start + length).div_ceil(self.tile_size);
        span(rect.y, rect.height)
            .flat_map(move |row| span(rect.x, rect.width).map(move |column| TileId(row * self.columns() + column)))
    }

    /// The tile whose rectangle this is.
    pub fn tile_of(self, rect: Rect) -> Option<TileId> {
        let inside = rect.x < self.width && rect.y < self.height;
        inside.then(|| self.tile_at(rect.x, rect.y)).filter(|&tile| self.rect(tile) == rect)
    }
}
