//! An event's frame, which JSON holds once, with its sign. Rust holds it twice: as `signed_frame`, and as the unsigned
//! `frame` that programs were first written against. So both fields are flattened, and neither takes the key away.

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What `frame` holds.
pub(crate) fn unsigned(frame: i64) -> u32 {
    frame.try_into().unwrap_or(u32::MAX)
}

#[derive(Serialize, Deserialize)]
struct Keyed<T> {
    frame: T,
    /// With a flattened field, serde reads it as a map, which leaves the keys for the next reader.
    #[serde(flatten, skip_serializing)]
    _rest: IgnoredAny,
}

/// Writes nothing for `None`.
pub(super) fn serialize<T: Copy + Into<Option<i64>>, S: Serializer>(frame: &T, to: S) -> Result<S::Ok, S::Error> {
    (*frame).into().map(|frame| Keyed { frame, _rest: IgnoredAny }).serialize(to)
}

pub(super) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    Keyed::deserialize(from).map(|keyed| keyed.frame)
}

pub(super) fn read_unsigned<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    read_optional(from)?.ok_or_else(|| Error::missing_field("frame"))
}

pub(super) fn read_optional<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u32>, D::Error> {
    deserialize(from).map(|frame: Option<i64>| frame.map(unsigned))
}
