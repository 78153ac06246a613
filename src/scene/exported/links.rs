//! Blender's receiver and blocker collections, as sets of objects that every light treats alike.

use std::collections::BTreeMap;

use crate::export::{Links, Object};
use crate::kernel::layout::MAX_LINK_SETS;
use crate::scene::error::{Result, ensure};
use crate::scene::{LightLink, ObjectLinks};

/// Set 0 takes part in all light. This one is of the objects that no collection singles out.
const UNNAMED: u8 = 1;
/// So that the pairs of a receiver and a blocker collection can be numbered in 16 bits.
const MOST_COLLECTIONS: usize = 250;

pub struct Linking {
    receivers: Sets,
    blockers: Sets,
}

/// Each list has an entry for each object, or none if no light has such a collection.
#[derive(Default)]
struct Sets {
    sets: Vec<u8>,
    /// The sets that take part in its light.
    masks: Vec<u64>,
}

impl Linking {
    pub fn new(objects: &[Object]) -> Result<Self> {
        Ok(Self {
            receivers: Sets::new(objects, |object| object.receivers.as_ref(), "light")?,
            blockers: Sets::new(objects, |object| object.blockers.as_ref(), "shadow")?,
        })
    }

    /// A copy goes with its instancer, where a collection names that.
    pub fn of(&self, object: usize, instancer: Option<usize>) -> ObjectLinks {
        let set = |sets: &[u8]| {
            let of_instancer = instancer.and_then(|index| sets.get(index)).filter(|&&set| set != UNNAMED);
            of_instancer.or(sets.get(object)).copied().unwrap_or(0)
        };
        let [lit, blocking] = [&self.receivers, &self.blockers].map(|it| *it.masks.get(object).unwrap_or(&u64::MAX));
        let own = LightLink { lit, blocking };
        ObjectLinks { light_set: set(&self.receivers.sets), shadow_set: set(&self.blockers.sets), own }
    }
}

impl Sets {
    fn new(objects: &[Object], links_of: fn(&Object) -> Option<&Links>, kind: &str) -> Result<Self> {
        // A collection is whether it lists those that take part or those that do not, and that list.
        let mut collections = BTreeMap::new();
        let mut number = |links| {
            let Links { include, exclude, includes_any }: &Links = links;
            let fresh = collections.len();
            *collections.entry((*includes_any, if *includes_any { include } else { exclude })).or_insert(fresh)
        };
        let numbers: Vec<Option<usize>> = objects.iter().map(|object| links_of(object).map(&mut number)).collect();
        if collections.is_empty() {
            return Ok(Self::default());
        }
        let cure = "let more lights share a collection";
        ensure!(
            collections.len() <= MOST_COLLECTIONS,
            "{kind} linking has over {MOST_COLLECTIONS} collections; {cure}"
        );

        let mut listed_in = vec![Vec::new(); objects.len()];
        for (&(_, listed), &number) in &collections {
            listed.iter().for_each(|&object| listed_in[object].push(number));
        }
        let mut groups = BTreeMap::from([(&[][..], UNNAMED)]);
        let (mut sets, mut listed_sets) = (Vec::new(), vec![0_u64; collections.len()]);
        for lists in &listed_in {
            let fresh = groups.len() as u8 + 1;
            let set = *groups.entry(lists.as_slice()).or_insert(fresh);
            let most = MAX_LINK_SETS - 1;
            ensure!(u32::from(set) <= most, "{kind} linking divides the objects into over {most} groups; {cure}");
            lists.iter().for_each(|&number| listed_sets[number] |= 1 << set);
            sets.push(set);
        }
        for (&(is_included, _), &number) in &collections {
            listed_sets[number] = if is_included { listed_sets[number] | 1 } else { !listed_sets[number] };
        }
        Ok(Self { sets, masks: numbers.iter().map(|it| it.map_or(u64::MAX, |it| listed_sets[it])).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lighting(listed: Vec<usize>, includes_any: bool) -> Object {
        let (include, exclude) = if includes_any { (listed, Vec::new()) } else { (Vec::new(), listed) };
        Object { receivers: Some(Links { include, exclude, includes_any }), ..Object::default() }
    }

    #[test]
    fn a_light_reaches_what_it_includes_or_all_that_it_does_not_exclude() {
        let mut objects = vec![Object::default(); 3];
        objects.extend([lighting(vec![0, 1], true), lighting(vec![1], false), lighting(Vec::new(), true)]);
        let linking = Linking::new(&objects).unwrap();
        let reaches = |light, object, instancer| {
            linking.of(light, None).own.lit >> linking.of(object, instancer).light_set & 1 == 1
        };
        let reached = |light| [0, 1, 2].map(|object| reaches(light, object, None));
        assert_eq!([2, 3, 4, 5].map(reached), [[true; 3], [true, true, false], [true, false, true], [false; 3]]);
        assert!(reaches(3, 2, Some(0)) && reaches(3, 0, Some(2)) && !reaches(4, 0, Some(1)));
        assert_eq!(linking.of(3, None).own.blocking, u64::MAX);
    }

    #[test]
    fn too_many_groups_of_objects_are_refused() {
        let objects = |count| Vec::from_iter((0..count).map(|own| lighting(vec![own], true)));
        assert!(Linking::new(&objects(62)).is_ok());
        let refusal = Linking::new(&objects(63)).err().unwrap().0;
        assert!(refusal.starts_with("light linking divides the objects into over 63 groups"), "{refusal}");
    }
}
