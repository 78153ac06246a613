//! `output`: a job's images, and its movie.

use std::path::Path;

use super::shape::{Key, Shape, key};
use crate::job::model::{Job, Movie, Output, OutputFormat, clash};
use crate::job::paths::{self, Folders};
use crate::job::syntax::{Node, Problem};
use crate::scene::settings::EnvironmentSetting;

pub const MOVIE: Key = key(
    "movie",
    Shape::Map(&[
        key(
            "crf",
            Shape::Integer(1, 51),
            "23",
            "x264's constant rate factor. Lower is finer, and larger. Default: 18.",
        ),
        key(
            "frames",
            Shape::Frames,
            "1-240",
            "Those that it shows, where a run renders only some. Default: the job's.",
        ),
    ]),
    "{crf: 23}",
    "Settings of an .mp4 among the outputs.",
);

/// `job` has its frames and its environment already.
pub(super) fn read(root: &Node, folders: &Folders, job: &mut Job) -> Result<(), Problem> {
    if let Some(node) = root.get("output") {
        job.movie = movie(node, root.get(MOVIE.name), folders)?;
        add_images(node, folders, job)?;
    }
    if let Some(node) = root.get("denoise").filter(|_| job.denoise) {
        add_raw_outputs(node, job)?;
    }
    Ok(())
}

fn is_movie(item: &&Node) -> bool {
    paths::has_extension(item.as_text().unwrap_or_default().as_ref(), &["mp4"])
}

/// Each with its item of the list. A movie that has no other output to be made from gets PNGs beside it.
pub fn images<'a>(list: &'a Node, folders: &Folders) -> Result<Vec<(Output, &'a Node)>, Problem> {
    if list.items().iter().all(|item| is_movie(&item)) {
        let path = folders.own_path(&list.items()[0]);
        let beside = Output::defaults(path.parent().unwrap_or(&path), path.file_stem().unwrap_or_default());
        return Ok(beside.into_iter().filter(|it| it.format == OutputFormat::Png).map(|it| (it, list)).collect());
    }
    list.items().iter().filter(|item| !is_movie(item)).map(|item| Ok((folders.output(item)?, item))).collect()
}

fn movie(list: &Node, settings: Option<&Node>, folders: &Folders) -> Result<Option<Movie>, Problem> {
    let mut movies = list.items().iter().filter(is_movie);
    let Some(item) = movies.next() else { return Ok(None) };
    if let Some(second) = movies.next() {
        return Err(second.problem("a job makes one movie; remove one of the two"));
    }
    if item.as_text().is_some_and(|text| text.contains('#')) {
        return Err(item.problem("a movie holds every frame, so its name has no frame number; remove the `#`"));
    }
    Ok(Some(Movie {
        path: folders.own_path(item),
        frames: settings.and_then(|it| it.frames("frames")),
        is_override: item.is_override(),
        crf: settings.and_then(|it| it.integer("crf")).unwrap_or(18),
    }))
}

fn add_raw_outputs(node: &Node, job: &mut Job) -> Result<(), Problem> {
    let copies: Vec<_> = job.outputs.iter().map(Output::raw_copy).collect();
    job.outputs.iter_mut().for_each(|output| output.is_denoised = true);
    job.outputs.extend(copies);
    match clash::shared_paths(&[job]).first() {
        Some((_, path)) => {
            Err(node.problem(format!("`denoise` keeps a raw image in {}; rename that output", path.display())))
        }
        None => Ok(()),
    }
}

fn add_images(node: &Node, folders: &Folders, job: &mut Job) -> Result<(), Problem> {
    job.outputs.clear();
    for (output, item) in images(node, folders)? {
        let pattern = output.pattern();
        if (job.frames.count() > 1 || job.wants_all_frames) && !output.is_numbered() {
            let name = pattern.file_name().map(Path::new).unwrap_or(&pattern);
            let numbered = name.with_extension(format!("####.{}", name.extension().unwrap_or_default().display()));
            let count = if job.wants_all_frames { "the".into() } else { job.frames.count().to_string() };
            let (name, numbered) = (name.display(), numbered.display());
            let message = format!("all {count} frames would go to `{name}`; did you mean `{numbered}`?");
            return Err(item.problem(message));
        }
        if let Some(EnvironmentSetting::Map { file, .. }) = &job.environment
            && paths::real(file) == paths::real(&pattern)
        {
            return Err(item.problem("this output is the job's own environment map; give it another name"));
        }
        job.outputs.push(output);
    }
    if let Some((_, path)) = clash::shared_paths(&[job]).first() {
        return Err(node.problem(format!("two outputs would both write {}; rename one", path.display())));
    }
    job.checkpoint.dir = job.outputs[0].folder().join(".checkpoints");
    Ok(())
}
