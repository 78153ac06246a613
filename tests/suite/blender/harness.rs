//! Building a scene with Blender, and holding tilefarm's picture of it against Cycles'.

use std::path::{Path, PathBuf};

use crate::support::{Run, Running, Studio};

type Picture = Vec<Vec<[f32; 4]>>;

/// Limits on the errors of blocks of pixels. A block's is the difference in its worst channel over its brightest channel.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The side of a block, in pixels.
    pub block: usize,
    pub median: f32,
    /// For the worst mean over a square of blocks an eighth of the frame wide, so that one wrong tile of a chart shows.
    pub patch: f32,
}

impl Tolerance {
    /// For a picture without noise, such as a chart of emitting patterns.
    pub const PIXELS: Tolerance = Tolerance { block: 1, median: 0.005, patch: 0.03 };
    /// For one that is lit.
    pub const BLOCKS: Tolerance = Tolerance { block: 8, median: 0.03, patch: 0.15 };
}

pub fn python() -> PathBuf {
    std::env::var_os("TILEFARM_BLENDER").expect("set TILEFARM_BLENDER to a Python that has bpy").into()
}

/// A studio with `shot.blend`, which the function `name` of tests/blender/`area`.py has built.
pub fn build(area: &str, name: &str) -> Studio {
    let studio = Studio::new();
    run_kit(&studio, area, name, &["shot.blend"]);
    studio
}

/// `files` are the .blend and, if it is wanted, Cycles' picture. It gives the frame that the scene is at.
pub fn run_kit(studio: &Studio, area: &str, name: &str, files: &[&str]) -> i64 {
    let mut command = studio.program(python());
    command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blender/kit.py")).args([area, name]);
    let run = Running::start(command.args(files.iter().map(|file| studio.path(file)))).finish().succeeds();
    run.stderr.lines().find_map(|line| line.strip_prefix("frame ")?.parse().ok()).expect("the kit names the frame")
}

/// Builds a scene, renders its current frame with both, and compares. The pictures are `ours.exr` and `cycles.exr`.
#[track_caller]
pub fn assert_matches_cycles(area: &str, name: &str, tolerance: Tolerance) -> (Studio, Run) {
    let studio = Studio::new();
    let frame = run_kit(&studio, area, name, &["shot.blend", "cycles.exr"]);
    let run = studio.render(&format!("shot.blend --output ours.exr --frames={frame}")).succeeds();
    if let Err(difference) = compare(&studio.exr("cycles.exr"), &studio.exr("ours.exr"), tolerance) {
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{area}-{name}"));
        std::fs::create_dir_all(&kept).unwrap();
        for file in ["shot.blend", "cycles.exr", "ours.exr"] {
            std::fs::copy(studio.path(file), kept.join(file)).unwrap();
        }
        panic!("{area}.{name} is not Cycles' picture: {difference}; the files are in {}", kept.display());
    }
    (studio, run)
}

pub fn compare(expected: &Picture, actual: &Picture, tolerance: Tolerance) -> Result<(), String> {
    let [size, found] = [expected, actual].map(|picture| (picture[0].len(), picture.len()));
    if size != found {
        return Err(format!("its size is {found:?}, not {size:?}"));
    }
    let [expected, actual] = [expected, actual].map(|picture| block_means(picture, tolerance.block));
    let level = |block: &[f32; 4]| block[..3].iter().fold(0.0, |most, channel| channel.abs().max(most));
    let (columns, rows) = (expected[0].len(), expected.len());
    let mean = expected.concat().iter().map(level).sum::<f32>() / (columns * rows) as f32;
    if mean == 0.0 {
        return Err("Cycles' picture is black, so it shows nothing".into());
    }
    // A dark block's error is measured against the picture, since noise is most of what it has.
    let error = |(want, got): (&[f32; 4], &[f32; 4])| {
        let difference: [f32; 4] = std::array::from_fn(|channel| want[channel] - got[channel]);
        let error = (level(&difference) / level(want).max(0.2 * mean)).max(difference[3].abs());
        if got.iter().all(|channel| channel.is_finite()) { error } else { f32::INFINITY }
    };
    let errors: Vec<_> = expected.concat().iter().zip(&actual.concat()).map(error).collect();
    let mut lit: Vec<_> =
        errors.iter().zip(expected.concat()).filter(|(_, it)| level(it) > 0.0).map(|it| *it.0).collect();
    lit.sort_by(f32::total_cmp);

    let side = (columns / 8).clamp(1, rows);
    let patch = |(x, y): (usize, usize)| {
        let sum: f32 = (y..y + side).flat_map(|row| &errors[row * columns + x..][..side]).sum();
        (sum / (side * side) as f32, x * tolerance.block, y * tolerance.block)
    };
    let corners = (0..=rows - side).flat_map(|y| (0..=columns - side).map(move |x| (x, y)));
    let (median, (worst, x, y)) = (lit[lit.len() / 2], corners.map(patch).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap());
    match median <= tolerance.median && worst <= tolerance.patch {
        true => Ok(()),
        false => {
            Err(format!("the median error is {median:.4}, and the patch at {x}, {y} has {worst:.4}, for {tolerance:?}"))
        }
    }
}

fn block_means(picture: &Picture, side: usize) -> Picture {
    let mean = |rows: &[Vec<[f32; 4]>], left: usize| {
        let pixels: Vec<_> = rows.iter().flat_map(|row| row.iter().skip(left).take(side)).collect();
        std::array::from_fn(|channel| pixels.iter().map(|pixel| pixel[channel]).sum::<f32>() / pixels.len() as f32)
    };
    picture.chunks(side).map(|rows| (0..rows[0].len()).step_by(side).map(|left| mean(rows, left)).collect()).collect()
}

#[test]
fn one_wrong_tile_or_a_slight_cast_fails_a_comparison() {
    let picture = |color: &dyn Fn(usize, usize) -> f32| -> Picture {
        (0..64).map(|y| (0..64).map(|x| [color(x, y), 0.5, 0.5, 1.0]).collect()).collect()
    };
    let grey = picture(&|_, _| 0.5);
    for tolerance in [Tolerance::PIXELS, Tolerance::BLOCKS] {
        assert_eq!(compare(&grey, &picture(&|_, _| 0.501), tolerance), Ok(()));
        assert!(compare(&grey, &picture(&|_, _| 0.52), tolerance).is_err());
        assert!(compare(&grey, &picture(&|x, y| if x < 8 && y < 8 { 0.6 } else { 0.5 }), tolerance).is_err());
        assert!(compare(&grey, &picture(&|x, y| if x + y == 0 { f32::NAN } else { 0.5 }), tolerance).is_err());
    }
}

/// Each test is the function of that name in the script, which the module's own `run` calls.
macro_rules! in_python {
    ($script:literal: $($test:ident),* $(,)?) => {$(
        #[test]
        #[ignore = "needs Blender"]
        fn $test() {
            run($script, stringify!($test));
        }
    )*};
}
pub(super) use in_python;
