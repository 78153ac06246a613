//! What becomes of a format's nodes.

use std::collections::BTreeSet;

use super::{Closure, Error, Graph, Result, Shader};

/// Of a graph. A bump triples those of its height.
const MOST_NODES: usize = 500_000;

pub struct Lowered {
    pub shader: Shader,
    /// What is left out or approximated. Whoever tells the user adds the name of the nodes' owner.
    pub unsupported: Vec<String>,
}

impl Lowered {
    pub fn new(graph: &Graph, whole: &Closure, mut unsupported: BTreeSet<String>) -> Result<Lowered> {
        // Cycles has a stack of the same size, and renders on too.
        let shader = Shader::compile(graph, whole).or_else(|cause| {
            unsupported.insert(format!("it is black, since {cause}"));
            Shader::compile(graph, &Closure::default())
        })?;
        if shader.displaces_by_camera {
            unsupported.insert("its true displacement reads the camera, which is not known there".into());
        }
        Ok(Lowered { shader, unsupported: unsupported.into_iter().collect() })
    }
}

impl Graph {
    pub(super) fn check_size(&self) -> Result<()> {
        match self.node_count() {
            ..=MOST_NODES => Ok(()),
            _ => Err(Error(format!("the tree comes to over {MOST_NODES} operations; simplify it"))),
        }
    }
}
