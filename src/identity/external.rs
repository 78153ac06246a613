//! The identity of a frame that the exporter evaluates.
//!
//! Its fingerprint goes by what the exporter is given, so it is known without the exporter, and an export shares it. What the exporter
//! makes of that may differ in its last bits from one time to the next, so samples also carry the hash of their export.

use std::fs::File;

use blake3::{Hash, Hasher};

use super::fields::Fields;
use crate::film::Fingerprint;
use crate::job::Job;
use crate::scene::settings::{EnvironmentSetting, LightGroup, Naming, ObjectOverride};
use crate::scene::{self, StagedScene};

/// The hash of the file of the job's own environment map.
pub(super) fn environment_content(job: &Job) -> Result<Option<Hash>, scene::Error> {
    let Some(EnvironmentSetting::Map { file, .. }) = &job.environment else { return Ok(None) };
    let hash = File::open(file).and_then(|file| Ok(Hasher::new().update_reader(file)?.finalize()));
    hash.map(Some).map_err(|cause| scene::Error(format!("cannot read {}: {cause}", file.display())))
}

/// The keys that pick things by name. What they pick follows from the content of the files.
pub(super) fn add_patterns(job: &Job, fields: &mut Fields) {
    job.compositing.holdouts.iter().for_each(|name| fields.text("holdout", name));
    for LightGroup { name, lights, materials, environment: _ } in &job.compositing.light_groups {
        fields.text("light_group", name);
        lights.iter().for_each(|name| fields.text("light", name));
        materials.iter().for_each(|name| fields.text("material", name));
    }
    for file in job.shot.files.iter().filter(|file| file.naming != Naming::AsInFile) {
        fields.text("naming", &file.naming.of(""));
    }
    for ObjectOverride { name, hidden_from } in &job.shot.objects {
        fields.text("object", name);
        fields.bytes("hidden_from", &[hidden_from.bits()]);
    }
}

/// Tells one evaluation of a frame from another: it covers the frame's export, and what is taken from the reference frame.
pub fn export_hash(job: &Job, scene: &StagedScene, frame: i64) -> Result<Fingerprint, scene::Error> {
    let (summary, metadata, mut fields) = (scene.summary(), scene.metadata_at(job.seconds(frame))?, Fields::default());
    metadata.inputs.evaluated.iter().for_each(|&content| fields.file(content));
    if job.shot.ground.is_some() || job.views.is_some() || summary.cameras.is_empty() {
        fields.numbers("bounds", &[summary.bounds.min.to_array(), summary.bounds.max.to_array()].concat());
    }
    scene
        .steps()
        .iter()
        .for_each(|steps| fields.numbers("steps", &[steps.of_transforms as f32, steps.of_shapes as f32]));
    fields.bytes("origins", bytemuck::cast_slice(&[summary.origin, metadata.origin]));
    fields.numbers("summary", &[summary.has_fixed_materials.into()]);
    Ok(fields.finish().into())
}
