//! Where a grid is greatest in each cell of a coarse lattice, which is where to look for a bound on a medium.

use glam::{Affine3A, IVec3, Vec3};

use super::model::{Grid, LEAF_WIDTH, REACH, VoxelBox};

/// Cells of one unit, and the greatest value that each has been offered.
struct Lattice {
    size: IVec3,
    from_index: Affine3A,
    to_index: Affine3A,
    /// How far from a cell's middle it sees, along each axis of the grid.
    sight: Vec3,
    /// Negative infinity until something is offered.
    heights: Vec<f32>,
    places: Vec<Vec3>,
}

impl Lattice {
    /// The number and coordinates of each cell that may see these voxels.
    fn cells_near(&self, voxels: VoxelBox) -> impl Iterator<Item = (usize, IVec3)> + use<> {
        let (least, most) = ((voxels.least - REACH).as_vec3(), (voxels.most + REACH).as_vec3());
        let middle = self.from_index.transform_point3(0.5 * (least + most));
        let extent = self.from_index.matrix3.abs() * (0.5 * (most - least));
        let size = self.size;
        // Truncation is the floor of what is not negative, and much quicker.
        let first = (middle - extent).as_ivec3().max(IVec3::ZERO);
        let end = (middle + extent + 1.0).as_ivec3().min(size);
        let rows = (first.z..end.z).flat_map(move |z| (first.y..end.y).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| {
            let row = (z as usize * size.y as usize + y as usize) * size.x as usize;
            (first.x..end.x).map(move |x| (row + x as usize, IVec3::new(x, y, z)))
        })
    }

    fn offer(&mut self, voxels: VoxelBox, height: f32) {
        self.cells_near(voxels).for_each(|(number, cell)| {
            if height > self.heights[number] {
                let middle = self.to_index.transform_point3(cell.as_vec3() + 0.5);
                let nearest = middle.max(voxels.least.as_vec3()).min(voxels.most.as_vec3());
                if (nearest - middle).abs().cmple(self.sight).all() {
                    (self.heights[number], self.places[number]) = (height, nearest);
                }
            }
        });
    }
}

impl Grid {
    /// For each cell of a lattice over an object-space box, with x fastest: the object-space place of the greatest
    /// value that interpolation in the cell can see, or `None` if it sees only inactive background.
    ///
    /// A vector counts as its greatest component. The place may be just outside the cell, and it is linear
    /// interpolation that gives the whole value there.
    pub fn peaks(&self, least: Vec3, most: Vec3, cells: [usize; 3]) -> Vec<Option<Vec3>> {
        let (size, count) = (IVec3::from_array(cells.map(|count| count as i32)), cells.iter().product());
        // A flat box would have no inverse.
        let step = ((most - least) / size.as_vec3()).max(Vec3::splat(1e-4 * self.voxel_size()));
        let to_object = Affine3A::from_translation(least) * Affine3A::from_scale(step);
        let from_object = Affine3A::from_scale(step.recip()) * Affine3A::from_translation(-least);
        let to_index = self.to_object.as_daffine3().inverse().as_affine3a() * to_object;
        let mut lattice = Lattice {
            size,
            from_index: from_object * self.to_object,
            to_index,
            sight: to_index.matrix3.abs() * Vec3::splat(0.5) + REACH as f32,
            heights: vec![f32::NEG_INFINITY; count],
            places: vec![Vec3::ZERO; count],
        };
        for tile in &self.tree.tiles {
            lattice.offer(VoxelBox::cube(tile.origin, tile.width), tile.value.max_element());
        }
        for leaf in &self.tree.leaves {
            // Only a voxel above the lowest cell nearby can change anything, and in a fine grid few are.
            let near = lattice.cells_near(VoxelBox::cube(leaf.origin, LEAF_WIDTH));
            let lowest = near.map(|(number, _)| lattice.heights[number]).fold(f32::INFINITY, f32::min);
            for (voxel, value, is_active) in leaf.voxels() {
                if value.max_element() > lowest && (is_active || value != self.tree.background) {
                    lattice.offer(VoxelBox::cube(voxel, 1), value.max_element());
                }
            }
        }
        let found = lattice.heights.iter().zip(lattice.places);
        found.map(|(height, place)| height.is_finite().then(|| self.to_object.transform_point3(place))).collect()
    }
}
