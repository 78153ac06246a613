//! The hash of everything that decides what a scene looks like.
//!
//! Finished frames and checkpoints are matched by it, so what is fed in here must never change for an existing job.

#[derive(Default)]
pub struct ContentHash(blake3::Hasher);

impl ContentHash {
    /// A file's content, by its own hash so that several files can be hashed at once.
    pub fn file(&mut self, content: blake3::Hash) {
        self.bytes("file", content.as_bytes());
    }

    pub fn text(&mut self, key: &str, value: &str) {
        self.bytes(key, value.as_bytes());
    }

    pub fn numbers(&mut self, key: &str, values: &[f32]) {
        self.bytes(key, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>());
    }

    /// Adds nothing for a key at its default, so that a key can be introduced without redoing anyone's frames.
    pub fn numbers_unless<const N: usize>(&mut self, key: &str, values: [f32; N], default: [f32; N]) {
        if values != default {
            self.numbers(key, &values);
        }
    }

    pub fn finish(&self) -> blake3::Hash {
        self.0.finalize()
    }

    pub fn bytes(&mut self, key: &str, value: &[u8]) {
        for field in [key.as_bytes(), value] {
            self.0.update(&(field.len() as u64).to_le_bytes()).update(field);
        }
    }
}
