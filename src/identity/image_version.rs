//! A job's image version: the latest change to the converged image of any feature that it uses.
//!
//! A release that changes what some feature converges to adds a row to [`REVISIONS`]. Jobs with that feature then start
//! their unfinished frames again, and all others resume. A change that moves only the noise needs no row, and nor does
//! a feature that earlier releases refuse.

use super::revised::{geometry, materials};
use crate::film::ImageVersion;
use crate::job::Job;
use crate::scene::StagedScene;
use crate::scene::source::ImportFeature;

struct Revision {
    /// One more than that of the row before. The first is 2.
    version: u32,
    /// A few words, as in the table in docs/formats.md.
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for readers, and a test compares it with the docs"))]
    change: &'static str,
    /// Whether the job's image may have changed. Once released, it must go on giving the same answers.
    applies: fn(&Job, &StagedScene) -> bool,
}

/// Oldest first. They are asked from the newest back, so a slow question should come early.
const REVISIONS: &[Revision] = &[
    Revision {
        version: 2,
        change: "Float textures keep their range, and are linear",
        applies: |_, scene| imports(scene, ImportFeature::FloatTexture),
    },
    Revision {
        version: 3,
        change: "A colour image's own gamma, profile or primaries are followed",
        applies: |_, scene| imports(scene, ImportFeature::TaggedColorSpace),
    },
    Revision {
        version: 4,
        change: "An infinite texel of an environment map is at least 65,504",
        applies: |_, scene| imports(scene, ImportFeature::InfiniteEnvironment),
    },
    Revision {
        version: 5,
        change: "KTX2 textures are read",
        applies: |_, scene| imports(scene, ImportFeature::BasisTexture),
    },
    Revision { version: 6, change: "UDIM sets are read", applies: |_, scene| imports(scene, ImportFeature::UdimSet) },
    Revision {
        version: 7,
        change: "`Tr 1` with no `d` is opaque",
        applies: |_, scene| imports(scene, ImportFeature::OpaqueTr),
    },
    Revision {
        version: 8,
        change: "Every file of an `mtllib` list that is there is read",
        applies: |_, scene| imports(scene, ImportFeature::IrregularMtllib),
    },
    Revision {
        version: 9,
        change: "Of two faces in one plane, the one that faces the ray is seen",
        applies: geometry::has_opposed_faces,
    },
    Revision { version: 10, change: "Cameras clip at their near and far planes", applies: geometry::is_clipped },
    Revision {
        version: 11,
        change: "Depth, position and motion go by an alpha threshold",
        applies: materials::has_blended_depth,
    },
    Revision { version: 12, change: "A coat darkens the emission under it", applies: materials::has_glowing_coat },
    Revision {
        version: 13,
        change: "Light samples are absorbed inside a tinted solid",
        applies: materials::has_absorbing_solid,
    },
    Revision { version: 14, change: "Solids nest", applies: materials::has_nested_solids },
    Revision {
        version: 15,
        change: "Light samples pass through thin clear glass",
        applies: materials::has_see_through_glass,
    },
    Revision {
        version: 16,
        change: "Smooth meshes have no stepped shadow terminator",
        applies: geometry::has_smooth_mesh,
    },
    Revision {
        version: 17,
        change: "A scene far from the origin keeps its shape",
        applies: |_, scene| scene.summary().is_far,
    },
    Revision {
        version: 18,
        change: "Skins and morph targets blur as they deform",
        applies: |job, scene| job.motion_blur.is_some() && scene.summary().deforms,
    },
    Revision {
        version: 19,
        change: "A fast spin gets more steps of motion blur",
        applies: |_, scene| scene.has_extra_steps(),
    },
    Revision { version: 20, change: "Iridescence is read", applies: materials::has_iridescence },
];

/// That of every job whose scene is the exporter's, which must be known without the scene. A release that changes what any of
/// them converges to sets it to the version of its new row.
pub const EXTERNAL_IMAGE_VERSION: ImageVersion = ImageVersion::FIRST;

fn imports(scene: &StagedScene, feature: ImportFeature) -> bool {
    scene.summary().import_features.contains(&feature)
}

pub fn image_version(job: &Job, scene: &StagedScene) -> ImageVersion {
    if job.external.is_some() { EXTERNAL_IMAGE_VERSION } else { latest_that_applies(REVISIONS, job, scene) }
}

fn latest_that_applies(revisions: &[Revision], job: &Job, scene: &StagedScene) -> ImageVersion {
    let latest = revisions.iter().rev().find(|revision| (revision.applies)(job, scene));
    latest.map_or(ImageVersion::FIRST, |revision| ImageVersion(revision.version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_has_the_version_of_the_latest_change_to_a_feature_that_it_uses() {
        let revisions = [
            Revision { version: 2, change: "deep bounces", applies: |job, _| job.max_bounces > 20 },
            Revision { version: 3, change: "seeds", applies: |job, _| job.seed != 0 },
            Revision { version: 4, change: "skins", applies: |_, scene| scene.summary().deforms },
        ];
        let version = |max_bounces, seed| {
            let job = Job { max_bounces, seed, ..Job::of_scene("shot.gltf".as_ref()) };
            latest_that_applies(&revisions, &job, &Job::of_white_sky().load_scene().unwrap()).0
        };
        assert_eq!([version(8, 0), version(32, 0), version(8, 1), version(32, 1)], [1, 2, 3, 3]);
    }

    #[test]
    fn the_revisions_count_up_from_two_and_the_docs_list_them() {
        let docs = include_str!("../../docs/formats.md");
        let table = docs.split_once("| Image version | What changed |").unwrap().1.lines().skip(2);
        let listed: Vec<_> = table.take_while(|line| line.starts_with('|')).skip(1).collect();
        let rows: Vec<_> = REVISIONS.iter().map(|it| format!("| {} | {} |", it.version, it.change)).collect();
        assert_eq!(listed, rows);
        assert!(REVISIONS.iter().zip(2..).all(|(revision, next)| revision.version == next));
    }
}
