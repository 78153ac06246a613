//! What a few rays through a finished pack tell of it.

pub mod glass;
pub mod guiding;
