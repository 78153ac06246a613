//! Finding the same thing in the lists of two times.

use std::collections::HashMap;
use std::hash::Hash;

/// Finds a list's items by their ids. Lists seldom change order, so it tries the item after the last one found, and
/// builds a table only when that fails.
pub struct Lookup<'a, T, K> {
    items: &'a [T],
    id_of: fn(&T) -> K,
    next: usize,
    table: Option<HashMap<K, usize>>,
}

impl<'a, T, K: Eq + Hash> Lookup<'a, T, K> {
    pub fn new(items: &'a [T], id_of: fn(&T) -> K) -> Self {
        Self { items, id_of, next: 0, table: None }
    }

    /// The item, with its index.
    pub fn find(&mut self, id: K) -> Option<(usize, &'a T)> {
        let index = if self.items.get(self.next).is_some_and(|item| (self.id_of)(item) == id) {
            self.next
        } else {
            *self.table.get_or_insert_with(|| self.items.iter().map(self.id_of).zip(0..).collect()).get(&id)?
        };
        self.next = index + 1;
        Some((index, &self.items[index]))
    }
}
