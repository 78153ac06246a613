use std::collections::BTreeMap;

use glam::{Affine3A, Vec2, Vec3};

use super::*;

const ROOM: usize = 1 << 20;

fn cage_of(positions: Vec<Vec3>, faces: &[&[u32]]) -> Cage {
    let face_sizes = faces.iter().map(|face| face.len() as u32).collect();
    Cage { positions, face_sizes, corner_verts: faces.concat(), ..Cage::default() }
}

fn cube_points() -> Vec<Vec3> {
    (0..8).map(|i| Vec3::from_array([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 }))).collect()
}

fn cube() -> Cage {
    cage_of(cube_points(), &[&[0, 2, 3, 1], &[4, 5, 7, 6], &[0, 1, 5, 4], &[2, 6, 7, 3], &[0, 4, 6, 2], &[1, 3, 7, 5]])
}

/// Closed, with triangles, quads and pentagons.
fn house() -> Cage {
    let points = [cube_points(), vec![Vec3::new(0.0, -1.0, 2.0), Vec3::new(0.0, 1.0, 2.0)]].concat();
    let walls: [&[u32]; 5] = [&[0, 2, 3, 1], &[0, 1, 5, 8, 4], &[2, 6, 9, 7, 3], &[0, 4, 6, 2], &[1, 3, 7, 5]];
    let roof: [&[u32]; 3] = [&[4, 8, 9, 6], &[5, 7, 9], &[5, 9, 8]];
    cage_of(points, &[&walls[..], &roof].concat())
}

fn square(half: f32) -> Cage {
    let points = surface::UNIT_SQUARE.map(|uv| (uv * 2.0 - 1.0).extend(0.0) * half);
    Cage { keeps_corners: true, ..cage_of(points.to_vec(), &[&[0, 1, 2, 3]]) }
}

fn at_level(cage: &Cage, level: u32) -> Diced {
    dice(cage, &Rate::Level(level), ROOM).unwrap()
}

fn adaptively(cage: &Cage, edge_length: impl Fn(Vec3) -> f32 + Sync) -> Diced {
    dice(cage, &Rate::Adaptive { edge_length: &edge_length, most_level: 12 }, ROOM).unwrap()
}

fn has_point(diced: &Diced, point: Vec3) -> bool {
    diced.positions.iter().any(|it| it.distance(point) < 1e-5)
}

/// From 0.02 to 5, with no order between one small cell and the next.
fn wild_length(seed: u32, point: Vec3) -> f32 {
    let cell = (point * 3.0).floor().as_ivec3().as_uvec3().to_array();
    let hash = cell.iter().fold(seed, |hash, it| (hash ^ it).wrapping_mul(0x9e37_79b9).rotate_left(15));
    0.02 * (1 << (hash % 9)) as f32
}

#[test]
fn a_cube_reaches_its_known_limit() {
    let diced = at_level(&cube(), 1);
    assert_eq!((diced.positions.len(), diced.triangles.len()), (26, 48));
    assert!(has_point(&diced, Vec3::splat(0.5)));
    assert!(has_point(&diced, Vec3::X * (68.0 / 81.0)));
    // By symmetry, these normals all point away from the centre.
    for (position, normal) in diced.positions.iter().zip(&diced.normals) {
        assert!(position.normalize().distance(*normal) < 1e-4, "{position} has {normal}");
    }
}

#[test]
fn normals_are_those_of_the_triangles() {
    let diced = at_level(&house(), 5);
    for triangle in &diced.triangles {
        let [a, b, c] = triangle.map(|point| diced.positions[point as usize]);
        let flat = (b - a).cross(c - a).normalize();
        assert!(triangle.iter().all(|&point| diced.normals[point as usize].dot(flat) > 0.98));
    }
}

#[test]
fn a_crease_goes_from_smooth_to_a_spline_of_its_own() {
    let creased = |sharpness| {
        let edge_creases = [[4, 5], [5, 7], [7, 6], [6, 4]].map(|edge| (edge, sharpness)).to_vec();
        at_level(&Cage { edge_creases, ..cube() }, 0)
    };
    assert!(has_point(&creased(10.0), Vec3::new(2.0 / 3.0, 2.0 / 3.0, 1.0)));
    let heights = [0.0, 0.5, 1.0, 2.5, 10.0].map(|sharpness| creased(sharpness).positions[7].z);
    assert!(heights.is_sorted_by(|a, b| a + 0.01 < *b), "{heights:?}");
    assert!(has_point(&at_level(&Cage { vertex_creases: vec![(7, 10.0)], ..cube() }, 0), Vec3::ONE));
}

#[test]
fn the_corners_of_a_boundary_are_rounded_unless_kept() {
    assert!(has_point(&at_level(&square(3.0), 1), Vec3::new(3.0, 3.0, 0.0)));
    let rounded = at_level(&Cage { keeps_corners: false, ..square(3.0) }, 1);
    assert!(has_point(&rounded, Vec3::new(2.0, 2.0, 0.0)));
    assert!(rounded.normals.iter().all(|normal| normal.z > 0.999));
}

#[test]
fn primvars_follow_the_surface_that_their_rule_names() {
    let mut cage = house();
    let by_point: Vec<f32> = cage.positions.iter().flat_map(|it| [1.0, it.x, it.y, it.z]).collect();
    let by_corner: Vec<f32> = cage.corner_verts.iter().map(|&point| cage.positions[point as usize].z).collect();
    cage.primvars = vec![
        Primvar { rule: Rule::PointSmooth, width: 4, values: by_point.clone() },
        Primvar { rule: Rule::PointLinear, width: 4, values: by_point },
        Primvar { rule: Rule::named("keep_boundaries").unwrap(), width: 1, values: by_corner.clone() },
        Primvar { rule: Rule::CornerLinear, width: 1, values: by_corner },
    ];
    let (smooth, linear) = (at_level(&cage, 2), at_level(&Cage { scheme: Scheme::Linear, ..cage.clone() }, 2));
    assert!(has_point(&linear, Vec3::ONE) && !has_point(&smooth, Vec3::ONE));
    for (index, surface) in [&smooth, &linear].into_iter().enumerate() {
        for (value, position) in smooth.primvars[index].chunks(4).zip(&surface.positions) {
            assert!(Vec3::from_slice(&value[1..]).distance(*position) < 1e-5);
        }
        for (value, &point) in smooth.primvars[2 + index].iter().zip(surface.triangles.as_flattened()) {
            assert!((value - surface.positions[point as usize].z).abs() < 1e-5);
        }
    }
}

#[test]
fn nothing_bleeds_across_a_seam() {
    let islands = (0..6).flat_map(|face| surface::UNIT_SQUARE.map(|uv| [uv.x + 10.0 * face as f32, uv.y]));
    let values: Vec<f32> = islands.flatten().collect();
    // An island's corner stays put, or is rounded as a boundary's is.
    for (rule, nearest) in [(Rule::KeepCorners, 0.0), (Rule::CornerSmooth, 1.0 / 3.0)] {
        let diced = at_level(&Cage { primvars: vec![Primvar { rule, width: 2, values: values.clone() }], ..cube() }, 2);
        let mut least = f32::MAX;
        for (corner, uv) in diced.primvars[0].chunks(2).enumerate() {
            let u = uv[0] - 10.0 * diced.triangle_faces[corner / 3] as f32;
            assert!((-1e-4..1.0001).contains(&u));
            least = least.min(u + uv[1]);
        }
        assert!((least - nearest).abs() < 1e-4, "{rule:?}: {least}");
    }
}

#[test]
fn a_closed_cage_stays_closed_under_a_wild_rate() {
    for seed in 0..8 {
        let cage = if seed % 2 == 0 { house() } else { cube() };
        let diced = adaptively(&cage, |point| wild_length(seed, point));
        let mut uses = BTreeMap::new();
        for &[a, b, c] in &diced.triangles {
            [(a, b), (b, c), (c, a)].into_iter().for_each(|edge| *uses.entry(edge).or_insert(0) += 1);
        }
        assert!(uses.iter().all(|(&(a, b), &count)| count == 1 && uses.contains_key(&(b, a))), "seed {seed}");
        assert_eq!(diced.positions.len(), diced.triangles.len() / 2 + 2, "a sphere, with no unused point");
    }
}

#[test]
fn one_huge_quad_is_fine_near_and_coarse_far() {
    let wanted = |point: Vec3| 0.1 * point.distance(Vec3::new(7.0, -3.0, 1.0));
    let (diced, mut area) = (adaptively(&square(100.0), wanted), 0.0);
    for triangle in &diced.triangles {
        let [a, b, c] = triangle.map(|point| diced.positions[point as usize]);
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        assert!((0.4..2.5).contains(&(longest / wanted(a))), "{longest} at {a}");
        area += f64::from((b - a).cross(c - a).z.abs()) / 2.0;
    }
    assert!((area - 40_000.0).abs() < 1.0, "triangles overlap, or leave gaps: {area}");
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| adaptively(&house(), |point| 0.04 + 0.02 * point.x))
    };
    assert!(on(1) == on(5));
}

#[test]
fn too_many_triangles_are_refused_with_their_count() {
    assert!(dice(&cube(), &Rate::Level(3), 768).is_ok());
    assert_eq!(dice(&cube(), &Rate::Level(3), 767), Err(Error::TooManyTriangles { count: 768, most: 767 }));
    let Err(Error::TooManyTriangles { count, .. }) = dice(&cube(), &Rate::Level(16), 1000) else { panic!("diced") };
    assert!((count as f64 / (12_u64 << 32) as f64 - 1.0).abs() < 0.01, "{count}");
}

#[test]
fn bad_indices_and_lengths_are_errors() {
    for cage in [
        cage_of(cube_points(), &[&[0, 1, 8]]),
        Cage { face_sizes: vec![4; 7], ..cube() },
        Cage { edge_creases: vec![([0, 8], 1.0)], ..cube() },
        Cage { primvars: vec![Primvar { rule: Rule::CornerLinear, width: 1, values: vec![0.0; 8] }], ..cube() },
    ] {
        assert!(matches!(dice(&cage, &Rate::Level(1), ROOM), Err(Error::Damaged(_))));
    }
}

#[test]
fn any_tangle_of_faces_is_diced() {
    let mut state = 1_u64;
    let mut below = |limit: u32| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as u32 % limit
    };
    for round in 0..100 {
        let mut cage = Cage { positions: cube_points(), keeps_corners: round % 2 == 0, ..Cage::default() };
        cage.positions[0].x = [-1.0, f32::NAN, f32::INFINITY][round % 3];
        cage.face_sizes = (0..below(7)).map(|_| below(6)).collect();
        cage.corner_verts = (0..cage.face_sizes.iter().sum()).map(|_| below(5)).collect();
        cage.edge_creases = [f32::NAN, -1.0, 1.5].map(|sharpness| ([below(5), below(5)], sharpness)).to_vec();
        let values = cage.corner_verts.iter().map(|_| below(2) as f32).collect();
        cage.primvars = vec![Primvar { rule: Rule::KeepConcave, width: 1, values }];
        let diced = dice(&cage, &Rate::Adaptive { edge_length: &|_| 0.7, most_level: 2 }, ROOM).unwrap();
        for (face, &size) in (0..).zip(&cage.face_sizes) {
            assert_eq!(diced.triangle_faces.contains(&face), size >= 3);
        }
        assert!(diced.triangles.as_flattened().iter().all(|&point| (point as usize) < diced.positions.len()));
        assert!(diced.normals.iter().all(|normal| normal.is_normalized()));
    }
}

#[test]
fn a_pixel_grows_with_distance_and_out_of_view() {
    let size = |projection, point: [f32; 3]| {
        let (to_world, view_max) = (Affine3A::from_translation(Vec3::Z), Vec2::ONE);
        let (view_min, resolution) = (-view_max, [200; 2]);
        let camera = DicingCamera { to_world, projection, view_min, view_max, resolution, offscreen_scale: 4.0 };
        camera.pixel_size(Vec3::from(point) + Vec3::Z)
    };
    for (projection, point, expected) in [
        (DicingProjection::Perspective, [3.0, 0.0, -4.0], 0.05),
        (DicingProjection::Perspective, [4.0, 0.0, -3.0], 0.05 + 0.03 * 0.5_f32.sqrt()),
        (DicingProjection::Perspective, [0.0, 0.0, 5.0], 0.2),
        (DicingProjection::Orthographic, [0.5, 0.0, -9.0], 0.01),
        (DicingProjection::Orthographic, [3.0, 0.0, -9.0], 0.07),
        (DicingProjection::Panoramic, [0.0, 0.0, 5.0], 0.05),
    ] {
        assert!((size(projection, point) - expected).abs() < 1e-6, "{projection:?} at {point:?}");
    }
}
