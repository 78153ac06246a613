//! The steps that train a frame's guide, which kernels/guide/training.h carries out. Every device runs the same.

use super::layout::{self, FIRST_PASS_DIVISOR, GuideStep, Guiding, SLOTS_PER_CELL};

/// The size of the allocation that `Scene::guide` points to. It needs no clearing.
pub fn guide_bytes(guiding: Guiding) -> usize {
    let per_slot = size_of::<layout::GuideEntry>() + size_of::<layout::GuideTally>();
    let per_cell = size_of::<layout::GuideCell>() + size_of::<layout::GuideMoments>();
    let (slots, cells) = (guiding.slots as usize, (guiding.slots / SLOTS_PER_CELL) as usize);
    size_of::<layout::GuideHeader>() + slots * per_slot + cells * per_cell
}

/// A step's items may run in any order, but only after the step before is over. A frame that is not guided has none.
pub fn steps(guiding: Guiding) -> Vec<GuideStep> {
    let (slots, cells) = (guiding.slots, guiding.slots / SLOTS_PER_CELL);
    let mut steps = Vec::new();
    let mut paths_before = 0;
    while paths_before < guiding.training_paths {
        let paths_so_far = (2 * paths_before).max(guiding.training_paths / FIRST_PASS_DIVISOR);
        let mut add = |kind, first_item, end_item| steps.push(GuideStep { kind, first_item, end_item, paths_so_far });
        if paths_before == 0 {
            add(layout::GUIDE_CLEAR, 0, slots);
        }
        add(layout::GUIDE_TRACE, paths_before, paths_so_far);
        add(layout::GUIDE_COUNT, 0, slots);
        add(layout::GUIDE_TABULATE, 0, cells);
        if paths_so_far < guiding.training_paths {
            add(layout::GUIDE_ALLOCATE, 0, slots);
            add(layout::GUIDE_PREPARE, 0, cells);
        }
        paths_before = paths_so_far;
    }
    steps
}
