//! The table of manifest keys: what each is called, what it takes and what it means.
//!
//! A new key gets a row here, a field in `model`, a line in `build`, a row in docs/manifest.md, and an entry in the test
//! of what each key invalidates, in `identity`. Tests hold them together.

use super::files::PRECISIONS;
use super::shape::{Key, MAX_SIDE, Shape, key};
use super::stage::{CAMERA, ENVIRONMENT, NEUTRAL};
use super::{compositing, external, lights, models, optics, outputs, rays, shot, views};
use crate::job::model::{Channels, ColorSpace, ExrCompression, Filter, Order, View};

pub const MAX_PIXELS: u64 = 1 << 28;
const MAX_SAMPLES: u64 = 1 << 24;
const MAX_BOUNCES: u64 = 1024;

pub const LIGHT_UNITS: [&str; 3] = ["auto", "photometric", "unitless"];

pub const MANIFEST: &[Key] = &[
    shot::SCENE,
    models::MODELS,
    models::ONLY,
    models::SHARE,
    shot::UP_AXIS,
    shot::NORMALIZE,
    shot::OWN_LIGHTS,
    shot::GLTF_SCENE,
    shot::CLIP,
    shot::VARIANT,
    shot::IGNORE_EXTENSIONS,
    external::BLENDER_SCENE,
    external::VIEW_LAYER,
    external::TRUST_SCRIPTS,
    external::VARIANTS,
    external::RENDER_SETTINGS,
    external::MASK,
    external::SUBDIVISION_LEVEL,
    external::EXPORT_TIMEOUT,
    shot::MISSING_TEXTURES,
    external::UNSUPPORTED,
    lights::LIGHTS,
    lights::FILE_LIGHTS,
    shot::GROUND,
    shot::MATERIALS,
    rays::OBJECTS,
    shot::TURNTABLE,
    key(
        "camera",
        Shape::Either(&[Shape::Name, Shape::Map(CAMERA)]),
        "Main",
        "A camera's name, or a camera of your own. Default: the scene's first, else one that frames the scene.",
    ),
    views::VIEWS,
    views::SCENE_FRAME,
    optics::CLIPPING,
    optics::DEPTH_OF_FIELD,
    optics::MOTION_BLUR,
    key(
        "environment",
        Shape::Either(&[Shape::Choice(&[NEUTRAL]), Shape::Path, Shape::Map(ENVIRONMENT)]),
        "{file: sky.hdr}",
        "Light from all around: a map, a colour, or `neutral` for a grey studio. Default: none, but a scene with no \
         light gets the neutral one.",
    ),
    key(
        "frames",
        Shape::Either(&[Shape::Choice(&["all"]), Shape::Frames]),
        "1-48",
        "Such as 1-48, 1,5,10-20, 1-100:2 for every second frame, or all for the whole animation. Default: 1.",
    ),
    key(
        "order",
        Shape::Choice(&Order::WORDS),
        "spread",
        "With spread, the first, the last and the middle frame come first, so that a mistake shows early. Default: increasing.",
    ),
    key("fps", Shape::Number(0.001, 1e6), "30", "Frame N shows the scene at N / fps seconds. Default: 24."),
    key("resolution", Shape::Resolution, "[1280, 720]", "Width and height in pixels. Default: [1920, 1080]."),
    key(
        "crop",
        Shape::Map(CROP),
        "{x: 800, y: 400, width: 320, height: 240}",
        "The only part of the frame that is rendered, in pixels from its top left. Default: all of it.",
    ),
    key("samples", Shape::Integer(1, MAX_SAMPLES), "1024", "Paths traced for each pixel. Default: 256."),
    key(
        "time_limit",
        Shape::Duration,
        "5m",
        "After this long, a frame is written with the samples that it has, as with --time-limit. Default: 0, which is off.",
    ),
    key(
        "noise_threshold",
        Shape::Number(0.0, 1.0),
        "0.05",
        "Stops sampling where the noise is under this share of the brightness, so `samples` is the most that a pixel \
         takes. Default: 0, which is off.",
    ),
    key(
        "denoise",
        Shape::Bool,
        "true",
        "Denoises every output with Open Image Denoise, and keeps the raw image as NAME.raw.EXTENSION. Default: false.",
    ),
    key(
        "max_bounces",
        Shape::Integer(0, MAX_BOUNCES),
        "16",
        "Scattering events on a path: 0 shows emitters only, and 1 is direct light. Default: 8.",
    ),
    rays::BOUNCES,
    rays::FILTER_GLOSSY,
    rays::CAUSTICS,
    key(
        "guiding",
        Shape::Bool,
        "false",
        "Learn where the light comes from before rendering each frame. Default: true.",
    ),
    key("seed", Shape::Integer(0, u64::MAX), "7", "Picks the pattern of the noise. Default: 0."),
    key("filter", Shape::Choice(&Filter::WORDS), "box", "The pixel filter. Default: blackman-harris."),
    key(
        "filter_width",
        Shape::Number(0.01, 10.0),
        "2",
        "The filter's width in pixels, as Blender gives it. Default: 1.5, or 2 for gaussian and 1 for box.",
    ),
    key("exposure", Shape::Number(-64.0, 64.0), "1.5", "In stops: each one doubles the brightness. Default: 0."),
    key(
        "light_units",
        Shape::Choice(&LIGHT_UNITS),
        "photometric",
        "How to read the scene's punctual lights. Default: auto, which is photometric for a file that Blender wrote.",
    ),
    key(
        "tile_size",
        Shape::Either(&[Shape::Choice(&["auto"]), Shape::Integer(1, MAX_SIDE)]),
        "64",
        "The side of a tile in pixels. It never changes the image. Default: auto.",
    ),
    key(
        "output",
        Shape::OneOrMore(&Shape::Path),
        "renders/kitchen.####.exr",
        "Where frames go. The extension picks the format, a run of # is the frame number, and {job} is the job's name. \
         An .mp4 is a movie of them all. \
         Default: output/NAME.####.exr and .png, after the name of the job's file.",
    ),
    key(
        "view",
        Shape::Choice(&View::WORDS),
        "agx",
        "How radiance is shown in any output but an EXR. Default: srgb, which clips at 1, or for a Blender scene its \
         own. The others roll highlights off.",
    ),
    key(
        "channels",
        Shape::Choice(&Channels::WORDS),
        "rgb",
        "Of any output but an EXR. Default: auto, which is rgba where the film has alpha, and otherwise rgb.",
    ),
    key("dither", Shape::Number(0.0, 16.0), "0", "The width, in codes, of the noise that hides banding. Default: 1."),
    key("exr", Shape::Map(EXR), "{precision: half}", "Settings of EXR outputs."),
    key("png", Shape::Map(DEPTH), "{bits: 16}", "Settings of PNG outputs."),
    key("tiff", Shape::Map(DEPTH), "{bits: 16}", "Settings of TIFF outputs."),
    key("jpeg", Shape::Map(JPEG), "{quality: 80}", "Settings of JPEG outputs."),
    outputs::MOVIE,
    compositing::PASSES,
    compositing::LIGHT_GROUPS,
    compositing::CRYPTOMATTE_LEVELS,
    compositing::TRANSPARENT,
    rays::TRANSPARENT_GLASS,
    compositing::HOLDOUTS,
    compositing::ALPHA_THRESHOLD,
    compositing::MIST,
    compositing::CLAMP,
    rays::CLAMP_DIRECT,
    key("checkpoint", Shape::Map(CHECKPOINT), "{every: 2m}", "How work in progress is saved."),
];

const CROP: &[Key] = &[
    key("x", Shape::Integer(0, MAX_SIDE), "800", "The first column. Default: 0."),
    key("y", Shape::Integer(0, MAX_SIDE), "400", "The first row. Default: 0."),
    key("width", Shape::Integer(1, MAX_SIDE), "320", "Default: up to the frame's right edge."),
    key("height", Shape::Integer(1, MAX_SIDE), "240", "Default: down to the frame's lower edge."),
];

const EXR: &[Key] = &[
    key("precision", Shape::Choice(&PRECISIONS), "half", "32 or 16 bits a value. Default: float."),
    key("compression", Shape::Choice(&ExrCompression::WORDS), "piz", "Those after piz lose detail. Default: zip."),
    key("color_space", Shape::Choice(&ColorSpace::WORDS), "acescg", "Both are linear. Default: rec709."),
];

const DEPTH: &[Key] = &[key("bits", Shape::Integer(8, 16), "16", "8 or 16 bits a value. Default: 8.")];

const JPEG: &[Key] = &[key("quality", Shape::Integer(1, 100), "80", "Higher is finer, and larger. Default: 92.")];

const CHECKPOINT: &[Key] = &[
    key("every", Shape::Duration, "2m", "The time between saves. Default: 30s."),
    key("keep", Shape::Bool, "true", "Keep a finished frame's checkpoint, to add samples later. Default: false."),
    key("dir", Shape::Path, "checkpoints", "Where checkpoints go. Default: .checkpoints beside the first output."),
];
