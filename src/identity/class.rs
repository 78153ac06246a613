//! The class of a sample: a name for all the code that decides its bits.

/// That of this build's CPU device, and of each GPU that has shown that it agrees. build/class.rs says what it covers.
pub const CLASS: &str = env!("SAMPLE_CLASS");
