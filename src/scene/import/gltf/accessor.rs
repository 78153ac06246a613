//! Typed arrays in buffer views: interleaved, sparse and quantised.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use bytemuck::pod_read_unaligned as load;

use super::File;
use super::json::{self, Whole, element};
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::limits::MAX_FACTOR;

/// An accessor with no buffer view is all zeros, so no file size vouches for its length.
const MAX_UNBACKED: usize = 1 << 22;
const MAX_WIDTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of(Whole(code): Whole) -> Result<Component> {
        Ok(match code {
            5120 => Component::I8,
            5121 => Component::U8,
            5122 => Component::I16,
            5123 => Component::U16,
            5125 => Component::U32,
            5126 => Component::F32,
            _ => return Err(error!("{code} is not a component type")),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Component::I8 | Component::U8 => 1,
            Component::I16 | Component::U16 => 2,
            Component::U32 | Component::F32 => 4,
        }
    }

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let (value, largest) = match self {
            Component::F32 => return load(bytes),
            Component::I8 => (load::<i8>(bytes).into(), 127.0),
            Component::U8 => (bytes[0].into(), 255.0),
            Component::I16 => (load::<i16>(bytes).into(), 32767.0),
            Component::U16 => (load::<u16>(bytes).into(), 65535.0),
            Component::U32 => (load::<u32>(bytes) as f32, u32::MAX as f32),
        };
        if normalized { (value / largest).max(-1.0) } else { value }
    }

    fn index_reader(self) -> Result<fn(&[u8]) -> u32> {
        match self {
            Component::U8 => Ok(|bytes| bytes[0].into()),
            Component::U16 => Ok(|bytes| load::<u16>(bytes).into()),
            Component::U32 => Ok(load),
            _ => Err(error!("indices must be unsigned integers, not {self:?}")),
        }
    }
}

/// Every element is known to lie within its bytes.
pub struct Accessor<'a> {
    /// What errors call it.
    name: String,
    /// From the first element on. Empty if the elements are zeros.
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: Component,
    normalized: bool,
    /// Elements that replace the ones in `bytes`.
    sparse: Vec<(usize, &'a [u8])>,
    pub count: usize,
    pub width: usize,
}

impl File<'_> {
    /// The accessor at an index, whose elements must have a number of components in `widths`.
    pub fn accessor(&self, index: Whole, widths: RangeInclusive<usize>) -> Result<Accessor<'_>> {
        let declared = element(&self.document.accessors, "accessors", index)?;
        let name = || format!("accessors[{}]", index.0);
        self.locate(declared, name()).at(name)?.with_width(widths)
    }

    fn locate(&self, declared: &json::Accessor, name: String) -> Result<Accessor<'_>> {
        let component = Component::of(declared.component_type)?;
        let width = match declared.kind.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => MAX_WIDTH,
            kind => return Err(error!("type `{kind}` cannot be used here")),
        };
        let (count, size) = (declared.count.0, width * component.size());
        let (mut bytes, mut stride) = (&[][..], size);
        if let Some(view) = declared.buffer_view {
            let Whole(given) = element(&self.document.buffer_views, "bufferViews", view)?.byte_stride;
            stride = if given == 0 { size } else { given };
            ensure!((size..=4096).contains(&stride), "a stride of {stride} bytes does not suit elements of {size}");
            bytes =
                self.span(view, declared.byte_offset, count.checked_sub(1).map_or(0, |last| last * stride + size))?;
        }
        let sparse = declared.sparse.as_ref().map_or(Ok(Vec::new()), |sparse| self.sparse(sparse, count, size));
        let (normalized, sparse) = (declared.normalized, sparse.at(|| "sparse")?);
        Ok(Accessor { name, bytes: bytes.into(), stride, component, normalized, sparse, count, width })
    }

    fn sparse(&self, sparse: &json::Sparse, count: usize, size: usize) -> Result<Vec<(usize, &[u8])>> {
        let json::Sparse { count: Whole(replaced), indices, values } = sparse;
        let component = Component::of(indices.component_type)?;
        let read_index = component.index_reader()?;
        let indices = self.span(indices.buffer_view, indices.byte_offset, replaced * component.size())?;
        let values = self.span(values.buffer_view, values.byte_offset, replaced * size)?;
        let entry = |(index, value)| {
            let index = read_index(index) as usize;
            ensure!(index < count, "it replaces element {index}, but there are only {count}");
            Ok((index, value))
        };
        indices.chunks_exact(component.size()).zip(values.chunks_exact(size)).map(entry).collect()
    }

    fn span(&self, view: Whole, Whole(offset): Whole, length: usize) -> Result<&[u8]> {
        let bytes = element(&self.views, "bufferViews", view)?;
        let overrun = || error!("it needs {} bytes, but bufferViews[{}] has {}", offset + length, view.0, bytes.len());
        bytes.get(offset..offset + length).ok_or_else(overrun)
    }
}

impl Accessor<'_> {
    /// Elements that lie end to end.
    pub fn packed(
        name: String,
        bytes: Vec<u8>,
        count: usize,
        component: Component,
        width: usize,
        normalized: bool,
    ) -> Accessor<'static> {
        let stride = width * component.size();
        Accessor { name, bytes: bytes.into(), stride, component, normalized, sparse: Vec::new(), count, width }
    }

    pub fn with_width(self, widths: RangeInclusive<usize>) -> Result<Self> {
        let (name, width) = (&self.name, self.width);
        ensure!(widths.contains(&width), "{name} has {width} components, where {} are needed", widths.start());
        Ok(self)
    }

    pub fn with_count(self, count: usize) -> Result<Self> {
        ensure!(self.count == count, "{} has {} elements, where {count} are needed", self.name, self.count);
        Ok(self)
    }

    /// For an accessor whose length nothing else confirms.
    pub fn backed(self) -> Result<Self> {
        let is_backed = !self.bytes.is_empty() || self.count <= MAX_UNBACKED.max(self.sparse.len());
        ensure!(
            is_backed,
            "{} has {} elements but no data; the limit for that is {MAX_UNBACKED}",
            self.name,
            self.count
        );
        Ok(self)
    }

    /// Colours and weights are fractions, whether or not the writer remembered to say so.
    pub fn into_fractions(self) -> Self {
        Accessor { normalized: true, ..self }
    }

    fn elements<T>(&self, range: Range<usize>, convert: impl Fn(&[u8]) -> T) -> Vec<T> {
        let size = self.width * self.component.size();
        let stored = |index: usize| match &*self.bytes {
            [] => &[0; 4 * MAX_WIDTH][..size],
            bytes => &bytes[index * self.stride..][..size],
        };
        let mut elements: Vec<T> = range.clone().map(|index| convert(stored(index))).collect();
        for (index, bytes) in self.sparse.iter().filter(|(index, _)| range.contains(index)) {
            elements[index - range.start] = convert(bytes);
        }
        elements
    }

    /// Each element in `range`, made from its components.
    pub fn map<T>(&self, range: Range<usize>, make: impl Fn(&[f32]) -> T) -> Vec<T> {
        self.elements(range, |bytes| {
            let mut values = [0.0; MAX_WIDTH];
            for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(self.component.size())) {
                *value = self.component.float(bytes, self.normalized);
            }
            make(&values[..self.width])
        })
    }

    /// Every component of every element, which must all be sensible numbers.
    pub fn numbers(self) -> Result<Vec<f32>> {
        let all = self.backed()?;
        let numbers = all.map(0..all.count, <[f32]>::to_vec).concat();
        match numbers.iter().position(|number| !(-MAX_FACTOR..=MAX_FACTOR).contains(number)) {
            Some(at) => Err(error!("element {} of {} holds {:e}", at / all.width, all.name, numbers[at])),
            None => Ok(numbers),
        }
    }

    pub fn indices(self) -> Result<Vec<u32>> {
        let read = self.component.index_reader().at(|| &self.name)?;
        let all = self.backed()?;
        Ok(all.elements(0..all.count, read))
    }
}
