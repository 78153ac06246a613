//! x

use super::node::{Node, Outputs};
use crate::shader::Result;

pub fn lower(_: &Node) -> Result<Option<Outputs>> {
    Ok(None)
}
