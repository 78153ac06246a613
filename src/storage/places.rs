//! Where a user's caches, data and state go, by the XDG base directory specification.

use std::env;
use std::path::PathBuf;

/// A variable that is empty counts as unset.
pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn cache() -> Option<PathBuf> {
    ours("XDG_CACHE_HOME", ".cache")
}

pub fn data() -> Option<PathBuf> {
    ours("XDG_DATA_HOME", ".local/share")
}

pub fn state() -> Option<PathBuf> {
    ours("XDG_STATE_HOME", ".local/state")
}

fn ours(base: &str, in_home: &str) -> Option<PathBuf> {
    Some(variable(base).or_else(|| Some(env::home_dir()?.join(in_home)))?.join("tilefarm"))
}
