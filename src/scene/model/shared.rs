//! Large values that the scenes of many frames have in common.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Values with the same id are equal, so what was built from one serves the other. Equal values may have different ids.
///
/// An id only decides what is reused. It never changes a picture, a fingerprint or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentId(pub [u8; 32]);

/// An immutable value with its [`ContentId`]. A clone costs a pointer.
#[derive(Debug)]
pub struct Shared<T>(Arc<(ContentId, T)>);

impl<T> Shared<T> {
    /// For a source that knows a hash of the content, and so may drop a value and read it again.
    pub fn with_id(id: ContentId, value: T) -> Self {
        Self(Arc::new((id, value)))
    }

    /// With an id that only its clones have, which spares hashing it.
    pub fn new(value: T) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self::with_id(ContentId(bytemuck::cast([NEXT.fetch_add(1, Ordering::Relaxed), 0, 0, 0])), value)
    }

    pub fn id(&self) -> ContentId {
        self.0.0
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.1
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id() || **self == **other
    }
}
