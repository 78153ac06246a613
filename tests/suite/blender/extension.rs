//! The Blender extension, installed from its zip and driven by the scripts in tests/extension.

use std::path::Path;

use super::harness::{in_python, python};
use crate::support::{BINARY, Running, Studio};

fn run(script: &str, test: &str) {
    let studio = Studio::new();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/extension").join(script);
    let mut command = studio.program(python());
    Running::start(command.arg("-B").arg(script).arg(BINARY).arg(studio.path("")).arg(test)).finish().succeeds();
}

in_python!("checking.py":
    check_selects_the_objects_at_fault,
    check_tells_what_would_refuse_the_job,
    scripts_run_only_if_they_run_in_blender,
    a_bad_state_is_refused_with_its_cure,
);

in_python!("rendering.py":
    this_frame_arrives_as_radiance_and_spares_the_shot,
    a_frame_shows_its_progress_and_can_be_stopped,
    a_frame_that_fails_says_why,
);

in_python!("submitting.py":
    frames_arrive_as_the_shot_was_when_it_was_submitted,
    odd_names_and_relative_paths_survive_the_copy,
    baked_simulations_are_found,
    a_job_can_be_cancelled_and_resumed_at_any_stage,
    an_export_that_is_killed_is_shown_as_failed_and_can_be_resumed,
    a_job_that_is_still_exporting_outlives_blender,
    slurm_gets_the_job_and_gives_it_back,
    a_bundle_names_the_export_and_the_real_frames,
    the_order_and_the_movie_reach_the_manifest,
    an_old_job_is_not_resumed_over_a_later_ones_frames,
    stored_jobs_are_listed_in_a_project_that_has_moved,
    paths_that_a_manifest_would_misread_are_refused_or_escaped,
);
