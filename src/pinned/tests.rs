use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::catalogue::PINS;
use super::*;
use crate::kernel::layout::FEATURES;
use crate::pack::Pack;

const PINS_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/pinned/pins.txt");

fn packs() -> Vec<(PinnedScene, Arc<Pack>)> {
    let with_pack = |scene: PinnedScene| {
        let pack = scene.pack().unwrap_or_else(|error| panic!("{}: {error}", scene.name));
        (scene, pack)
    };
    scenes().into_iter().map(with_pack).collect()
}

#[test]
fn the_cpu_gives_every_pinned_hash() {
    let packs = packs();
    let hashes: Vec<_> = packs.par_iter().map(|(_, pack)| hash(&render_on_host(pack, &units(pack)))).collect();
    assert_eq!(BTreeSet::from_iter(&hashes).len(), hashes.len(), "a scene's changes have no effect");
    let results = || packs.iter().map(|(scene, _)| scene).zip(&hashes);
    let moved: Vec<_> = results().filter(|(scene, hash)| scene.pin() != Some(hash)).map(|(it, _)| &it.name).collect();
    if std::env::var_os("TILEFARM_ACCEPT_PINS").is_some() {
        let lines: String = results().map(|(scene, hash)| format!("{} {hash}\n", scene.name)).collect();
        std::fs::write(PINS_FILE, lines).unwrap();
    }
    assert!(
        moved.is_empty(),
        "the sums of {moved:?} are not the pinned ones. If that is meant, run this with TILEFARM_ACCEPT_PINS=1, and \
         say in the commit whether only the noise moved. If the image did, add a revision to identity/image_version.rs"
    );
    assert_eq!(PINS.lines().count(), hashes.len(), "a pin has no scene");
}

#[test]
fn every_feature_is_used_by_one_scene_and_lacking_in_another() {
    let used: Vec<_> = packs().iter().map(|(_, pack)| pack.frame.features).collect();
    for (name, feature) in FEATURES {
        assert!(used.iter().any(|features| features & feature != 0), "no pinned scene has {name}");
        assert!(used.iter().any(|features| features & feature == 0), "every pinned scene has {name}");
    }
}
