//! The kernels as compiled for the CPU.

use std::marker::PhantomData;

use super::layout::{self, Drill, Frame, Span};
use super::{SLOT_COUNT, SUM_WORDS};
use crate::film::Unit;

type Render = unsafe extern "C" fn(&layout::Scene, &Span, pixels: u32, &Drill, sums: *mut u64);

unsafe extern "C" {
    fn tilefarm_portable_render(scene: &layout::Scene, span: &Span, pixels: u32, drill: &Drill, sums: *mut u64);
    #[cfg(target_arch = "x86_64")]
    fn tilefarm_avx2_render(scene: &layout::Scene, span: &Span, pixels: u32, drill: &Drill, sums: *mut u64);
}

/// The fastest build that this processor runs. All give the same bits.
fn best_build() -> Render {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2") {
        return tilefarm_avx2_render;
    }
    tilefarm_portable_render
}

/// A packed frame in this process's memory. Get one from `Pack::on_host`.
pub struct HostScene<'pack> {
    scene: layout::Scene,
    buffers: PhantomData<&'pack [u8]>,
}

impl<'pack> HostScene<'pack> {
    /// # Safety
    /// The kernels check no index, so `frame` and `buffers` must be one pack's, as the packer made them.
    pub unsafe fn new(frame: Frame, buffers: [&'pack [u8]; SLOT_COUNT]) -> Self {
        let buffers = buffers.map(|bytes| if bytes.is_empty() { 0 } else { bytes.as_ptr() as u64 });
        Self { scene: layout::Scene { frame, buffers }, buffers: PhantomData }
    }

    /// Overwrites `sums` with the results of as many of the unit's pixels as it has room for, from `first_pixel` on.
    /// It runs on the calling thread.
    pub fn render(&self, unit: Unit, first_pixel: usize, drill: Drill, sums: &mut [u64]) {
        let pixels = sums.len() / SUM_WORDS;
        assert!(first_pixel + pixels <= unit.rect.pixels());
        let span = super::wavefront::span_of(unit, first_pixel as u32);
        // SAFETY: `new` vouches for the scene, and the kernel writes `SUM_WORDS` words for each of `pixels`.
        unsafe { best_build()(&self.scene, &span, pixels as u32, &drill, sums.as_mut_ptr()) }
    }
}
