//! Compiling a frame's node trees. One that has not changed since the frame before is not compiled again.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::Vec4;
use serde::Deserialize;
use serde_json::Value;

use super::quoted;
use super::usd::emission::LightRecord;
use crate::export::{self, Application, Frame, Shaded};
use crate::scene::Notice;
use crate::scene::error::{Context as _, Result, error};
use crate::shader::blender::{self, Context, Owner, Trees};
use crate::shader::{Graph, Lowered, Property, Shader, Surroundings, Vector, materialx};

/// The shaders of the last frame, by the hashes of their records.
#[derive(Default)]
pub struct Shaders(HashMap<String, Compiled>);

/// With all that it was made from, beside what its record's hash covers.
struct Compiled {
    tree: Value,
    owner: Owner,
    surroundings: Surroundings,
    shader: Arc<Shader>,
    unsupported: Vec<String>,
}

/// Compiles the trees of one frame.
pub struct Compiler<'a> {
    frame: &'a Frame,
    version: [u32; 2],
    before: Shaders,
    now: &'a mut Shaders,
    /// The frame's images that the shaders read.
    pub images: BTreeSet<u32>,
    pub notices: Vec<Notice>,
}

impl Shaders {
    pub fn compiler<'a>(&'a mut self, frame: &'a Frame, version: [u32; 2]) -> Compiler<'a> {
        let before = std::mem::take(self);
        Compiler { frame, version, before, now: self, images: BTreeSet::new(), notices: Vec::new() }
    }
}

impl Compiler<'_> {
    /// `tree` is that of `record`, or what stands in for it.
    pub fn compile(
        &mut self,
        record: &Shaded,
        tree: &Value,
        owner: Owner,
        mut surroundings: Surroundings,
    ) -> Result<Arc<Shader>> {
        let of_layer = |(name, value): (&String, &[f32; 4])| (Property::OfViewLayer(name.clone()), Vec4::from(*value));
        surroundings.properties.extend(self.frame.attributes.iter().map(of_layer));
        let reach = self.frame.world.as_ref().and_then(|world| world.data.number("light_settings.distance"));
        surroundings.occlusion_distance = reach.unwrap_or(10.0) as f32;
        let place = || {
            let kind = match owner {
                Owner::Material => "material",
                Owner::Light => "light",
                Owner::World => "world",
            };
            format!("{kind} {}", quoted(&record.name))
        };
        let known = self.now.0.remove(&record.hash).or_else(|| self.before.0.remove(&record.hash));
        let compiled = match known.filter(|it| (&it.tree, it.owner, &it.surroundings) == (tree, owner, &surroundings)) {
            Some(known) => known,
            None => {
                let lowered = self.lower(record, tree, owner, &surroundings).at(place)?;
                let (shader, unsupported) = (Arc::new(lowered.shader), lowered.unsupported);
                Compiled { tree: tree.clone(), owner, surroundings, shader, unsupported }
            }
        };
        self.notices
            .extend(compiled.unsupported.iter().map(|what| Notice::Unsupported(format!("{}: {what}", place()))));
        // A lamp's own strength may turn the sign round.
        if owner != Owner::Light && compiled.shader.constant_emission().is_some_and(|it| it.min_element() < 0.0) {
            self.notices.push(Notice::Unsupported(format!("{}: its negative emission takes no light away", place())));
        }
        self.images.extend(compiled.shader.images().map(|image| image.image));
        let shader = Arc::clone(&compiled.shader);
        self.now.0.insert(record.hash.clone(), compiled);
        Ok(shader)
    }

    fn lower(&self, record: &Shaded, tree: &Value, owner: Owner, surroundings: &Surroundings) -> Result<Lowered> {
        let (images, damaged) = (&self.frame.images, || "export it again, for its nodes");
        let lowered = if self.frame.application == Application::Blender {
            let context = Context { owner, version: self.version, images, surroundings };
            blender::lower(&Trees::deserialize(tree).at(damaged)?, context)
        } else {
            let light = record.data.get("light").map(LightRecord::deserialize).transpose().at(damaged)?;
            let context = materialx::Context {
                images,
                first_image: 0,
                surroundings,
                finish: &|g, own| if let Some(light) = &light { light.on_mesh(g, own) } else { own },
            };
            materialx::lower(&materialx::Tree::deserialize(tree).at(damaged)?, &context).map(|mut lowered| {
                lowered.unsupported.extend(light.iter().flat_map(LightRecord::lacking));
                lowered
            })
        };
        lowered.map_err(|cause| error!("{cause}"))
    }

    /// For a light whose graph is our own. `place` names it, and `lacking` is what is left out of it.
    pub fn emitting(
        &mut self,
        graph: &Graph,
        radiance: Vector,
        place: &str,
        lacking: Vec<String>,
    ) -> Result<Arc<Shader>> {
        let shader = Shader::compile(graph, &graph.emission(radiance)).at(|| place)?;
        self.notices.extend(lacking.into_iter().map(|what| Notice::Unsupported(format!("{place}: {what}"))));
        self.images.extend(shader.images().map(|image| image.image));
        Ok(Arc::new(shader))
    }

    pub fn frame_images(&self) -> &[export::Image] {
        &self.frame.images
    }
}
