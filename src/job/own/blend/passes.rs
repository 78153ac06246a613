//! Blender's passes.

use crate::job::model::Pass;

/// Each of Blender's passes that we have, by the name of its property.
pub const PASSES: [(&str, &[Pass]); 21] = [
    ("z", &[Pass::Depth]),
    ("normal", &[Pass::Normal]),
    ("position", &[Pass::Position]),
    ("vector", &[Pass::Vector]),
    ("diffuse_direct", &[Pass::DiffuseDirect]),
    ("glossy_direct", &[Pass::GlossyDirect]),
    ("transmission_direct", &[Pass::TransmissionDirect]),
    ("volume_direct", &[Pass::VolumeDirect]),
    ("diffuse_indirect", &[Pass::DiffuseIndirect]),
    ("glossy_indirect", &[Pass::GlossyIndirect]),
    ("transmission_indirect", &[Pass::TransmissionIndirect]),
    ("volume_indirect", &[Pass::VolumeIndirect]),
    ("diffuse_color", &[Pass::DiffuseColor]),
    ("glossy_color", &[Pass::GlossyColor]),
    ("transmission_color", &[Pass::TransmissionColor]),
    ("emit", &[Pass::Emission]),
    ("environment", &[Pass::Environment]),
    ("mist", &[Pass::Mist]),
    ("shadow_catcher", &[Pass::ShadowCatcher]),
    ("cryptomatte_object", &[Pass::CryptomatteObject]),
    ("cryptomatte_material", &[Pass::CryptomatteMaterial]),
];
