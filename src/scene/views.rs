//! Views: many cameras on one still scene. Each is a pure function of its group and its number, so a job that asks for
//! more keeps those that it had.

use std::collections::HashMap;
use std::path::Path;

use super::setup::{CameraSetting, EnvironmentSetting};

/// The least and the most that is drawn. They are equal for a value that is given.
pub type Span = [f64; 2];

/// At least one view.
#[derive(Clone, Debug, PartialEq)]
pub struct Views {
    groups: Vec<ViewGroup>,
    /// For each group, how many views there are up to its end.
    ends: Vec<usize>,
}

/// Views that are drawn from the same ranges.
#[derive(Clone, Debug, PartialEq)]
pub struct ViewGroup {
    pub count: usize,
    pub camera: Viewpoint<Span>,
    /// Of a camera that is not the scene's own.
    pub fov: Span,
    /// With none, the job's own is used.
    pub environments: Vec<Candidate>,
    pub rotation: Span,
    pub seed: blake3::Hash,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Viewpoint<T> {
    Given(CameraSetting),
    Orbit(Orbit<T>),
}

/// A camera that looks at the middle of the scene's files. Angles are in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit<T> {
    /// From the front, anticlockwise as seen from above.
    pub azimuth: T,
    pub elevation: T,
    /// `None` stands as close as leaves `margin` round the files.
    pub distance: Option<T>,
    pub margin: T,
    /// From the middle to what it looks at, along each axis, in halves of the files' size.
    pub offset: [T; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub camera: Viewpoint<f64>,
    pub fov: f32,
    pub environment: Option<EnvironmentSetting>,
    /// Degrees by which the environment is turned, beside its own `rotation`.
    pub rotation: f32,
}

impl Views {
    /// `None` if the groups have no view.
    pub fn new(groups: Vec<ViewGroup>) -> Option<Views> {
        let add = |sum: &mut usize, group: &ViewGroup| {
            *sum += group.count;
            Some(*sum)
        };
        let ends: Vec<_> = groups.iter().scan(0, add).collect();
        ends.last().is_some_and(|&count| count > 0).then_some(Views { groups, ends })
    }

    pub fn count(&self) -> usize {
        self.ends[self.ends.len() - 1]
    }

    pub fn groups(&self) -> &[ViewGroup] {
        &self.groups
    }

    /// They count from 1.
    pub fn get(&self, number: i64) -> Option<View> {
        let index = usize::try_from(number).ok()?.checked_sub(1)?;
        let place = self.ends.partition_point(|&end| end <= index);
        let group = self.groups.get(place)?;
        Some(group.draw(index + group.count - self.ends[place]))
    }

    pub fn iter(&self) -> impl Iterator<Item = View> {
        self.groups.iter().flat_map(|group| (0..group.count).map(|index| group.draw(index)))
    }
}

/// An environment to draw. The highest score wins (rendezvous hashing), so adding one changes only the views that it gets.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    environment: EnvironmentSetting,
    key: u64,
}

impl Candidate {
    /// A map goes by its file's name, so that a project can move.
    pub fn all_of(environments: Vec<EnvironmentSetting>) -> Vec<Candidate> {
        let mut namesakes = HashMap::new();
        let candidate = |environment| {
            let name = match &environment {
                EnvironmentSetting::Map { file, .. } => file.file_name().unwrap_or_default().to_owned(),
                _ => Default::default(),
            };
            let copy: u64 = *namesakes.entry(name.clone()).and_modify(|copies| *copies += 1).or_default();
            let hash = blake3::hash(&[&copy.to_le_bytes(), name.as_encoded_bytes()].concat());
            Candidate { environment, key: u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]) }
        };
        environments.into_iter().map(candidate).collect()
    }

    fn score(&self, lot: f64) -> u64 {
        let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        mix(mix(mix(lot.to_bits()) ^ self.key))
    }
}

impl View {
    pub fn map(&self) -> Option<&Path> {
        if let Some(EnvironmentSetting::Map { file, .. }) = &self.environment { Some(file) } else { None }
    }
}

impl ViewGroup {
    pub fn draw(&self, index: usize) -> View {
        let [fov, rotation, lot, distance, margin, x, y, z] = self.uniforms(Some(index));
        let camera = match &self.camera {
            Viewpoint::Given(CameraSetting::LookAt { position, look_at, up, .. }) => {
                let fov = within(self.fov, fov) as f32;
                Viewpoint::Given(CameraSetting::LookAt { position: *position, look_at: *look_at, up: *up, fov })
            }
            Viewpoint::Given(named) => Viewpoint::Given(named.clone()),
            Viewpoint::Orbit(orbit) => {
                let [round, up] = self.direction(index);
                let [low, high] = orbit.elevation;
                // Even in its sine, so that views do not crowd at the poles.
                let sine = within(orbit.elevation.map(|degrees| libm::sin(degrees.to_radians())), up);
                Viewpoint::Orbit(Orbit {
                    azimuth: within(orbit.azimuth, round),
                    elevation: libm::asin(sine.clamp(-1.0, 1.0)).to_degrees().clamp(low, high),
                    distance: orbit.distance.map(|span| within(span, distance)),
                    margin: within(orbit.margin, margin),
                    offset: std::array::from_fn(|axis| within(orbit.offset[axis], [x, y, z][axis])),
                })
            }
        };
        View {
            camera,
            fov: within(self.fov, fov) as f32,
            environment: self.environments.iter().max_by_key(|it| it.score(lot)).map(|it| it.environment.clone()),
            rotation: within(self.rotation, rotation) as f32,
        }
    }

    /// The R2 sequence (Roberts 2018) with a random shift, so that however many views there are, they leave no gap.
    fn direction(&self, index: usize) -> [f64; 2] {
        const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
        let shift: [f64; 2] = self.uniforms(None);
        std::array::from_fn(|axis| (shift[axis] + STEPS[axis] * index as f64).fract())
    }

    /// From 0 up to 1: those of one view, or of the whole group.
    fn uniforms<const N: usize>(&self, index: Option<usize>) -> [f64; N] {
        let mut hasher = blake3::Hasher::new_keyed(self.seed.as_bytes());
        index.iter().for_each(|&index| _ = hasher.update(&(index as u64).to_le_bytes()));
        let mut words = [[0; 4]; N];
        hasher.finalize_xof().fill(words.as_flattened_mut());
        words.map(|word| f64::from(u32::from_le_bytes(word)) / (1u64 << 32) as f64)
    }
}

fn within([least, most]: Span, share: f64) -> f64 {
    least + (most - least) * share
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(count: usize, seed: &str) -> ViewGroup {
        let (azimuth, elevation, offset) = ([0.0, 360.0], [0.0, 90.0], [[0.0; 2]; 3]);
        ViewGroup {
            count,
            camera: Viewpoint::Orbit(Orbit { azimuth, elevation, distance: None, margin: [1.0, 2.0], offset }),
            fov: [30.0, 50.0],
            environments: Vec::new(),
            rotation: [0.0; 2],
            seed: blake3::hash(seed.as_bytes()),
        }
    }

    #[test]
    fn views_count_from_one_through_their_groups_and_more_of_them_keep_the_first() {
        let views = Views::new(vec![group(2, "a"), group(3, "b")]).unwrap();
        let numbered: Vec<_> = (0..=6).flat_map(|number| views.get(number)).collect();
        assert_eq!(numbered, views.iter().collect::<Vec<_>>());
        assert_eq!((numbered.len(), &numbered[2]), (5, &group(99, "b").draw(0)));
        assert_ne!(numbered[0], numbered[2]);
    }

    #[test]
    fn maps_are_drawn_evenly_and_a_new_one_changes_only_the_views_that_get_it() {
        let drawn = |names: &[&str]| {
            let map = |name: &&str| EnvironmentSetting::Map { file: name.into(), intensity: 1.0, rotation: 0.0 };
            let group = ViewGroup { environments: Candidate::all_of(names.iter().map(map).collect()), ..group(1, "a") };
            (0..1200).map(|index| group.draw(index).map().unwrap().display().to_string()).collect::<Vec<_>>()
        };
        let names = ["a.hdr", "b.hdr", "c.hdr", "more/c.hdr"];
        let (before, after) = (drawn(&names[1..]), drawn(&names));
        assert!(before.iter().zip(&after).all(|(before, after)| before == after || after == "a.hdr"));
        let counts = names.map(|name| after.iter().filter(|it| *it == name).count());
        assert!(counts.iter().all(|count| (250..350).contains(count)), "{counts:?}");
    }

    #[test]
    fn equal_parts_of_the_sphere_get_nearly_equal_shares_of_the_views() {
        let mut cells = [0; 16];
        for view in Views::new(vec![group(160, "a")]).unwrap().iter() {
            let Viewpoint::Orbit(Orbit { azimuth, elevation, .. }) = view.camera else { panic!("{view:?}") };
            cells[(azimuth / 90.0) as usize * 4 + (elevation.to_radians().sin() * 4.0) as usize] += 1;
        }
        assert!(cells.iter().all(|count| (7..=13).contains(count)), "{cells:?}");
    }
}
