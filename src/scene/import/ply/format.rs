//! PLY's syntax: a header that declares tables, and their rows as text or in either byte order.

use std::str::SplitWhitespace;

use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::import::files;
use crate::scene::import::text::{self, on_line, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

pub struct Property {
    /// In lower case.
    pub name: String,
    pub kind: Type,
    /// For a list, the type of its length.
    pub length: Option<Type>,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

#[derive(Default)]
pub struct Header {
    pub elements: Vec<Element>,
    /// Named in comments, by MeshLab's convention.
    pub textures: Vec<String>,
    /// `None` for text.
    is_big_endian: Option<bool>,
}

/// What is left to read.
pub enum Body<'a> {
    Text { lines: Box<dyn Iterator<Item = &'a str> + 'a>, words: SplitWhitespace<'a> },
    Binary { bytes: &'a [u8], is_big_endian: bool },
}

impl Type {
    fn named(name: &str) -> Result<Type> {
        Ok(match name {
            "char" | "int8" => Type::I8,
            "uchar" | "uint8" => Type::U8,
            "short" | "int16" => Type::I16,
            "ushort" | "uint16" => Type::U16,
            "int" | "int32" => Type::I32,
            "uint" | "uint32" => Type::U32,
            "float" | "float32" => Type::F32,
            "double" | "float64" => Type::F64,
            _ => return Err(error!("{} is not a PLY type", quoted(name))),
        })
    }

    fn size(self) -> usize {
        match self {
            Type::I8 | Type::U8 => 1,
            Type::I16 | Type::U16 => 2,
            Type::I32 | Type::U32 | Type::F32 => 4,
            Type::F64 => 8,
        }
    }

    fn value(self, bytes: &[u8], is_big_endian: bool) -> f64 {
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) };
        match self {
            Type::I8 => (bits as i8).into(),
            Type::I16 => (bits as i16).into(),
            Type::I32 => (bits as i32).into(),
            Type::U8 | Type::U16 | Type::U32 => (bits as u32).into(),
            Type::F32 => f32::from_bits(bits as u32).into(),
            Type::F64 => f64::from_bits(bits),
        }
    }
}

pub fn open(bytes: &[u8]) -> Result<(Header, Body<'_>)> {
    const END: &[u8] = b"end_header";
    let bytes = files::without_bom(bytes).trim_ascii_start();
    let is_ply = bytes.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply"));
    ensure!(is_ply, "it does not begin with `ply`; if it is UTF-16, save it as UTF-8");
    let starts_line =
        |at: usize| matches!(bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)), Some(b'\n' | b'\r'));
    let mut places = bytes.windows(END.len()).enumerate();
    let end = places.find(|(at, word)| word.eq_ignore_ascii_case(END) && starts_line(*at));
    let (end, _) = end.ok_or_else(|| error!("the file is cut short: it has no `end_header`"))?;
    let mut header = Header::default();
    let mut has_format = false;
    for (number, line) in text::lines(&String::from_utf8_lossy(&bytes[..end])).skip(1) {
        has_format |= header.statement(line).at(|| on_line(number))?;
    }
    ensure!(has_format, "its header has no `format`");
    let rest = &bytes[end + END.len()..];
    let Some(is_big_endian) = header.is_big_endian else {
        let text = std::str::from_utf8(rest).at(|| "its header says that it is text")?;
        let lines = Box::new(text::lines(text).map(|(_, line)| line));
        return Ok((header, Body::Text { lines, words: "".split_whitespace() }));
    };
    // The data may begin with any byte, so only the header's own kind of line ending is skipped.
    let rest = &rest[rest.iter().take_while(|byte| b" \t".contains(byte)).count()..];
    let ending = if rest.starts_with(b"\r\n") && bytes[..end].contains(&b'\n') { 2 } else { 1 };
    Ok((header, Body::Binary { bytes: rest.get(ending..).unwrap_or_default(), is_big_endian }))
}

impl Header {
    /// Whether it gave the format.
    fn statement(&mut self, line: &str) -> Result<bool> {
        let lower = line.to_lowercase();
        let words: Vec<&str> = lower.split_whitespace().collect();
        let mut add = |name: &str, kind, length| {
            let element = self.elements.last_mut().ok_or_else(|| error!("a property comes before any element"))?;
            element.properties.push(Property { name: name.to_owned(), kind, length });
            Result::Ok(())
        };
        match words[..] {
            ["format", "ascii", ..] => self.is_big_endian = None,
            ["format", "binary_little_endian", ..] => self.is_big_endian = Some(false),
            ["format", "binary_big_endian", ..] => self.is_big_endian = Some(true),
            ["element", name, count] => {
                self.elements.push(Element {
                    name: name.to_owned(),
                    count: text::number(count)?,
                    properties: Vec::new(),
                });
            }
            ["property", "list", length, kind, name] => add(name, Type::named(kind)?, Some(Type::named(length)?))?,
            ["property", kind, name] => add(name, Type::named(kind)?, None)?,
            ["comment", "texturefile", _, ..] => {
                self.textures.push(text::split_word(text::split_word(line).1).1.to_owned());
            }
            ["format" | "element" | "property", ..] => return Err(error!("{} is not valid PLY", quoted(line))),
            // Comments, with or without the keyword.
            _ => {}
        }
        Ok(words.first() == Some(&"format"))
    }
}

impl Body<'_> {
    /// Calls `visit` with each row: for each property, its one value or its list.
    pub fn rows(&mut self, element: &Element, mut visit: impl FnMut(&[Vec<f64>]) -> Result<()>) -> Result<()> {
        let mut row = vec![Vec::new(); element.properties.len()];
        let count = if row.is_empty() { 0 } else { element.count };
        for index in 0..count {
            let read = self.row(&element.properties, &mut row).and_then(|()| visit(&row));
            read.at(|| format!("{} {index} of {count}", element.name))?;
        }
        Ok(())
    }

    /// Whether more is left than the padding that some writers add.
    pub fn has_more(&mut self) -> bool {
        match self {
            Body::Text { lines, .. } => lines.any(|line| line.starts_with(|c: char| c.is_ascii_digit())),
            Body::Binary { bytes, .. } => bytes.iter().any(|byte| !b"\0\r\n \x1a".contains(byte)),
        }
    }

    fn row(&mut self, properties: &[Property], row: &mut [Vec<f64>]) -> Result<()> {
        for (property, values) in properties.iter().zip(row) {
            let length = property.length.map_or(Ok(1.0), |kind| self.value(kind))?;
            ensure!(length >= 0.0 && length.fract() == 0.0, "{length} is not the length of a list");
            values.clear();
            for _ in 0..length as usize {
                values.push(self.value(property.kind)?);
            }
        }
        // A row that ended in the middle of a line would shift every number after it.
        if let Body::Text { words, .. } = self {
            ensure!(words.next().is_none(), "it does not have the numbers that the header declares");
        }
        Ok(())
    }

    fn value(&mut self, kind: Type) -> Result<f64> {
        let cut_short = || error!("the file is cut short, or its header declares too much");
        match self {
            Body::Text { lines, words } => loop {
                match words.next() {
                    Some(word) => return text::number(word),
                    None => *words = lines.next().ok_or_else(cut_short)?.split_whitespace(),
                }
            },
            Body::Binary { bytes, is_big_endian } => {
                Ok(kind.value(bytes.split_off(..kind.size()).ok_or_else(cut_short)?, *is_big_endian))
            }
        }
    }
}
