//! What a graph may ask about the surface, the object and the view. Positions are in the user's world.

use glam::{Affine3A, Vec3};

use super::{Attribute, Carrier, Float, Graph, MeshAttribute, Property, Vector};
use crate::kernel::layout::*;

/// How three numbers change from one space to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Quantity {
    Point = QUANTITY_POINT,
    Vector = QUANTITY_VECTOR,
    /// It comes out with unit length.
    Normal = QUANTITY_NORMAL,
}

/// A mesh's attribute at the shading point.
pub struct AttributeValue {
    pub vector: Vector,
    pub alpha: Float,
    /// The mean of a vector or a colour, and the first of two numbers.
    pub number: Float,
    /// 1 or 0.
    pub is_present: Float,
}

impl AttributeValue {
    fn of([x, y, z, alpha, number, is_present]: [Float; 6]) -> Self {
        Self { vector: Vector([x, y, z]), alpha, number, is_present }
    }
}

impl Graph {
    pub fn carrier(&self) -> Carrier {
        match (self.surroundings.carrier, self.is_in_volume.get()) {
            (Carrier::Surface, true) => Carrier::Volume,
            (Carrier::Sky, true) => Carrier::Air,
            (carrier, _) => carrier,
        }
    }

    /// The nodes that are added from now on run inside the carrier's volume.
    pub fn enter_volume(&self) {
        self.is_in_volume.set(true);
    }

    fn has_object(&self) -> bool {
        matches!(self.carrier(), Carrier::Surface | Carrier::Volume)
    }

    /// For an attribute of strands or of spheres.
    pub fn round_attribute(&self, attribute: MeshAttribute) -> AttributeValue {
        if self.surroundings.is_on_round { self.attribute(attribute) } else { AttributeValue::of([Float::ZERO; 6]) }
    }

    /// Zero on anything else.
    pub fn strand_tangent(&self) -> Vector {
        let may_be_strand = self.surroundings.is_on_round && self.carrier() == Carrier::Surface;
        if may_be_strand { Vector(self.call(OP_STRAND_TANGENT).results()) } else { Vector::ZERO }
    }

    /// In the sky, the direction that the ray goes in.
    pub fn position(&self) -> Vector {
        let position = Vector(self.call(OP_POSITION).shifting());
        if self.carrier() == Carrier::Sky { position } else { self.plus_origin(position, Quantity::Point) }
    }

    /// On the side that the ray came from, as is [`Graph::true_normal`].
    pub fn normal(&self) -> Vector {
        Vector(self.call(OP_NORMAL).results())
    }

    pub fn true_normal(&self) -> Vector {
        Vector(self.call(OP_TRUE_NORMAL).results())
    }

    /// Back along the ray.
    pub fn incoming(&self) -> Vector {
        Vector(self.call(OP_INCOMING).results())
    }

    pub fn backfacing(&self) -> Float {
        self.call(OP_BACKFACING).results::<1>()[0]
    }

    pub fn parametric(&self) -> Vector {
        let [u, v] = self.call(OP_PARAMETRIC).shifting();
        Vector([u, v, Float::ZERO])
    }

    pub fn attribute(&self, attribute: MeshAttribute) -> AttributeValue {
        AttributeValue::of(match (self.carrier(), attribute) {
            (Carrier::Volume, MeshAttribute::Named(name)) => {
                self.call(OP_GRID).attribute(Attribute::Grid(name)).word(self.surroundings.has_cubic_grids).results()
            }
            (Carrier::Volume, attribute @ (MeshAttribute::TextureScale | MeshAttribute::TextureShift))
            | (Carrier::Surface, attribute) => self.call(OP_ATTRIBUTE).attribute(Attribute::Mesh(attribute)).shifting(),
            _ => [0.0, 0.0, 0.0, 1.0, 0.0, 0.0].map(Float::from),
        })
    }

    pub fn property(&self, property: Property) -> [Float; 4] {
        match self.surroundings.properties.iter().find(|(known, _)| *known == property) {
            Some((_, value)) => value.to_array().map(Float::from),
            None if !self.has_object() || matches!(property, Property::OfViewLayer(_)) => [Float::ZERO; 4],
            None => self.call(OP_PROPERTY).attribute(Attribute::Object(property)).results(),
        }
    }

    /// Without a name, the map that is marked for rendering.
    pub fn uv(&self, map: Option<&str>) -> Vector {
        match map.filter(|name| !name.is_empty()) {
            Some(name) => self.attribute(MeshAttribute::Named(name.into())).vector,
            None if matches!(self.carrier(), Carrier::Lamp(_)) => self.parametric(),
            None => self.attribute(MeshAttribute::Uv).vector,
        }
    }

    pub fn generated(&self) -> Vector {
        match self.carrier() {
            Carrier::Surface => self.attribute(MeshAttribute::Generated).vector,
            Carrier::Volume => {
                let [scale, shift] =
                    [MeshAttribute::TextureScale, MeshAttribute::TextureShift].map(|it| self.attribute(it).vector);
                self.vector_math(MATH_MULTIPLY_ADD, [self.object_position(), scale, shift])
            }
            _ => self.object_position(),
        }
    }

    pub fn object_position(&self) -> Vector {
        match self.carrier() {
            // This spares the rounding of a trip to the user's world and back.
            Carrier::Surface | Carrier::Volume => {
                self.change_space(OP_TO_OBJECT, Vector(self.call(OP_POSITION).shifting()), Quantity::Point)
            }
            _ => self.to_object(self.position(), Quantity::Point),
        }
    }

    /// Of unit length, on the side that the ray came from.
    pub fn object_normal(&self) -> Vector {
        match self.carrier() {
            Carrier::Surface => Vector(self.call(OP_OBJECT_NORMAL).shifting()),
            _ => self.to_object(self.normal(), Quantity::Normal),
        }
    }

    /// What a normal map is baked against: the mean of the corners' normals in object space, on the triangle's front
    /// and not of unit length.
    pub fn smooth_normal(&self) -> Vector {
        match self.carrier() {
            Carrier::Surface => Vector(self.call(OP_SMOOTH_NORMAL).shifting()),
            _ => self.to_object(self.normal(), Quantity::Normal),
        }
    }

    /// In object space, with the sign of the bitangent. It is zero if the mesh lacks the map.
    pub fn uv_tangent(&self, map: Option<&str>) -> (Vector, Float) {
        let tangent = self.attribute(MeshAttribute::Tangent(map.filter(|name| !name.is_empty()).map(String::from)));
        (tangent.vector, tangent.alpha)
    }

    /// Along a strand, or else round the object's Z axis. It is what an anisotropic lobe takes unless it is given another.
    pub fn tangent(&self) -> Vector {
        let is_strand = self.round_attribute(MeshAttribute::Intercept).is_present;
        self.mix(self.radial_tangent(2), self.strand_tangent(), is_strand)
    }

    pub fn radial_tangent(&self, axis: usize) -> Vector {
        let Vector([x, y, z]) = self.vector_math(MATH_SUBTRACT, [self.generated(), 0.5.into()]);
        let (minus, zero) = (|value| self.multiply(value, -1.0), Float::ZERO);
        self.along_surface(Vector(match axis {
            0 => [zero, minus(z), y],
            1 => [minus(z), zero, x],
            _ => [minus(y), x, zero],
        }))
    }

    /// A direction in object space as a unit tangent in the world. Cycles carries it there as if it were a normal.
    pub fn along_surface(&self, direction: Vector) -> Vector {
        let (normal, cross) = (self.normal(), |a, b| self.vector_math(VECTOR_CROSS, [a, b]));
        cross(normal, self.normalize(cross(self.to_world(direction, Quantity::Normal), normal)))
    }

    /// From object space.
    pub fn to_world(&self, value: Vector, quantity: Quantity) -> Vector {
        match self.carrier() {
            Carrier::Surface | Carrier::Volume => {
                self.plus_origin(self.change_space(OP_FROM_OBJECT, value, quantity), quantity)
            }
            Carrier::Lamp(to_world) => self.carried(value, quantity, to_world),
            Carrier::Sky | Carrier::Air => value,
        }
    }

    /// From the world.
    pub fn to_object(&self, value: Vector, quantity: Quantity) -> Vector {
        match self.carrier() {
            Carrier::Surface | Carrier::Volume => {
                self.change_space(OP_TO_OBJECT, self.less_origin(value, quantity), quantity)
            }
            Carrier::Lamp(to_world) => self.carried(value, quantity, inverse_or_zero(to_world)),
            Carrier::Sky | Carrier::Air => value,
        }
    }

    /// From the world. The camera has X to its right, Y up and Z ahead.
    pub fn to_camera(&self, value: Vector, quantity: Quantity) -> Vector {
        self.change_space(OP_TO_CAMERA, self.less_origin(value, quantity), quantity)
    }

    pub fn camera_to_world(&self, value: Vector, quantity: Quantity) -> Vector {
        self.plus_origin(self.change_space(OP_FROM_CAMERA, value, quantity), quantity)
    }

    /// The shading point's place in the frame, from (0, 0) at its bottom left to (1, 1).
    pub fn window(&self) -> Vector {
        let [x, y] = self.call(OP_WINDOW).vector(Vector(self.call(OP_POSITION).shifting())).results();
        Vector([x, y, Float::ZERO])
    }

    fn change_space(&self, opcode: u32, value: Vector, quantity: Quantity) -> Vector {
        Vector(self.call(opcode).word(quantity as u32).vector(value).results())
    }

    fn carried(&self, value: Vector, quantity: Quantity, by: Affine3A) -> Vector {
        let linear = |matrix3| Affine3A { matrix3, ..Affine3A::IDENTITY };
        match quantity {
            Quantity::Point => self.transform(value, by),
            Quantity::Vector => self.transform(value, linear(by.matrix3)),
            Quantity::Normal => self.normalize(self.transform(value, linear(inverse_or_zero(by).matrix3.transpose()))),
        }
    }

    fn plus_origin(&self, value: Vector, quantity: Quantity) -> Vector {
        let origin = if quantity == Quantity::Point { self.surroundings.origin } else { Vec3::ZERO };
        self.vector_math(MATH_ADD, [value, origin.into()])
    }

    fn less_origin(&self, value: Vector, quantity: Quantity) -> Vector {
        let origin = if quantity == Quantity::Point { self.surroundings.origin } else { Vec3::ZERO };
        self.vector_math(MATH_SUBTRACT, [value, origin.into()])
    }
}

/// In the space of something that is scaled to nothing, every point is at the origin.
pub(super) fn inverse_or_zero(transform: Affine3A) -> Affine3A {
    Some(transform.as_daffine3().inverse().as_affine3a()).filter(|it| it.is_finite()).unwrap_or(Affine3A::ZERO)
}
