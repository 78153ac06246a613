//! Reading the looks that settings name, and compiling them for a scene's materials.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use super::images::Images;
use super::usd::parameters;
use super::{overrides, quoted};
use crate::export::{self, Frame};
use crate::scene::error::{Context as _, Result, ensure, error, no_such};
use crate::scene::settings::{LookSetting, MaterialOverride, Settings};
use crate::scene::{Image, Look, Notice, Shared};
use crate::shader::materialx::{self, Context, Tree};
use crate::shader::{Shader, Surroundings};

impl Look {
    /// `frame` is the file's own, which shows each of its materials on a ball.
    pub fn read(
        frame: &Frame,
        setting: &LookSetting,
        content: blake3::Hash,
        dependencies: Vec<PathBuf>,
    ) -> Result<Look> {
        let place = || setting.file.display();
        let names = || frame.materials.iter().map(|it| it.name.rsplit('/').next().unwrap_or_default());
        let index = match &setting.material {
            Some(name) => {
                names().position(|own| own == name).ok_or_else(|| no_such("material", name, names())).at(place)?
            }
            None => {
                let all = names().map(quoted).collect::<Vec<_>>().join(", ");
                ensure!(names().count() == 1, "{}: it has the materials {all}; choose one with `material`", place());
                0
            }
        };
        let record = &frame.materials[index];
        let tree = record.tree.clone().filter(|_| frame.application == export::Application::Usd);
        let tree = tree.ok_or_else(|| error!("{}: it is not an export of a .mtlx file", place()))?;
        let used: BTreeSet<u32> = Tree::deserialize(&tree).at(place)?.images.into_iter().flatten().collect();
        // Each of the exporter's notices names its material.
        let is_its =
            |it: &&export::Notice| [">", "/"].iter().any(|end| it.message.contains(&format!("<{}{end}", record.name)));
        let mut notices = frame.notices.iter().filter(is_its).map(Notice::from).collect();
        let images = Images::default().load(frame, &used, &mut notices).at(place)?;
        let name = format!("{}: material {}", place(), quoted(&record.name));
        Ok(Look { name, tree, records: frame.images.clone(), images, notices, content, dependencies })
    }
}

/// The looks of a shot, in a scene that has `first_image` images of its own. Theirs come after those.
pub struct Looks<'a> {
    pub settings: &'a Settings,
    pub first_image: usize,
}

/// A look, the index in the scene of its first image, and the changes that are made to it.
pub struct Choice<'a> {
    look: &'a Look,
    first_image: usize,
    changes: Vec<&'a MaterialOverride>,
}

impl<'a> Looks<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Look> + use<'a> {
        self.settings.looks.iter().flatten().map(|look| &**look)
    }

    pub fn images(&self) -> impl Iterator<Item = Shared<Image>> {
        self.all().flat_map(|look| look.images.iter().cloned())
    }

    /// For each name, the last look that is given to it.
    pub fn choices(&self, names: &[String]) -> Vec<Option<Choice<'a>>> {
        let all = &self.settings.shot.materials;
        let choose = |changes: Vec<&'a MaterialOverride>| {
            let last = changes.iter().rposition(|change| change.materialx.is_some())?;
            let index = all.iter().position(|it| std::ptr::eq(it, changes[last]))?;
            let earlier = self.settings.looks.iter().take(index).flatten().map(|look| look.images.len());
            let (look, first_image) =
                (self.settings.looks.get(index)?.as_deref()?, self.first_image + earlier.sum::<usize>());
            Some(Choice { look, first_image, changes: changes[last..].to_vec() })
        };
        overrides::of_each(all, names).into_iter().map(choose).collect()
    }
}

impl Choice<'_> {
    pub fn compile(
        &self,
        material: &str,
        surroundings: &Surroundings,
        notices: &mut Vec<Notice>,
    ) -> Result<Arc<Shader>> {
        let (Look { name, records, .. }, mut tree) = (self.look, self.look.tree.clone());
        self.changes.iter().try_for_each(|change| parameters::apply(change, material, &mut tree))?;
        let context =
            Context { images: records, first_image: self.first_image as u32, surroundings, finish: &|_, it| it };
        let lowered = materialx::lower(&Tree::deserialize(&tree).at(|| name)?, &context).at(|| name)?;
        let lacking = lowered.unsupported.iter().map(|what| Notice::Unsupported(format!("{name}: {what}")));
        notices.extend(self.look.notices.iter().cloned().chain(lacking));
        Ok(Arc::new(lowered.shader))
    }
}
