//! What follows from the table of keys: checking a manifest, advice, the JSON Schema and the manifest of `init`.

pub mod check;
pub mod json;
mod suggest;
pub mod template;
