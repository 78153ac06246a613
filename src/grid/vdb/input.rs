//! Reading a file's bytes in order, and saying where that went wrong.

pub type Result<T> = std::result::Result<T, Error>;

/// The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[error("{grid}byte {place}: {what}; {cure}")]
pub struct Error {
    /// As a prefix, or empty.
    grid: String,
    place: usize,
    what: String,
    cure: &'static str,
}

impl Error {
    pub(super) fn in_grid(self, name: &str) -> Self {
        let name: String = name.escape_debug().take(80).collect();
        Self { grid: format!("grid `{name}`, "), ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    rest: &'a [u8],
    place: usize,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, place: 0 }
    }

    pub fn place(&self) -> usize {
        self.place
    }

    pub fn unsupported(&self, what: String, cure: &'static str) -> Error {
        Error { grid: String::new(), place: self.place, what, cure }
    }

    pub fn damaged(&self, what: impl Into<String>) -> Error {
        self.unsupported(what.into(), "the file is damaged, so copy it or write it again")
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let Some((taken, rest)) = self.rest.split_at_checked(length) else {
            return Err(self.damaged(format!("{length} bytes should follow, but only {} do", self.rest.len())));
        };
        *self = Self { rest, place: self.place + length };
        Ok(taken)
    }

    /// Splits off all that is before an offset in the file.
    pub fn up_to(&mut self, end: i64) -> Result<Self> {
        let place = self.place;
        let length = usize::try_from(end).ok().and_then(|end| end.checked_sub(place));
        let length = length.ok_or_else(|| self.damaged("it ends before it starts"))?;
        Ok(Self { rest: self.take(length)?, place })
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N).map(bytemuck::pod_read_unaligned)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn i64(&mut self) -> Result<i64> {
        self.array().map(i64::from_le_bytes)
    }

    pub fn doubles<const N: usize>(&mut self) -> Result<[f64; N]> {
        self.take(8 * N).map(bytemuck::pod_read_unaligned)
    }

    /// Bytes that follow their number.
    pub fn counted(&mut self) -> Result<&'a [u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    pub fn text(&mut self) -> Result<String> {
        self.counted().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}
