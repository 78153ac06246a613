//! Keeping the values that were used last, for all the jobs of a process.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Recent<K, V> {
    /// The latest first, each with its size.
    entries: Mutex<VecDeque<(K, V, usize)>>,
    most_entries: usize,
    most_bytes: usize,
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub const fn new(most_entries: usize, most_bytes: usize) -> Self {
        Self { entries: Mutex::new(VecDeque::new()), most_entries, most_bytes }
    }

    /// `make` gives a value and its size. No lock is held meanwhile, so two threads may both make one.
    pub fn get<E>(&self, key: K, make: impl FnOnce() -> Result<(V, usize), E>) -> Result<V, E> {
        let known = self.entries().iter().find(|entry| entry.0 == key).map(|entry| (entry.1.clone(), entry.2));
        let (value, bytes) = known.map_or_else(make, Ok)?;
        let mut entries = self.entries();
        entries.retain(|entry| entry.0 != key);
        entries.push_front((key, value.clone(), bytes));
        let total = |entries: &VecDeque<(K, V, usize)>| entries.iter().map(|entry| entry.2).sum::<usize>();
        while entries.len() > 1 && (entries.len() > self.most_entries || total(&entries) > self.most_bytes) {
            entries.pop_back();
        }
        Ok(value)
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<(K, V, usize)>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        for recent in [Recent::new(2, 99), Recent::new(99, 25)] {
            let mut made = String::new();
            for key in "abacab".chars() {
                recent.get(key, || Ok::<_, ()>((made.push(key), 10))).unwrap();
            }
            assert_eq!(made, "abcb");
        }
    }
}
