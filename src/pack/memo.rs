//! Keeping what one frame built for the next.

use std::io;

/// The last value that was made, with all that it was made from. So reuse never changes a result.
pub struct Memo<K, V>(Option<(K, V)>);

impl<K: PartialEq, V: Clone> Memo<K, V> {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn get(&mut self, key: K, make: impl FnOnce() -> io::Result<V>) -> io::Result<V> {
        let value = match self.0.take().filter(|(known, _)| *known == key) {
            Some((_, value)) => value,
            None => make()?,
        };
        self.0 = Some((key, value.clone()));
        Ok(value)
    }
}
