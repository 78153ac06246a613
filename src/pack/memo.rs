//! Keeping what one frame built for the next.

use std::io::{self, BufWriter, Write};

use bytemuck::Pod;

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

/// Stands in a key for a list that is too long to copy.
pub fn digest<T: Pod>(mut items: impl Iterator<Item = T>) -> blake3::Hash {
    // The hasher is fast only on long runs of bytes.
    let mut buffered = BufWriter::new(blake3::Hasher::new());
    let written = items.try_for_each(|item| buffered.write_all(bytemuck::bytes_of(&item)));
    written.and_then(|()| buffered.flush()).expect("a hasher takes any bytes");
    buffered.get_ref().finalize()
}
