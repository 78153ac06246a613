//! The trees that the packer builds, walked by the kernels' own source, against brute force in double precision.

use bytemuck::Zeroable;
use glam::{Affine3A, DVec3, Quat, Vec3};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::kernel::layout::{self, Frame, NONE};
use crate::pack::geometry::instances::{self, Placement};
use crate::pack::geometry::meshes::{GeometrySet, Piece};
use crate::pack::{Buffer, Pack};
use crate::scene::{ContentId, Mesh};

struct Dice(TestRng);

impl Dice {
    fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    fn number(&mut self) -> f32 {
        self.0.random_range(-1.0..1.0)
    }

    fn point(&mut self) -> Vec3 {
        Vec3::new(self.number(), self.number(), self.number())
    }
}

fn soup(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Mesh {
    let positions: Vec<Vec3> = triangles.into_iter().flatten().collect();
    let triangles = (0..positions.len() as u32 / 3).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
    Mesh { positions, triangles, ..Mesh::default() }
}

/// Small triangles, with long slivers among them for the builder to cut.
fn clutter(dice: &mut Dice, count: usize) -> Mesh {
    soup((0..count).map(|index| {
        let (at, reach) = (dice.point(), if index % 20 == 0 { 1.5 } else { 0.1 });
        [at, at + dice.point() * reach, at + dice.point() * 0.1]
    }))
}

/// One level if there are no `places`.
fn pack(mesh: &Mesh, places: &[Affine3A]) -> Pack {
    let piece = Piece {
        mesh,
        id: ContentId([0; 32]),
        transform: Affine3A::IDENTITY,
        deformation: None,
        material: 0,
        has_lights: false,
        textured: false,
    };
    let set = GeometrySet::build(&[vec![piece]], vec![None]).unwrap();
    let mut pack = Pack { frame: Frame::zeroed(), buffers: std::array::from_fn(|_| Buffer::empty()) };
    [pack.buffers[layout::SLOT_NODES as usize], pack.buffers[layout::SLOT_TRIANGLES as usize], _, _] = set.buffers;
    if !places.is_empty() {
        let place = |&transform| Placement {
            is_baked: false,
            members: &[],
            shape: set.shapes[0],
            set: 0,
            transform,
            track: None,
            material: NONE,
            first_light: NONE,
        };
        (pack.buffers[layout::SLOT_INSTANCE_NODES as usize], pack.buffers[layout::SLOT_INSTANCES as usize]) =
            instances::pack(&places.iter().map(place).collect::<Vec<_>>()).unwrap();
        pack.frame.features = layout::FEATURE_INSTANCES;
    }
    pack
}

/// The nearest hit on triangles whose edges are moved outwards by `margin`, in barycentric units.
fn brute_force(triangles: &[[DVec3; 3]], origin: DVec3, direction: DVec3, margin: f64) -> f64 {
    let distance = |&[a, b, c]: &[DVec3; 3]| {
        let volume = |x: DVec3, y: DVec3| x.cross(y).dot(direction);
        let whole = volume(b - a, c - a);
        let (u, v) = (volume(origin - a, c - a) / whole, volume(b - a, origin - a) / whole);
        let t = (b - a).cross(c - a).dot(a - origin) / whole;
        (u.min(v).min(1.0 - u - v) >= -margin && t > 0.0).then_some(t)
    };
    triangles.iter().filter_map(distance).fold(f64::INFINITY, f64::min)
}

/// Returns how many of the rays hit.
fn check_rays(mesh: &Mesh, places: &[Affine3A], rays: &[(Vec3, Vec3)]) -> usize {
    let pack = pack(mesh, places);
    let places = if places.is_empty() { &[Affine3A::IDENTITY] } else { places };
    let corners = |place: &Affine3A, triangle: &[u32; 3]| {
        triangle.map(|i| place.transform_point3(mesh.positions[i as usize]).as_dvec3())
    };
    let triangles: Vec<_> =
        places.iter().flat_map(|place| mesh.triangles.iter().map(move |t| corners(place, t))).collect();
    let hits = |&&(origin, direction): &&(Vec3, Vec3)| {
        let found = pack.on_host().probe(origin.into(), direction.into(), false);
        assert!(
            pack.on_host().in_each_build().all(|scene| scene.probe(origin.into(), direction.into(), false) == found)
        );
        assert_eq!(found.is_some(), pack.on_host().probe(origin.into(), direction.into(), true).is_some());
        let [least, most] =
            [1e-3, -1e-3].map(|margin| brute_force(&triangles, origin.as_dvec3(), direction.as_dvec3(), margin));
        let distance = found.map_or(f64::INFINITY, f64::from);
        assert!(
            least * 0.999 - 1e-5 <= distance && distance <= most * 1.001 + 1e-5,
            "{origin} {direction}: {distance} for {most}"
        );
        found.is_some()
    };
    rays.iter().filter(hits).count()
}

/// A quarter of them run along an axis.
fn rays(dice: &mut Dice, count: usize) -> Vec<(Vec3, Vec3)> {
    let axes = [Vec3::X, -Vec3::Y, Vec3::Z, -Vec3::X, Vec3::Y, -Vec3::Z];
    (0..count).map(|i| (dice.point(), if i % 4 == 0 { axes[i / 4 % 6] } else { dice.point().normalize() })).collect()
}

#[test]
fn the_tree_finds_what_brute_force_finds() {
    let mut dice = Dice::new();
    for (count, least_hits) in [(0, 0), (1, 0), (3, 0), (40, 1), (1500, 100)] {
        let hits = check_rays(&clutter(&mut dice, count), &[], &rays(&mut dice, 400));
        assert!(hits >= least_hits, "{hits} rays hit {count} triangles");
    }
}

#[test]
fn two_levels_find_what_brute_force_finds_under_any_transform() {
    let mut dice = Dice::new();
    let mesh = clutter(&mut dice, 40);
    for (count, least_hits) in [(1, 0), (2, 1), (40, 50)] {
        let mut place = || {
            let scale = dice.point().map(|side| side + 0.3f32.copysign(side));
            Affine3A::from_scale_rotation_translation(scale, Quat::from_scaled_axis(dice.point() * 3.0), dice.point())
        };
        let places: Vec<_> = (0..count).map(|_| place()).collect();
        assert!(check_rays(&mesh, &places, &rays(&mut dice, 400)) >= least_hits);
    }
}

#[test]
fn coincident_and_nested_triangles_overflow_no_stack() {
    let triangle = [Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
    let shrinking = (0..1000).map(|step| triangle.map(|corner| (corner + Vec3::Z) * 0.98f32.powi(step - 500)));
    for mesh in [soup([triangle; 3000]), soup(shrinking)] {
        assert!(check_rays(&mesh, &[], &rays(&mut Dice::new(), 100)) > 5);
    }
}

#[test]
fn no_ray_escapes_a_closed_mesh_through_an_edge_or_a_corner() {
    let mut faces: Vec<[Vec3; 3]> = (0..8)
        .map(|octant| std::array::from_fn(|axis| Vec3::AXES[axis] * if octant >> axis & 1 == 0 { 1.0 } else { -1.0 }))
        .collect();
    for _ in 0..4 {
        let quarter = |[a, b, c]: [Vec3; 3]| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        faces = faces.into_iter().flat_map(quarter).collect();
    }
    let mut dice = Dice::new();
    for centre in [Vec3::ZERO, Vec3::new(1000.0, -300.0, 70.0)] {
        let faces: Vec<_> = faces.iter().map(|face| face.map(|corner| corner + centre)).collect();
        let pack = pack(&soup(faces.clone()), &[]);
        for target in faces.iter().flat_map(|&[a, b, c]| [a, (a + b) / 2.0, b.lerp(c, 0.3)]) {
            for origin in [centre, centre + dice.point() / 2.0] {
                assert!(
                    pack.on_host().distance(origin.into(), (target - origin).into()).is_some(),
                    "{origin} {target}"
                );
            }
        }
    }
}

#[test]
fn a_tree_is_the_same_at_any_number_of_threads() {
    let mesh = clutter(&mut Dice::new(), 20_000);
    let hashes = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| pack(&mesh, &[])).buffers.map(|buffer| buffer.hash())
    };
    assert_eq!(hashes(1), hashes(5));
}
