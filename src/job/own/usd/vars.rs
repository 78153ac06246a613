//! Render vars. USD leaves their names to each renderer, so the common ones of several are known.

use serde_json::Value as Json;

use crate::job::model::Pass;

const PICTURE: [&str; 12] =
    ["color", "ci", "c", "rgba", "rgb", "beauty", "a", "alpha", "c.*", "c.*[lo]", "c.*l", "c.*[lob]"];

/// In lower case, and without a renderer's prefix. Our own names are known too.
const NAMES: [(Pass, &[&str]); 19] = [
    (Pass::Depth, &["z", "cameradepth", "pz", "hitpz"]),
    (Pass::Normal, &["n", "nn", "nworld", "hitn", "normals"]),
    (Pass::Position, &["p", "pworld", "hitp", "__pworld"]),
    (Pass::Albedo, &["basecolor", "base_color"]),
    (Pass::Motion, &["motionvector", "motionvectors", "dpdtime"]),
    (Pass::SampleCount, &["samplecount"]),
    (Pass::CryptomatteObject, &["cryptoobject", "crypto_object"]),
    (Pass::CryptomatteMaterial, &["cryptomaterial", "crypto_material"]),
    (Pass::Direct, &["c[dsv]l", "c.l"]),
    (Pass::Indirect, &["c[dsv][dsvob].*", "c..+l"]),
    (Pass::DiffuseDirect, &["c<rd>l", "cdl", "c<rd>[<l.>o]", "directdiffuse"]),
    (Pass::DiffuseIndirect, &["c<rd>.+l", "cd.+l", "c<rd>[ds]+[<l.>o]", "indirectdiffuse"]),
    (Pass::GlossyDirect, &["c<rg>l", "c<rs>l", "c<rs>[<l.>o]", "directspecular", "specular_direct"]),
    (Pass::GlossyIndirect, &["c<rg>.+l", "c<rs>.+l", "c<rs>[ds]+[<l.>o]", "indirectspecular", "specular_indirect"]),
    (Pass::TransmissionDirect, &["c<t.>l", "c<ts>l", "ctl"]),
    (Pass::TransmissionIndirect, &["c<t.>.+l", "c<ts>.+l", "ct.+l"]),
    (Pass::VolumeDirect, &["cvl"]),
    (Pass::VolumeIndirect, &["cv.+l"]),
    (Pass::Emission, &["co", "c[<l.>o]", "c[lo]", "emissive"]),
];

pub fn of(product: &Json) -> &[Json] {
    product["vars"].as_array().map_or(&[], Vec::as_slice)
}

fn source(var: &Json) -> String {
    let named = var["sourceName"].as_str().filter(|name| !name.is_empty()).or(var["name"].as_str());
    named.unwrap_or_default().rsplit(':').next().unwrap_or_default().to_lowercase()
}

pub fn is_picture(var: &Json) -> bool {
    PICTURE.contains(&source(var).as_str())
}

pub fn has_alpha(var: &Json) -> bool {
    let is_wide = var["dataType"].as_str().is_some_and(|kind| kind.contains('4'));
    is_picture(var) && (is_wide || ["a", "alpha", "rgba"].contains(&source(var).as_str()))
}

pub fn pass(var: &Json) -> Option<Pass> {
    let name = source(var);
    let known = NAMES.iter().find(|(_, names)| names.contains(&name.as_str())).map(|&(pass, _)| pass);
    known.or(Pass::ALL.into_iter().find(|pass| pass.word() == name && *pass != Pass::Aovs))
}
