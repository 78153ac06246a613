//! The nodes that look up images and measured lamps.

use glam::Vec3;

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::*;
use crate::shader::ies::Photometry;
use crate::shader::{Error, Float, Quantity, Result, Vector};

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let look_up = match node.kind() {
        "TexImage" => image_texture,
        "TexEnvironment" => environment_texture,
        "TexIES" => return Ok(Some(outputs!("Fac" => node.g.multiply(intensity(node)?, node.float("Strength")?)))),
        _ => return Ok(None),
    };
    let (color, alpha) = match node.property::<Option<u32>>("image")? {
        Some(image) => look_up(node, image, filter_flags(node, image)?)?,
        None => (Vec3::new(1.0, 0.0, 1.0).into(), Float::ONE),
    };
    Ok(Some(outputs!("Color" => color, "Alpha" => alpha)))
}

fn filter_flags(node: &Node, image: u32) -> Result<u32> {
    let record = node.context.images.get(image as usize);
    let record = record.ok_or_else(|| Error("its image is not in the export; export the scene again".into()))?;
    let filters = [("Linear", 0), ("Closest", IMAGE_CLOSEST), ("Cubic", IMAGE_CUBIC), ("Smart", IMAGE_CUBIC)];
    let traits = [
        (IMAGE_SRGB, record.may_be_srgb()),
        (IMAGE_PREMULTIPLIED, record.alpha_is_coverage()),
        (IMAGE_GREY_IS_OPAQUE, !record.packed),
    ];
    let flags = traits.into_iter().filter(|&(_, holds)| holds).map(|(flag, _)| flag).sum::<u32>();
    Ok(flags | node.choice("interpolation", &filters)?)
}

fn image_texture(node: &Node, image: u32, flags: u32) -> Result<(Vector, Float)> {
    let extensions = [("REPEAT", 0), ("EXTEND", IMAGE_EXTEND), ("CLIP", IMAGE_CLIP), ("MIRROR", IMAGE_MIRROR)];
    let (g, flags) = (node.g, flags | node.choice("extension", &extensions)?);
    let at = node.mapped_vector(|| g.uv(None))?;
    if node.property::<&str>("projection")? == "BOX" {
        let normal = g.to_object(g.normal(), Quantity::Normal);
        return Ok(g.box_image(image, flags, at, normal, node.property("projection_blend")?));
    }
    let projections = [("FLAT", PROJECTION_FLAT), ("SPHERE", PROJECTION_SPHERE), ("TUBE", PROJECTION_TUBE)];
    Ok(g.image(image, flags, node.choice("projection", &projections)?, at))
}

fn environment_texture(node: &Node, image: u32, flags: u32) -> Result<(Vector, Float)> {
    let projections = [("EQUIRECTANGULAR", PROJECTION_EQUIRECTANGULAR), ("MIRROR_BALL", PROJECTION_MIRROR_BALL)];
    let direction = node.mapped_vector(|| node.g.position())?;
    Ok(node.g.image(image, flags, node.choice("projection", &projections)?, direction))
}

fn intensity(node: &Node) -> Result<Float> {
    /// What Cycles gives in every direction if it has no profile.
    const WITHOUT_PROFILE: f32 = 100.0;
    let text = node.property::<Option<&str>>("ies")?.filter(|text| !text.is_empty());
    let Some(text) = text else { return Ok(WITHOUT_PROFILE.into()) };
    let (g, photometry) = match Photometry::read(text) {
        Ok(photometry) => (node.g, photometry),
        Err(cause) => {
            node.unsupported(format!("its IES profile is left out, since {cause}; get the file again from its maker"));
            return Ok(WITHOUT_PROFILE.into());
        }
    };
    let direction = node.linked_vector("Vector").unwrap_or_else(|| g.to_object(g.incoming(), Quantity::Normal));
    Ok(g.intensity(&photometry, direction))
}
