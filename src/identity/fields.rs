//! Feeding a hash with named values.

use blake3::{Hash, Hasher};

/// A hash of keys and values, each led by its length, so that no two lists of them feed the same bytes.
#[derive(Default)]
pub struct Fields(Hasher);

impl Fields {
    pub fn file(&mut self, content: Hash) {
        self.bytes("file", content.as_bytes());
    }

    pub fn text(&mut self, key: &str, value: &str) {
        self.bytes(key, value.as_bytes());
    }

    pub fn numbers(&mut self, key: &str, values: &[f32]) {
        self.bytes(key, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>());
    }

    pub fn numbers_unless<const N: usize>(&mut self, key: &str, values: [f32; N], default: [f32; N]) {
        if values != default {
            self.numbers(key, &values);
        }
    }

    pub fn bytes(&mut self, key: &str, value: &[u8]) {
        for field in [key.as_bytes(), value] {
            self.0.update(&(field.len() as u64).to_le_bytes()).update(field);
        }
    }

    pub fn finish(&self) -> Hash {
        self.0.finalize()
    }
}
