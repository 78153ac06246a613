//! COCO's format for object detection: a box and a run-length mask for each thing in each image.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::film::Resolution;

/// One thing in one image.
#[derive(Serialize)]
pub struct Sighting {
    pub name: String,
    mask_value: u16,
    /// Left, top, width and height, in pixels.
    bbox: [u32; 4],
    area: u32,
    segmentation: Segmentation,
}

#[derive(Serialize)]
struct Segmentation {
    /// Height and width.
    size: [u32; 2],
    counts: String,
}

#[derive(Serialize)]
struct Annotation {
    id: usize,
    image_id: usize,
    category_id: usize,
    iscrowd: u8,
    #[serde(flatten)]
    sighting: Sighting,
}

#[derive(Serialize)]
struct Image {
    id: usize,
    file_name: String,
    width: u32,
    height: u32,
}

/// Ids count from 1, in the order in which things are added.
#[derive(Default)]
pub struct Coco {
    images: Vec<Image>,
    annotations: Vec<Annotation>,
    categories: BTreeMap<String, usize>,
}

impl Coco {
    /// Each sighting comes with its category.
    pub(super) fn add(
        &mut self,
        file_name: String,
        size: Resolution,
        sightings: impl Iterator<Item = (String, Sighting)>,
    ) {
        let image_id = self.images.len() + 1;
        self.images.push(Image { id: image_id, file_name, width: size.width, height: size.height });
        for (category, sighting) in sightings {
            let (id, category_id) = (self.annotations.len() + 1, self.category_id(&category));
            self.annotations.push(Annotation { id, image_id, category_id, iscrowd: 0, sighting });
        }
    }

    /// Categories are named before any is seen, so that the labels of some frames or models have the ids of all.
    pub fn category_id(&mut self, name: &str) -> usize {
        let next = self.categories.len() + 1;
        *self.categories.entry(name.into()).or_insert(next)
    }

    pub fn counts(&self) -> [usize; 2] {
        [self.images.len(), self.annotations.len()]
    }

    pub fn to_json(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct File<'a> {
            info: serde_json::Value,
            licenses: [u8; 0],
            categories: Vec<serde_json::Value>,
            images: &'a [Image],
            annotations: &'a [Annotation],
        }
        let by_id: BTreeMap<_, _> = self.categories.iter().map(|(name, id)| (id, name)).collect();
        let file = File {
            info: serde_json::json!({"description": "Rendered by tilefarm", "version": "1"}),
            licenses: [],
            categories: by_id
                .iter()
                .map(|(id, name)| serde_json::json!({"id": id, "name": name, "supercategory": ""}))
                .collect(),
            images: &self.images,
            annotations: &self.annotations,
        };
        serde_json::to_vec(&file).expect("it is plain data")
    }
}

/// Of each thing that a mask has. `mask` is in rows, and `instances` count from 1 in their order.
pub fn sightings(
    mask: &[u16],
    Resolution { width, height }: Resolution,
    instances: &BTreeMap<String, u16>,
) -> Vec<Sighting> {
    // COCO goes down each column in turn. For each value, these are where its runs begin and end.
    let (mut edges, mut before) = (BTreeMap::<u16, Vec<u32>>::new(), 0);
    let columns = (0..width).flat_map(|x| (0..height).map(move |y| mask[(y * width + x) as usize]));
    for (at, value) in (0..).zip(columns.chain([0])) {
        if value != before {
            [before, value].into_iter().filter(|&it| it > 0).for_each(|it| edges.entry(it).or_default().push(at));
        }
        before = value;
    }
    let sighting = |(name, &mask_value): (&String, &u16)| {
        let edges = edges.get(&mask_value)?;
        let runs = || edges.as_chunks().0.iter().map(|&[start, end]| [start, end - 1]);
        // A run that goes on into the next column has both the last row and the first.
        let rows = |[first, last]: [u32; 2]| {
            if first / height == last / height { [first % height, last % height] } else { [0, height - 1] }
        };
        let (top, bottom) = (runs().flat_map(rows).min()?, runs().flat_map(rows).max()?);
        let (left, right) = (edges[0] / height, (edges[edges.len() - 1] - 1) / height);
        Some(Sighting {
            name: name.clone(),
            mask_value,
            bbox: [left, top, right + 1 - left, bottom + 1 - top],
            area: runs().map(|[first, last]| last + 1 - first).sum(),
            segmentation: Segmentation { size: [height, width], counts: compressed(edges, width * height) },
        })
    };
    instances.iter().filter_map(sighting).collect()
}

/// The lengths of the runs, starting with one of background. From the fourth on each is less the last of its kind, and
/// each is written five bits at a time from the lowest, with a sixth that says that more follow.
fn compressed(edges: &[u32], pixels: u32) -> String {
    let end = (edges.last() != Some(&pixels)).then_some(pixels);
    let ends: Vec<i64> = [0].into_iter().chain(edges.iter().copied()).chain(end).map(i64::from).collect();
    let lengths: Vec<_> = ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let mut text = String::new();
    for (place, length) in lengths.iter().enumerate() {
        let mut rest = if place > 2 { length - lengths[place - 2] } else { *length };
        while !(-16..16).contains(&rest) {
            text.push(char::from(b'0' + 32 + (rest & 31) as u8));
            rest >>= 5;
        }
        text.push(char::from(b'0' + (rest & 31) as u8));
    }
    text
}
