//! `views`: cameras that are listed, or drawn from ranges.

use std::sync::Arc;

use super::shape::{Key, Shape, key};
use super::stage::{self, ENVIRONMENT, LOOK_AT, NEUTRAL, POSITION, UP, USUAL_FOV};
use crate::job::model::{Frames, Job, MAX_FRAMES};
use crate::job::paths::{self, Folders};
use crate::job::syntax::{Node, Problem, Value};
use crate::scene::settings::EnvironmentSetting;
use crate::scene::views::{Candidate, Orbit, Span, ViewGroup, Viewpoint, Views};

const COUNT: Shape = Shape::Integer(1, MAX_FRAMES as u64);
/// Those that a folder is searched for.
const MAP_EXTENSIONS: [&str; 2] = ["hdr", "exr"];

pub const VIEWS: Key = key(
    "views",
    Shape::Either(&[COUNT, Shape::AnyNumber(&Shape::Either(&[Shape::Name, Shape::Map(VIEW)]))]),
    "{count: 100, elevation: [0, 80]}",
    "Cameras on the still scene: a list of them, or a count to draw at random. Frame N is view N. Default: none.",
);
pub const SCENE_FRAME: Key = key(
    "scene_frame",
    Shape::Integer(0, u32::MAX as u64),
    "12",
    "The frame of a glTF animation that every view shows. Default: 1.",
);

/// One number, or the least and the most to draw.
macro_rules! span {
    ($least:expr, $most:expr) => {
        Shape::Either(&[Shape::Number($least, $most), Shape::Vector(2, $least, $most)])
    };
}

const VIEW: &[Key] = &[
    key("count", COUNT, "100", "How many views are drawn from these ranges. Default: 1."),
    key("camera", Shape::Name, "Main", "One of the scene's own cameras."),
    POSITION,
    LOOK_AT,
    UP,
    key("fov", span!(0.001, 179.0), "[30, 50]", "The vertical field of view, in degrees. Default: 40."),
    key(
        "azimuth",
        span!(-1e6, 1e6),
        "[-45, 45]",
        "Degrees from the front, anticlockwise from above. Default: [0, 360].",
    ),
    key("elevation", span!(-90.0, 90.0), "[-90, 90]", "Degrees above the horizon. Default: [5, 60]."),
    key(
        "margin",
        span!(0.01, 1000.0),
        "[1, 2]",
        "The frame's size, over the least that holds the files. Default: 1.08.",
    ),
    key("distance", span!(1e-6, 1e8), "2", "From the camera to what it looks at, in place of a margin."),
    key(
        "jitter",
        Shape::Number(0.0, 100.0),
        "0.5",
        "How far it may look from the middle; 1 is the files' edge. Default: 0.",
    ),
    key(
        "environment",
        // All but `hidden_from`, which holds for the whole job.
        Shape::OneOrMore(&Shape::Either(&[
            Shape::Choice(&[NEUTRAL]),
            Shape::Path,
            Shape::Map(ENVIRONMENT.split_at(5).0),
        ])),
        "[noon.hdr, dusk.hdr]",
        "An environment, or a list or a folder of them to draw from. Default: the job's.",
    ),
    key("rotation", span!(-1e6, 1e6), "[0, 360]", "Degrees by which the environment is turned. Default: 0."),
    key("seed", Shape::Integer(0, u64::MAX), "7", "Picks the views. Default: the job's."),
    key("per_model", Shape::Bool, "false", "Whether each of the `models` gets views of its own. Default: true."),
];

/// Gives `job` its views, and the frames that go with them.
pub(super) fn read(root: &Node, folders: &Folders, job: &mut Job) -> Result<(), Problem> {
    let group = |(place, node)| group(node, place, folders, job);
    let groups = root.list(VIEWS.name).iter().enumerate().map(group).collect::<Result<_, _>>()?;
    let Some((views, node)) = Views::new(groups).zip(root.get(VIEWS.name)) else {
        let stray = root.get(SCENE_FRAME.name).filter(|_| root.get(VIEWS.name).is_none());
        return stray.map_or(Ok(()), |it| Err(it.problem("`scene_frame` is for `views`; did you mean `frames`?")));
    };
    let count = views.count();
    if count > MAX_FRAMES {
        return Err(node.problem(format!("a job may have at most {MAX_FRAMES} views; split it into several")));
    }
    if let Some(camera) = root.get("camera") {
        return Err(camera.problem("a job has a `camera` or `views`, not both; make the camera one of the views"));
    }
    if root.frames("frames").is_none() {
        job.frames = Frames::of(1..=count as i64).expect("there is a view");
    }
    let shown_in_movie = root.get("movie").and_then(|movie| movie.get("frames"));
    for node in root.get("frames").into_iter().chain(shown_in_movie) {
        if let Value::Frames(frames) = &node.value
            && let Some(frame) = frames.iter().find(|frame| !(1..=count as i64).contains(frame))
        {
            return Err(node.problem(format!("frame N is view N, and the views are 1-{count}; remove frame {frame}")));
        }
    }
    (job.views, job.wants_all_frames) = (Some(Arc::new(views)), false);
    job.scene_frame = Some(root.integer(SCENE_FRAME.name).unwrap_or(1));
    Ok(())
}

/// `place` is the group's in the list, so that two with the same ranges differ.
fn group(node: &Node, place: usize, folders: &Folders, job: &Job) -> Result<ViewGroup, Problem> {
    const AIM: [&str; 3] = ["position", "look_at", "up"];
    const ORBIT: [&str; 5] = ["azimuth", "elevation", "margin", "distance", "jitter"];
    let refuse = |keys: &[&str], why: &str| match keys.iter().find_map(|key| Some((key, node.get(key)?))) {
        Some((key, stray)) => Err(stray.problem(format!("{why}, so it takes no `{key}`; remove that"))),
        None => Ok(()),
    };
    let span = |key| span(node, key);
    let named = node.text_or_key("camera");
    let camera = if let Some(name) = named {
        refuse(&[&AIM[..], &ORBIT, &["fov"]].concat(), "this view has one of the scene's cameras")?;
        Viewpoint::Given(stage::camera(name, job.shot.up_axis())?)
    } else if AIM.iter().any(|key| node.get(key).is_some()) {
        refuse(&ORBIT, "this view is placed by its `position`")?;
        Viewpoint::Given(stage::camera(node, job.shot.up_axis())?)
    } else {
        let (distance, jitter) = (span("distance")?, node.precise_number("jitter").unwrap_or(0.0));
        distance.map_or(Ok(()), |_| refuse(&["margin"], "this view has a `distance`"))?;
        Viewpoint::Orbit(Orbit {
            azimuth: span("azimuth")?.unwrap_or([0.0, 360.0]),
            elevation: span("elevation")?.unwrap_or([5.0, 60.0]),
            distance,
            margin: span("margin")?.unwrap_or([1.08; 2]),
            offset: [[-jitter, jitter]; 3],
        })
    };
    let model = job.model.as_ref().filter(|_| node.flag("per_model") != Some(false)).map_or("", |model| &model.name);
    let seed = node.integer("seed").unwrap_or(job.seed);
    let environments = node.list("environment").iter().map(|item| environments(item, folders));
    Ok(ViewGroup {
        count: node.as_integer().or(node.integer("count")).unwrap_or(1),
        camera,
        fov: span("fov")?.unwrap_or([USUAL_FOV.into(); 2]),
        environments: Candidate::all_of(environments.collect::<Result<Vec<_>, _>>()?.concat()),
        rotation: span("rotation")?.unwrap_or_default(),
        seed: blake3::hash(format!("views {seed} {place} {model}").as_bytes()),
    })
}

fn span(node: &Node, key: &str) -> Result<Option<Span>, Problem> {
    match node.precise_number(key).map(|number| [number; 2]).or(node.precise_vector(key)) {
        Some([first, second]) if first > second => {
            let wraps = matches!(key, "azimuth" | "rotation") && first - 360.0 < second;
            let across = wraps.then(|| format!(", or `[{}, {second}]` for the other way round", first - 360.0));
            let cure = format!("did you mean `[{second}, {first}]`{}?", across.unwrap_or_default());
            Err(node.get(key).unwrap_or(node).problem(format!("the least of `{key}` comes first; {cure}")))
        }
        span => Ok(span),
    }
}

/// A folder gives one for each map in it.
fn environments(item: &Node, folders: &Folders) -> Result<Vec<EnvironmentSetting>, Problem> {
    let file = item.as_text().filter(|text| *text != NEUTRAL).map(|_| item).or(item.get("file"));
    let Some((file, folder)) = file.map(|file| (file, folders.path(file))).filter(|(_, path)| path.is_dir()) else {
        return stage::environment(item, folders).map(|one| vec![one]);
    };
    let (intensity, rotation) = (item.number("intensity").unwrap_or(1.0), item.number("rotation").unwrap_or(0.0));
    let maps = paths::search(&folder, &MAP_EXTENSIONS).map_err(|why| file.problem(why))?;
    Ok(maps.into_iter().map(|file| EnvironmentSetting::Map { file, intensity, rotation }).collect())
}
