//! The nodes that ask about the surface, the object and the view.

use glam::{Affine3A, Mat4};
use serde::Deserialize;

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::{MATH_SUBTRACT, OP_WIREFRAME, VECTOR_DISTANCE, VECTOR_REFLECT};
use crate::shader::inputs::inverse_or_zero;
use crate::shader::{Carrier, Float, Graph, MeshAttribute, Property, Quantity, Result, Vector};

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let g = node.g;
    Ok(Some(match node.kind() {
        "TexCoord" => texture_coordinates(node)?,
        "NewGeometry" => geometry(g),
        "UVMap" if is_from_instancer(node)? => outputs!("UV" => vector_of(g.property(Property::InstancerUv))),
        "UVMap" => outputs!("UV" => g.uv(node.property("uv_map")?)),
        "Attribute" => attribute(node)?,
        "VertexColor" => color_attribute(node)?,
        "ObjectInfo" => object_info(g),
        "ParticleInfo" => particle_info(g),
        "Tangent" => outputs!("Tangent" => tangent(node)?),
        "CameraData" => camera_data(g),
        "VectorTransform" => outputs!("Vector" => vector_transform(node)?),
        "Wireframe" => outputs!("Fac" => wireframe(node)?),
        "HairInfo" => hair_info(g),
        "PointInfo" => point_info(g),
        _ => return Ok(None),
    }))
}

fn vector_of([x, y, z, _]: [Float; 4]) -> Vector {
    Vector([x, y, z])
}

fn is_from_instancer(node: &Node) -> Result<bool> {
    Ok(node.property::<Option<bool>>("from_instancer")? == Some(true))
}

#[derive(Deserialize)]
struct OtherObject {
    /// By rows.
    matrix_world: [f32; 16],
}

fn texture_coordinates(node: &Node) -> Result<Outputs> {
    let g = node.g;
    let is_sky = g.carrier() == Carrier::Sky;
    let (generated, uv) = match is_from_instancer(node)? && !is_sky {
        true => (vector_of(g.property(Property::InstancerGenerated)), vector_of(g.property(Property::InstancerUv))),
        false => (g.generated(), g.uv(None)),
    };
    let object = match node.property::<Option<OtherObject>>("object")? {
        Some(other) => {
            let to_world = Affine3A::from_mat4(Mat4::from_cols_array(&other.matrix_world).transpose());
            g.transform(g.position(), inverse_or_zero(to_world))
        }
        None => g.object_position(),
    };
    let reflection =
        if is_sky { g.incoming() } else { g.vector_math(VECTOR_REFLECT, [g.scale(g.incoming(), -1.0), g.normal()]) };
    Ok(outputs!(
        "Generated" => generated,
        "Normal" => g.object_normal(),
        "UV" => uv,
        "Object" => object,
        "Camera" => g.to_camera(g.position(), if is_sky { Quantity::Vector } else { Quantity::Point }),
        "Window" => g.window(),
        "Reflection" => reflection,
    ))
}

fn geometry(g: &Graph) -> Outputs {
    outputs!(
        "Position" => g.position(),
        "Normal" => g.normal(),
        "Tangent" => g.tangent(),
        "True Normal" => g.true_normal(),
        "Incoming" => g.incoming(),
        "Parametric" => g.parametric(),
        "Backfacing" => g.backfacing(),
        "Pointiness" => g.attribute(MeshAttribute::Pointiness).number,
        "Random Per Island" => g.attribute(MeshAttribute::Island).number,
    )
}

fn attribute(node: &Node) -> Result<Outputs> {
    type Owner = Option<fn(String) -> Property>;
    const OWNERS: [(&str, Owner); 4] = [
        ("GEOMETRY", None),
        ("OBJECT", Some(Property::OfObject)),
        ("INSTANCER", Some(Property::OfInstancer)),
        ("VIEW_LAYER", Some(Property::OfViewLayer)),
    ];
    let (g, name) = (node.g, node.property::<String>("attribute_name")?);
    let (vector, number, alpha) = match node.choice("attribute_type", &OWNERS)? {
        Some(property) => {
            let parts = g.property(property(name));
            (vector_of(parts), g.dot(vector_of(parts), 1.0 / 3.0), parts[3])
        }
        None if name == "N" => (g.smooth_normal(), g.dot(g.smooth_normal(), 1.0 / 3.0), Float::ONE),
        None if name.ends_with(".tangent") => {
            let (tangent, _) = g.uv_tangent(name.strip_suffix(".tangent"));
            (tangent, g.dot(tangent, 1.0 / 3.0), Float::ONE)
        }
        None if name.ends_with(".tangent_sign") => {
            let (_, sign) = g.uv_tangent(name.strip_suffix(".tangent_sign"));
            (sign.into(), sign, Float::ONE)
        }
        None => {
            let value = g.attribute(standard_or_named(name));
            (value.vector, value.number, value.alpha)
        }
    };
    Ok(outputs!("Color" => vector, "Vector" => vector, "Fac" => number, "Alpha" => alpha))
}

/// Cycles keeps some names for what it works out itself.
fn standard_or_named(name: String) -> MeshAttribute {
    match name.as_str() {
        "uv" => MeshAttribute::Uv,
        "generated" => MeshAttribute::Generated,
        "vertex_color" => MeshAttribute::Color,
        "tangent" => MeshAttribute::Tangent(None),
        "pointiness" => MeshAttribute::Pointiness,
        "random_per_island" => MeshAttribute::Island,
        _ => MeshAttribute::Named(name),
    }
}

fn color_attribute(node: &Node) -> Result<Outputs> {
    let name = node.property::<Option<String>>("layer_name")?.filter(|name| !name.is_empty());
    let value = node.g.attribute(name.map_or(MeshAttribute::Color, MeshAttribute::Named));
    Ok(outputs!("Color" => value.vector, "Alpha" => node.g.multiply(value.alpha, value.is_present)))
}

fn object_info(g: &Graph) -> Outputs {
    let color = g.property(Property::Color);
    outputs!(
        "Location" => g.to_world(Vector::ZERO, Quantity::Point),
        "Color" => vector_of(color),
        "Alpha" => color[3],
        "Object Index" => g.property(Property::ObjectIndex)[0],
        "Material Index" => g.property(Property::MaterialIndex)[0],
        "Random" => g.property(Property::Random)[0],
    )
}

fn particle_info(g: &Graph) -> Outputs {
    let ([index, age, lifetime, size], location) =
        (g.property(Property::Particle), g.property(Property::ParticleLocation));
    outputs!(
        "Index" => index,
        "Random" => location[3],
        "Age" => age,
        "Lifetime" => lifetime,
        "Location" => vector_of(location),
        "Size" => size,
        "Velocity" => vector_of(g.property(Property::ParticleVelocity)),
        "Angular Velocity" => vector_of(g.property(Property::ParticleAngularVelocity)),
    )
}

/// A length in its object's space, in the world.
fn scaled(g: &Graph, length: Float) -> Float {
    if length.is(0.0) {
        return length;
    }
    let diagonal = g.to_world(3f32.sqrt().recip().into(), Quantity::Vector);
    g.multiply(length, g.vector_math(VECTOR_DISTANCE, [diagonal]).0[0])
}

fn hair_info(g: &Graph) -> Outputs {
    let (intercept, tangent) = (g.round_attribute(MeshAttribute::Intercept), g.strand_tangent());
    let across = g.vector_math(MATH_SUBTRACT, [g.incoming(), g.scale(tangent, g.dot(tangent, g.incoming()))]);
    outputs!(
        "Is Strand" => intercept.is_present,
        "Intercept" => intercept.number,
        "Length" => g.round_attribute(MeshAttribute::StrandLength).number,
        "Thickness" => g.multiply(scaled(g, g.round_attribute(MeshAttribute::StrandRadius).number), 2.0),
        "Tangent Normal" => g.scale(g.normalize(across), intercept.is_present),
        "Random" => g.round_attribute(MeshAttribute::StrandRandom).number,
    )
}

fn point_info(g: &Graph) -> Outputs {
    let centre = g.round_attribute(MeshAttribute::SphereCentre);
    outputs!(
        "Position" => g.scale(g.to_world(centre.vector, Quantity::Point), centre.is_present),
        "Radius" => scaled(g, g.round_attribute(MeshAttribute::SphereRadius).number),
        "Random" => g.round_attribute(MeshAttribute::SphereRandom).number,
    )
}

fn tangent(node: &Node) -> Result<Vector> {
    let g = node.g;
    Ok(match node.choice("direction_type", &[("RADIAL", true), ("UV_MAP", false)])? {
        true => g.radial_tangent(node.choice("axis", &[("X", 0), ("Y", 1), ("Z", 2)])?),
        false => g.along_surface(g.uv_tangent(node.property("uv_map")?).0),
    })
}

fn camera_data(g: &Graph) -> Outputs {
    let place = g.to_camera(g.position(), Quantity::Point);
    outputs!(
        "View Vector" => g.normalize(place),
        "View Z Depth" => place.0[2],
        "View Distance" => g.vector_math(VECTOR_DISTANCE, [place]).0[0],
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    World,
    Object,
    Camera,
}

fn vector_transform(node: &Node) -> Result<Vector> {
    const SPACES: [(&str, Space); 3] = [("WORLD", Space::World), ("OBJECT", Space::Object), ("CAMERA", Space::Camera)];
    const QUANTITIES: [(&str, Quantity); 3] =
        [("POINT", Quantity::Point), ("VECTOR", Quantity::Vector), ("NORMAL", Quantity::Normal)];
    let (g, value, quantity) = (node.g, node.vector("Vector")?, node.choice("vector_type", &QUANTITIES)?);
    let (from, to) = (node.choice("convert_from", &SPACES)?, node.choice("convert_to", &SPACES)?);
    let in_world = match from {
        _ if from == to => return Ok(value),
        Space::World => value,
        Space::Object => g.to_world(value, quantity),
        Space::Camera => g.camera_to_world(value, quantity),
    };
    Ok(match to {
        Space::World => in_world,
        Space::Object => g.to_object(in_world, quantity),
        Space::Camera => g.to_camera(in_world, quantity),
    })
}

fn wireframe(node: &Node) -> Result<Float> {
    if node.g.carrier() != Carrier::Surface {
        return Ok(Float::ZERO);
    }
    let is_in_pixels: bool = node.property("use_pixel_size")?;
    Ok(node.g.call(OP_WIREFRAME).float(node.float("Size")?).word(is_in_pixels).shifting::<1>()[0])
}
