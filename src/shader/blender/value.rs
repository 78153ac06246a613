//! What a socket carries, and Blender's conversions between the types of socket.

use glam::Vec3;

use super::tree::{Socket, SocketType};
use crate::kernel::layout::{MATH_GREATER_THAN, MATH_TRUNC};
use crate::shader::{Closure, Float, Graph, Vector};

/// The type of the socket says whether three floats are a colour or a vector.
#[derive(Clone, Debug)]
pub enum Value {
    Float(Float),
    Vector(Vector),
    Closure(Closure),
}

impl Value {
    /// What a socket holds while nothing is linked to it.
    pub fn of(socket: &Socket) -> Value {
        let number = |json: &serde_json::Value| json.as_f64().or(json.as_bool().map(f64::from)).unwrap_or(0.0) as f32;
        match socket.kind {
            SocketType::Shader => Closure::default().into(),
            SocketType::Vector | SocketType::Rgba => {
                Vector::from(Vec3::from([0, 1, 2].map(|index| number(&socket.value[index])))).into()
            }
            _ => Float::from(number(&socket.value)).into(),
        }
    }

    pub fn float(&self) -> Float {
        self.vector().0[0]
    }

    pub fn vector(&self) -> Vector {
        match self {
            Value::Float(value) => (*value).into(),
            Value::Vector(value) => *value,
            Value::Closure(_) => Vector::ZERO,
        }
    }

    /// As it arrives along a link.
    pub fn converted(self, g: &Graph, from: SocketType, to: SocketType) -> Value {
        let as_float = || match (&self, from) {
            (Value::Vector(color), SocketType::Rgba) => g.luminance(*color),
            (Value::Vector(vector), _) => g.dot(*vector, 1.0 / 3.0),
            _ => self.float(),
        };
        match to {
            SocketType::Shader if matches!(self, Value::Closure(_)) => self,
            SocketType::Shader => g.emission(self.vector()).into(),
            SocketType::Vector | SocketType::Rgba => self.vector().into(),
            SocketType::Int if from != to => g.math(MATH_TRUNC, [as_float()]).into(),
            SocketType::Boolean if from != to => g.math(MATH_GREATER_THAN, [as_float()]).into(),
            _ => as_float().into(),
        }
    }
}

impl From<Float> for Value {
    fn from(value: Float) -> Self {
        Value::Float(value)
    }
}

impl From<Vector> for Value {
    fn from(value: Vector) -> Self {
        Value::Vector(value)
    }
}

impl From<Closure> for Value {
    fn from(value: Closure) -> Self {
        Value::Closure(value)
    }
}
