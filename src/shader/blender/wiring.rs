//! Follows a link back through reroutes, muted nodes and groups, to the node or the constant that feeds it.

use std::collections::HashMap;

use super::tree::{Socket, SocketType, Tree, TreeNode, Trees};
use crate::shader::{Error, Result};

/// A group that is used twice has its nodes twice, so a small file can ask for any number.
const MOST_STEPS: usize = 2_000_000;

/// A node in one use of its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    scope: usize,
    node: usize,
}

/// One use of a tree.
struct Scope<'a> {
    tree: &'a Tree,
    /// The group node that uses it.
    caller: Option<Place>,
}

/// Where an input's value comes from.
pub struct Feed<'a> {
    /// An output of `node`, or without one a socket that holds the value itself.
    pub socket: &'a Socket,
    pub node: Option<Place>,
    /// Those of the sockets that it passes, from the input back.
    pub types: Vec<SocketType>,
}

pub struct Wiring<'a> {
    groups: &'a [Tree],
    scopes: Vec<Scope<'a>>,
    entered: HashMap<Place, usize>,
    steps: usize,
}

impl<'a> Wiring<'a> {
    pub fn new(trees: &'a Trees) -> Self {
        let scopes = vec![Scope { tree: &trees.top, caller: None }];
        Wiring { groups: &trees.groups, scopes, entered: HashMap::new(), steps: 0 }
    }

    pub fn output(&self) -> Option<Place> {
        Some(Place { scope: 0, node: self.scopes[0].tree.output? })
    }

    pub fn aov_outputs(&self) -> Vec<Place> {
        self.scopes[0].tree.aovs.iter().map(|&node| Place { scope: 0, node }).collect()
    }

    pub fn node(&self, place: Place) -> Result<&'a TreeNode> {
        self.scopes[place.scope].tree.nodes.get(place.node).ok_or_else(damaged)
    }

    /// Counts work, which also ends a walk round a loop.
    pub fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Err(Error(format!(
                "with its groups opened it has over {MOST_STEPS} links, or a loop; simplify it"
            )));
        }
        Ok(())
    }

    /// `input` belongs to the node at `place`.
    pub fn feed(&mut self, mut place: Place, mut input: &'a Socket) -> Result<Feed<'a>> {
        let mut types = Vec::new();
        loop {
            self.step()?;
            types.push(input.kind);
            let Some([node, index]) = input.link else { return Ok(Feed { socket: input, node: None, types }) };
            let from = Place { node, ..place };
            let source = self.node(from)?;
            let output = source.outputs.get(index).ok_or_else(damaged)?;
            if output.kind == SocketType::Shader && input.kind != SocketType::Shader {
                return Ok(Feed { socket: input, node: None, types });
            }
            let named = |node: &'a TreeNode| node.inputs.iter().find(|socket| socket.identifier == output.identifier);
            let next = match source.kind.as_str() {
                "NodeReroute" => source.inputs.first().map(|socket| (from, socket)),
                _ if source.mute => {
                    let passed = source.internal_links.iter().find(|[_, to]| *to == index);
                    passed.and_then(|&[socket, _]| Some((from, source.inputs.get(socket)?)))
                }
                "NodeGroupInput" => match self.scopes[from.scope].caller {
                    Some(caller) => named(self.node(caller)?).map(|socket| (caller, socket)),
                    None => None,
                },
                _ if source.group.is_some() => match self.enter(from, source)? {
                    Some(inner) => named(self.node(inner)?).map(|socket| (inner, socket)),
                    None => None,
                },
                _ => return Ok(Feed { socket: output, node: Some(from), types }),
            };
            // A muted node passes links on, but not the values of its own sockets.
            let Some(next) = next.filter(|(_, socket)| !source.mute || socket.link.is_some()) else {
                return Ok(Feed { socket: input, node: None, types });
            };
            types.extend((!source.mute).then_some(output.kind));
            (place, input) = next;
        }
    }

    /// The output node of the tree that a group node uses.
    fn enter(&mut self, caller: Place, node: &TreeNode) -> Result<Option<Place>> {
        let tree = node.group.and_then(|group| self.groups.get(group)).ok_or_else(damaged)?;
        let scope = *self.entered.entry(caller).or_insert_with(|| {
            self.scopes.push(Scope { tree, caller: Some(caller) });
            self.scopes.len() - 1
        });
        Ok(tree.output.map(|node| Place { scope, node }))
    }
}

fn damaged() -> Error {
    Error("a link leads nowhere; export the scene again".into())
}
