//! Which meshes are merged into one tree in world space, and which stay instances.
//!
//! One level is faster to trace, so whatever is static is merged, unless that would copy many triangles.

use std::collections::BTreeMap;

use crate::scene::{Instance, Scene, Variability};

/// How many triangles may be added, in all, by copying meshes that stand still in several places.
const MOST_COPIED_TRIANGLES: usize = 250_000;

/// Indices into a scene's instances. `merged`, `assemblies` and `shared` make the rigid set, which has the same members at every
/// time, so it is built and uploaded once. The others make the set that changes.
#[derive(Default)]
pub struct Arrangement {
    pub merged: Vec<usize>,
    pub assemblies: Vec<Assembly>,
    /// For each mesh that is instanced, its instances. One that is deformed at this time is not drawn from it.
    pub shared: BTreeMap<u32, Vec<usize>>,
    /// Each is a shape of its own, in world space.
    pub deformed: Vec<usize>,
    /// As `shared`, for the instances that come and go.
    pub transient: BTreeMap<u32, Vec<usize>>,
}

/// Meshes that are always instanced together, with the same materials: the slots of one object. They share a tree, so a
/// ray enters one instance where it would have entered several in the same place.
pub struct Assembly {
    /// How many meshes it has.
    pub size: usize,
    /// The instances of one copy after another.
    pub members: Vec<usize>,
}

impl Arrangement {
    pub fn of(scene: &Scene) -> Self {
        let mut static_uses = vec![0usize; scene.meshes.len()];
        for instance in
            scene.instances.iter().filter(|it| it.is_static() && scene.meshes[it.mesh as usize].round.is_none())
        {
            static_uses[instance.mesh as usize] += 1;
        }
        let copies =
            scene.meshes.iter().zip(&static_uses).map(|(mesh, uses)| mesh.triangles.len() * uses.saturating_sub(1));
        let may_copy = copies.sum::<usize>() <= MOST_COPIED_TRIANGLES;

        let mut all = Self::default();
        for (index, Instance { mesh, deformed, variability, .. }) in scene.instances.iter().enumerate() {
            all.deformed.extend(deformed.is_some().then_some(index));
            match variability {
                Variability::Static | Variability::Skinned | Variability::Transient if deformed.is_some() => {}
                // A transform could not be applied to a radius.
                Variability::Static if scene.meshes[*mesh as usize].round.is_some() => {
                    all.shared.entry(*mesh).or_default().push(index)
                }
                Variability::Static if may_copy || static_uses[*mesh as usize] == 1 => all.merged.push(index),
                Variability::Transient => all.transient.entry(*mesh).or_default().push(index),
                _ => all.shared.entry(*mesh).or_default().push(index),
            }
        }
        all.assemble(&scene.instances);
        all
    }

    /// Takes from `shared` the meshes that make up assemblies. One that is ever drawn in another way stays, so no
    /// triangle is stored twice.
    fn assemble(&mut self, instances: &[Instance]) {
        let look = |it: &Instance| (it.mesh, it.material, it.hidden_from);
        let place = |it: &Instance| (it.copy, it.transform, it.deformed.is_some());
        let (mut found, mut start) = (BTreeMap::<u32, Assembly>::new(), 0);
        for copy in instances.chunk_by(|a, b| a.copy != Instance::NO_COPY && place(a) == place(b)) {
            let members = start..start + copy.len();
            start = members.end;
            if copy.len() > 1 {
                let known = found.entry(copy[0].mesh).or_insert(Assembly { size: copy.len(), members: Vec::new() });
                let model = &instances[known.members.first().copied().unwrap_or(members.start)..][..known.size];
                if model.iter().map(look).eq(copy.iter().map(look)) {
                    known.members.extend(members);
                }
            }
        }
        for Assembly { size, members } in found.into_values() {
            let mesh = |piece: usize| instances[members[piece]].mesh;
            let has_all_uses = |piece: usize| {
                self.shared.get(&mesh(piece)).is_some_and(|uses| uses.iter().eq(members[piece..].iter().step_by(size)))
            };
            if (0..size).all(has_all_uses) {
                (0..size).for_each(|piece| _ = self.shared.remove(&mesh(piece)));
                self.assemblies.push(Assembly { size, members });
            }
        }
    }
}
