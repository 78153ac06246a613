//! OpenEXR: the largest level of one layer, whatever its channels are called.

use std::collections::{BTreeMap, HashSet};
use std::io::Cursor;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::lines::LineRef;
use exr::block::reader::Reader;
use exr::compression::Compression;
use exr::math::Vec2;
use exr::meta::attribute::{AttributeValue, SampleType, Text};
use exr::meta::header::Header;
use half::f16;
use half::vec::HalfBitsVecExt;
use rayon::prelude::*;

use super::decoded::Decoded;
use crate::scene::error::{Error, Result, ensure, error};
use crate::scene::import::images::color::{ColorSpace, primaries, tags};
use crate::scene::import::text::quoted;
use crate::scene::limits::check_image;
use crate::scene::{Bitmap, Texels};

/// The channels of one part whose names differ only after the last dot.
struct Layer {
    part: usize,
    name: String,
    /// The part's channel for each of the bitmap's. Only blue can be absent.
    channels: Vec<Option<usize>>,
    /// Lower for a layer that is more surely the picture.
    rank: u32,
}

/// From this rank on, nothing marks a layer out as the picture.
const UNMARKED: u32 = 3;

pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(unreadable)?;
    for header in reader.headers() {
        check_image(header.layer_size.width(), header.layer_size.height())?;
    }
    let flat = reader.headers().iter().enumerate().filter(|(_, header)| !header.deep);
    let layers: Vec<Layer> = flat.flat_map(|(part, header)| layers(part, header)).collect();
    let layer = layers.iter().min_by_key(|layer| layer.rank);
    let layer = layer.ok_or_else(|| error!("the OpenEXR image is deep; flatten it"))?;
    let header = reader.headers()[layer.part].clone();

    let has_chroma = layer.name.is_empty() && header.channels.list.iter().any(|channel| channel.name.eq("RY"));
    ensure!(!has_chroma || layer.rank == 0, "the OpenEXR image has luminance and chroma; save it again as RGB");
    let mut types = layer.channels.iter().flatten().map(|&channel| header.channels.list[channel].sample_type);
    let texels = match types.all(|it| it == SampleType::F16) {
        true => {
            Texels::Half(read(reader, layer, f16::to_bits, |value| f16::from_f32(value).to_bits())?.reinterpret_into())
        }
        false => Texels::Float(read(reader, layer, f16::to_f32, |value| value)?),
    };
    let Vec2(width, height) = header.layer_size;
    let bitmap = Bitmap::new(width as u32, height as u32, layer.channels.len(), texels);
    let guess = || {
        let (count, name) = (layers.len(), quoted(&layer.name));
        format!("of its {count} layers, {name} is used; to use another, save that one by itself")
    };
    let decoded = Decoded {
        is_premultiplied: bitmap.has_alpha(),
        lacks_blue: layer.channels.contains(&None),
        warning: (layer.rank >= UNMARKED && layers.len() > 1).then(guess),
        ..bitmap.into()
    };
    Ok(match header.shared_attributes.chromaticities {
        Some(it) => {
            let points = [it.red, it.green, it.blue, it.white].map(|point| [point.x(), point.y()]);
            Decoded {
                space: ColorSpace { to_rec709: primaries::to_rec709(points)?, ..ColorSpace::default() },
                ..decoded
            }
        }
        None => decoded.in_space(tags::of_interop_id(&interop_id(&header))),
    })
}

fn unreadable(cause: exr::error::Error) -> Error {
    match cause {
        exr::error::Error::NotSupported(what) => {
            error!("the OpenEXR image cannot be read: {what}; save it again as RGB with ZIP compression")
        }
        cause => error!("the image is damaged: {cause}"),
    }
}

fn interop_id(header: &Header) -> String {
    let key = Text::from("colorInteropID");
    match header.own_attributes.other.get(&key).or(header.shared_attributes.other.get(&key)) {
        Some(AttributeValue::Text(id)) => id.to_string(),
        _ => String::new(),
    }
}

fn layers(part: usize, header: &Header) -> Vec<Layer> {
    let mut groups: BTreeMap<String, Vec<(String, usize)>> = BTreeMap::new();
    for (index, channel) in header.channels.list.iter().enumerate() {
        let name = channel.name.to_string();
        let (layer, own) = name.rsplit_once('.').unwrap_or(("", &name));
        groups.entry(layer.into()).or_default().push((own.into(), index));
    }
    let layer = |(name, members): (String, Vec<(String, usize)>)| {
        let find = |names: &[&str]| {
            let exact = members.iter().find(|(own, _)| own == names[0]);
            let alike = || members.iter().find(|(own, _)| names.iter().any(|name| own.eq_ignore_ascii_case(name)));
            exact.or_else(alike).map(|&(_, index)| index)
        };
        let (alpha, depth) = (find(&["A", "alpha"]), find(&["Z", "depth"]));
        let rgb = [find(&["R", "red"]), find(&["G", "green"]), find(&["B", "blue"])];
        let xyz = [find(&["X"]), find(&["Y"]), find(&["Z"])];
        let others = members.iter().map(|&(_, index)| Some(index)).filter(|&it| it != alpha && it != depth);
        let others: Vec<Option<usize>> = others.collect();
        let mut channels = match (rgb, xyz, &others[..]) {
            ([Some(_), Some(_), _], ..) => rgb.to_vec(),
            (_, [Some(_), Some(_), _], _) => xyz.to_vec(),
            (_, [_, luminance @ Some(_), _], _) => vec![luminance],
            (.., []) => vec![alpha.or(depth)],
            (.., [only]) => vec![*only],
            (.., [first, second, rest @ ..]) => vec![*first, *second, rest.first().copied().flatten()],
        };
        channels.extend(alpha.filter(|_| !others.is_empty()).map(Some));
        let last = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_rgb = !rgb.contains(&None);
        let rank = match last.as_str() {
            "" if is_rgb => 0,
            "combined" | "beauty" | "rgba" | "rgb" => 1,
            "" if !others.is_empty() => 2,
            _ if is_rgb => UNMARKED,
            _ => UNMARKED + 1 + u32::from(others.is_empty()),
        };
        Layer { part, name, channels, rank }
    };
    groups.into_iter().map(layer).collect()
}

/// Only the layer's own channels are kept, so a file of many layers takes the memory of one.
fn read<T: bytemuck::Pod>(
    reader: Reader<Cursor<&[u8]>>,
    layer: &Layer,
    of_half: impl Fn(f16) -> T,
    of_float: impl Fn(f32) -> T,
) -> Result<Vec<T>> {
    const BLOCKS_AT_ONCE: usize = 32;
    const MISPLACED: &str = "the image is damaged: its table of offsets is wrong";
    let meta = reader.meta_data().clone();
    let (header, stride) = (&meta.headers[layer.part], layer.channels.len());
    let is_wanted = |block: exr::block::BlockIndex| block.layer == layer.part && block.level == Vec2(0, 0);
    let mut chunks = reader.filter_chunks(false, |_, _, block| is_wanted(block)).map_err(unreadable)?;
    let mut values: Vec<T> = bytemuck::zeroed_vec(header.layer_size.area() * stride);
    let mut store = |line: LineRef| -> exr::error::Result<()> {
        let (at, channel) = (line.location.position, line.location.channel);
        let Some(own) = layer.channels.iter().position(|&it| it == Some(channel)) else { return Ok(()) };
        let first = (at.y() * header.layer_size.width() + at.x()) * stride + own;
        let mut places = values[first..].iter_mut().step_by(stride);
        let mut put = |value: T| places.next().into_iter().for_each(|place| *place = value);
        match header.channels.list[channel].sample_type {
            SampleType::F16 => line.read_samples().try_for_each(|it| it.map(&of_half).map(&mut put)),
            SampleType::F32 => line.read_samples().try_for_each(|it| it.map(&of_float).map(&mut put)),
            SampleType::U32 => line.read_samples::<u32>().try_for_each(|it| it.map(|it| put(of_float(it as f32)))),
        }
    };
    let mut seen = HashSet::new();
    while chunks.len() > 0 {
        let batch: exr::error::Result<Vec<_>> = chunks.by_ref().take(BLOCKS_AT_ONCE).collect();
        let decompress = |chunk: Chunk| {
            ensure!(chunk.layer_index == layer.part, "{MISPLACED}");
            ensure!(has_possible_counts(&chunk, header), "the image is damaged: a block of it has impossible sizes");
            UncompressedBlock::decompress_chunk(chunk, &meta, false).map_err(unreadable)
        };
        for block in batch.map_err(unreadable)?.into_par_iter().map(decompress).collect::<Vec<_>>() {
            let block = block?;
            // Otherwise a wrong offset would leave a black hole.
            let is_new =
                is_wanted(block.index) && seen.insert((block.index.pixel_position.0, block.index.pixel_position.1));
            ensure!(is_new, "{MISPLACED}");
            block.lines(&header.channels).try_for_each(&mut store).map_err(unreadable)?;
        }
    }
    Ok(values)
}

/// A DWA block starts with ten counts, and the library allocates whatever they say.
fn has_possible_counts(chunk: &Chunk, header: &Header) -> bool {
    let bytes = match (&chunk.compressed_block, header.compression) {
        (CompressedBlock::ScanLine(block), Compression::DWAA(_) | Compression::DWAB(_)) => &block.compressed_pixels_le,
        (CompressedBlock::Tile(block), Compression::DWAA(_) | Compression::DWAB(_)) => &block.compressed_pixels_le,
        _ => return true,
    };
    let area = header
        .get_block_data_indices(&chunk.compressed_block)
        .and_then(|at| header.get_absolute_block_pixel_coordinates(at));
    let Ok(area) = area else { return false };
    // A block that did not shrink is stored as it is. One that did was padded to squares of 8 by 8.
    let bytes_for = |Vec2(width, height): Vec2<usize>| width * height * header.channels.bytes_per_pixel;
    let most = 2 * bytes_for(area.size + Vec2(8, 8)) as u64 + 1024;
    let mut counts = bytes.as_chunks().0.iter().take(10).map(|&count| u64::from_le_bytes(count));
    bytes.len() == bytes_for(area.size) || counts.all(|count| count <= most)
}
