//! Keeping what one frame built for the next.

use std::io;

/// The last value that was made, with all that it was made from. So reuse never changes a result.
///
/// A key holds content, or the ids of content, and a float by its bits: 0 and -0 are equal, but pack differently.
pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    pub fn get(&mut self, key: K, make: impl FnOnce() -> io::Result<V>) -> io::Result<V> {
        let value = match self.0.take().filter(|(known, _)| *known == key) {
            Some((_, value)) => value,
            None => make()?,
        };
        self.0 = Some((key, value.clone()));
        Ok(value)
    }
}
