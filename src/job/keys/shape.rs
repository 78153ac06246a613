//! What a key is: its name, the shape of its value, an example and its meaning.

pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    /// A value other than the default, as YAML.
    pub example: &'static str,
    /// A sentence or two that give the meaning and the default, or end with `Required.`
    pub about: &'static str,
}

impl Key {
    pub fn is_required(&self) -> bool {
        self.about.ends_with("Required.")
    }
}

pub enum Shape {
    Bool,
    /// From the first to the second, both included.
    Integer(u64, u64),
    Number(f64, f64),
    /// So many numbers, each in this range.
    Vector(usize, f64, f64),
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
    /// The name of something in the scene.
    Name,
    Path,
    /// `30s`, `2m`, or a number of seconds.
    Duration,
    Frames,
    /// `[WIDTH, HEIGHT]` or `WIDTHxHEIGHT`.
    Resolution,
    /// A list that is not empty, or one item without the brackets.
    OneOrMore(&'static Shape),
    /// The same, or an empty list.
    AnyNumber(&'static Shape),
    Map(&'static [Key]),
    /// The first of these that fits.
    Either(&'static [Shape]),
}

pub const MAX_SIDE: u64 = 65_536;
pub const PLACE: Shape = Shape::Vector(3, -1e8, 1e8);
pub const LENGTH: Shape = Shape::Number(1e-6, 1e8);
pub const FRACTION: Shape = Shape::Number(0.0, 1.0);
pub const COLOR: Shape = Shape::Vector(3, 0.0, 1e12);
pub const INTENSITY: Shape = Shape::Number(0.0, 1e12);

pub const fn key(name: &'static str, shape: Shape, example: &'static str, about: &'static str) -> Key {
    Key { name, shape, example, about }
}

impl Shape {
    /// The keys that a value of this shape may have.
    pub fn keys(&self) -> &'static [Key] {
        match self {
            Shape::Map(keys) => keys,
            Shape::OneOrMore(item) | Shape::AnyNumber(item) => item.keys(),
            Shape::Either(shapes) => shapes.iter().map(Shape::keys).find(|keys| !keys.is_empty()).unwrap_or_default(),
            _ => &[],
        }
    }

    /// Ends the sentence "it must be".
    pub fn describe(&self) -> String {
        match self {
            Shape::Bool => "true or false".into(),
            Shape::Integer(least, most) => format!("a whole number from {least} to {most}"),
            Shape::Number(least, most) => format!("a number from {least} to {most}"),
            Shape::Vector(count, least, most) => format!("a list of {count} numbers from {least} to {most}"),
            Shape::Choice(words) => words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" or "),
            Shape::Name => "a name".into(),
            Shape::Path => "a path".into(),
            Shape::Duration => "a length of time".into(),
            Shape::Frames => "a frame, or ranges of frames".into(),
            Shape::Resolution => format!("a width and a height from 1 to {MAX_SIDE}"),
            Shape::OneOrMore(item) | Shape::AnyNumber(item) => format!("{}, or a list of them", item.describe()),
            Shape::Map(keys) => format!("a map of {}", keys.iter().map(|key| key.name).collect::<Vec<_>>().join(", ")),
            Shape::Either(shapes) => shapes.iter().map(Shape::describe).collect::<Vec<_>>().join(", or "),
        }
    }
}
