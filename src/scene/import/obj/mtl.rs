//! MTL files, with the PBR statements. Phong's parameters are read as Blender writes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use crate::scene::error::{Context, Result, ensure};
use crate::scene::import::Library;
use crate::scene::import::files::Finder;
use crate::scene::import::images::{Content, Recipe, Source, udim};
use crate::scene::import::text::{self, on_line, quoted};
use crate::scene::limits::MAX_FACTOR;
use crate::scene::source::ImportFeature;
use crate::scene::{AlphaMode, Material, Notice, Texture, UvTransform, Wrap};

const FACTORS: [&str; 18] = [
    "ka",
    "kd",
    "ks",
    "ke",
    "tf",
    "ns",
    "ni",
    "d",
    "tr",
    "illum",
    "pr",
    "pm",
    "ps",
    "pc",
    "pcr",
    "aniso",
    "anisor",
    "sharpness",
];
const MAPS: [&str; 10] =
    ["map_kd", "map_ks", "map_ke", "map_d", "map_ns", "map_pr", "map_pm", "map_bump", "bump", "norm"];
/// A path tracer makes its own ambient light and reflections.
const IGNORED: [&str; 4] = ["map_ka", "refl", "map_refl", "map_aat"];

/// One material's statements, by their keywords in lower case.
#[derive(Default)]
pub struct Definition {
    name: String,
    factors: HashMap<&'static str, Vec3>,
    maps: HashMap<&'static str, Map>,
}

#[derive(Default)]
pub struct Definitions {
    materials: HashMap<String, Definition>,
    /// For each name in lower case, its first spelling in sorted order.
    spellings: HashMap<String, String>,
}

impl Definitions {
    /// In another letter case, if there is none in this one.
    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.materials.get(name).or_else(|| self.materials.get(self.spellings.get(&name.to_ascii_lowercase())?))
    }
}

#[derive(Clone)]
struct Map {
    content: Content,
    place: String,
    transform: UvTransform,
    clamp: bool,
    bump_scale: f32,
}

/// The files that an OBJ's `mtllib` statements name, whether or not they exist.
pub fn paths(obj: &Path, statements: &[String], library: &mut Library) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for statement in statements {
        paths.extend(listed(obj, statement, library).into_iter().filter(|path| !path.is_dir()));
    }
    paths
}

/// The materials of those files. The first to define a name wins.
pub fn read_all(obj: &Path, statements: &[String], library: &mut Library) -> Result<Definitions> {
    let paths = paths(obj, statements, library);
    let mut materials = HashMap::new();
    let mut seen = std::collections::HashSet::new();
    for path in paths.iter().filter(|path| seen.insert(*path)) {
        if path.try_exists().is_ok_and(|exists| !exists) {
            let missing = format!("mtllib: {} is missing", path.display());
            let cure = "put it there, or set `missing_textures: skip` to render without its materials";
            ensure!(library.skips_missing, "{missing}; {cure}");
            library.report(Notice::Missing, obj, format_args!("{missing}, and is left out"));
            continue;
        }
        let bytes = library.read(path).at(|| "mtllib")?;
        for definition in parse([path, obj], &bytes, library).at(|| path.display())? {
            materials.entry(definition.name.clone()).or_insert(definition);
        }
    }
    let mut names: Vec<_> = materials.keys().collect();
    names.sort_unstable();
    let spellings = names.into_iter().rev().map(|name| (name.to_ascii_lowercase(), name.clone())).collect();
    Ok(Definitions { materials, spellings })
}

/// The files of one `mtllib` statement. Spaces part several names by the specification, but more often lie within one.
fn listed(obj: &Path, statement: &str, library: &mut Library) -> Vec<PathBuf> {
    let whole = locate(&[obj], statement, &mut library.finder);
    if whole.exists() {
        return vec![whole];
    }
    let words: Vec<&str> = text::words(statement).collect();
    let starts_with_file = words.first().is_some_and(|first| library.finder.locate(obj, first).is_file());
    let names: Vec<_> = words.split_inclusive(|word| word.trim_matches('"').to_lowercase().ends_with(".mtl")).collect();
    if names.len() < 2 && !starts_with_file {
        return vec![whole];
    }
    let mut place = |name: &str| library.finder.locate(obj, name.trim_matches('"'));
    let mut paths = Vec::new();
    let mut is_irregular = !starts_with_file;
    for name in names {
        let (joined, parts) = (place(&name.join(" ")), name.iter().map(|word| place(word)).collect::<Vec<_>>());
        is_irregular |= joined.is_file() && (name.len() > 1 || name[0].contains('"'));
        paths.extend(if !joined.is_file() && parts.iter().any(|part| part.is_file()) { parts } else { vec![joined] });
    }
    if is_irregular && paths.iter().any(|path| path.is_file()) {
        library.features.insert(ImportFeature::IrregularMtllib);
    }
    paths
}

/// The image, or the UDIM set, that the rest of a line names.
fn locate_image(beside: &[&Path], rest: &str, finder: &mut Finder) -> Content {
    let path = locate(beside, rest, finder);
    let names = [rest, without_comment(rest)].map(|name| name.trim_matches('"'));
    let mut pairs = beside.iter().filter(|_| !path.exists()).flat_map(|&from| names.map(|name| (from, name)));
    pairs.find_map(|(from, name)| udim::locate(from, name, finder)).unwrap_or_else(|| Content::File(path.clone()))
}

fn without_comment(rest: &str) -> &str {
    rest.split_once(" #").map_or(rest, |(name, _)| name.trim_end())
}

/// The file that the rest of a line names, beside the first of `beside` that has it. A comment may follow the name, but a
/// name may hold a `#` too.
fn locate(beside: &[&Path], rest: &str, finder: &mut Finder) -> PathBuf {
    let names = [without_comment(rest), rest];
    let mut place = |from, name: &str| finder.locate(from, name.trim_matches('"'));
    let pairs = beside.iter().flat_map(|&from| names.iter().rev().map(move |&name| (from, name)));
    let found = pairs.map(|(from, name)| place(from, name)).find(|path| path.exists());
    found.unwrap_or_else(|| place(beside[0], names[0]))
}

/// Writers disagree on whether a map's path starts from the MTL file or from the OBJ file.
fn parse([path, obj]: [&Path; 2], bytes: &[u8], library: &mut Library) -> Result<Vec<Definition>> {
    let mut definitions: Vec<Definition> = Vec::new();
    for (number, line) in text::statements(&text::decode(bytes)?) {
        let (keyword, rest) = text::split_word(&line);
        let among =
            |keywords: &[&'static str]| keywords.iter().copied().find(|known| known.eq_ignore_ascii_case(keyword));
        if among(&["newmtl"]).is_some() {
            definitions.push(Definition { name: rest.to_owned(), ..Definition::default() });
        } else if let Some((key, definition)) = among(&FACTORS).zip(definitions.last_mut()) {
            definition.factors.insert(key, factor(rest).at(|| on_line(number))?);
        } else if let Some((key, definition)) = among(&MAPS).zip(definitions.last_mut()) {
            let place = format!("{}: {}", path.display(), on_line(number));
            definition.maps.extend(
                map(&[path, obj], rest, place, &mut library.finder).at(|| on_line(number))?.map(|map| (key, map)),
            );
        } else if among(&IGNORED).is_none() {
            library.report(
                Notice::Unsupported,
                path,
                format_args!("{} statements are not supported, and are ignored", quoted(keyword)),
            );
        }
    }
    Ok(definitions)
}

/// One number stands for three.
fn factor(rest: &str) -> Result<Vec3> {
    let (values, count) = text::numbers::<4>(rest.trim_start_matches("-halo"), 1)?;
    ensure!(values.iter().all(|value| value.abs() <= MAX_FACTOR), "its numbers must be within {MAX_FACTOR:e}");
    Ok(if count < 3 { Vec3::splat(values[0]) } else { Vec3::from_slice(&values) })
}

/// Options, and then a path that may hold spaces. `None` if there is no path, as some writers leave it.
fn map(beside: &[&Path], mut rest: &str, place: String, finder: &mut Finder) -> Result<Option<Map>> {
    let mut map = Map {
        content: Content::File(PathBuf::new()),
        place,
        transform: UvTransform::IDENTITY,
        clamp: false,
        bump_scale: 1.0,
    };
    while rest.starts_with('-') && rest.contains(char::is_whitespace) {
        let (option, first);
        (option, rest) = text::split_word(rest);
        (first, rest) = text::split_word(rest);
        let mut values: Vec<f32> = first.parse().into_iter().collect();
        let most = match option {
            "-o" | "-s" | "-t" => 3,
            "-mm" => 2,
            _ => 1,
        };
        while let (word, after) = text::split_word(rest)
            && let Some(value) = word.parse().ok().filter(|_| values.len() < most)
        {
            values.push(value);
            rest = after;
        }
        ensure!(values.iter().all(|value| value.abs() <= MAX_FACTOR), "its numbers must be within {MAX_FACTOR:e}");
        let pair = |default: f32| text::number(first).map(|u| Vec2::new(u, values.get(1).map_or(default, |v| *v)));
        match option {
            "-o" => map.transform.offset = pair(0.0)?,
            "-s" => map.transform.scale = pair(1.0)?,
            "-bm" => map.bump_scale = text::number(first)?,
            "-clamp" => map.clamp = first.eq_ignore_ascii_case("on"),
            _ => {}
        }
    }
    // The options count V upward, and the mesh downward.
    map.transform.offset.y = 1.0 - map.transform.scale.y - map.transform.offset.y;
    Ok((!rest.trim_matches('"').is_empty()).then(|| Map { content: locate_image(beside, rest, finder), ..map }))
}

impl Map {
    fn source(&self) -> Source {
        Source::new(self.place.clone(), self.content.clone())
    }

    fn texture(&self, recipe: Recipe, library: &mut Library) -> Texture {
        let wrap = [if self.clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
        Texture { transform: self.transform, wrap, ..Texture::new(library.add_image(recipe)) }
    }
}

impl Definition {
    fn color(&self, key: &str) -> Option<Vec3> {
        self.factors.get(key).copied()
    }

    fn number(&self, key: &str) -> Option<f32> {
        self.color(key).map(|color| if color == Vec3::splat(color.x) { color.x } else { color.element_sum() / 3.0 })
    }

    pub fn has_maps(&self) -> bool {
        !self.maps.is_empty()
    }

    /// Without texture coordinates its maps could not show, so they are not asked for.
    pub fn material(&self, has_uvs: bool, library: &mut Library) -> Material {
        let plain = Material::plain(&self.name);
        let model = self.number("illum").unwrap_or(2.0) as u32;
        let is_mirror = matches!(model, 3 | 5 | 8);
        // Nobody writes a material to make it vanish: a scanning tool's `Tr 1` means opaque, as `d 1` would.
        let is_opaque_tr = self.number("d").is_none() && self.number("tr").is_some_and(|share| share >= 1.0);
        library.features.extend(is_opaque_tr.then_some(ImportFeature::OpaqueTr));
        let transparency = self.number("tr").filter(|_| !is_opaque_tr);
        let alpha = self.number("d").or(transparency.map(|share| 1.0 - share)).unwrap_or(1.0);
        let from_exponent = |exponent: f32| 1.0 - (exponent / 1000.0).clamp(0.0, 1.0).sqrt();
        let mut material = Material {
            base_color: self.color("kd").unwrap_or(plain.base_color),
            alpha,
            double_sided: true,
            emissive: self.color("ke").unwrap_or(Vec3::ZERO),
            // Blender writes its usual reflectance as 0.5.
            specular: if model == 1 { 0.0 } else { self.number("ks").map_or(1.0, |level| 2.0 * level) },
            roughness: self.number("pr").or(self.number("ns").map(from_exponent)).unwrap_or(plain.roughness),
            metallic: self.number("pm").or(self.number("ka").filter(|_| is_mirror)).unwrap_or(0.0),
            // Many writers put 1, or 0, where they mean nothing.
            ior: self.number("ni").filter(|&ior| ior > 1.0).unwrap_or(plain.ior),
            sheen_color: self.color("ps").unwrap_or(Vec3::ZERO),
            sheen_roughness: 0.5,
            clearcoat: self.number("pc").unwrap_or(0.0),
            clearcoat_roughness: self.number("pcr").unwrap_or(0.0),
            anisotropy: self.number("aniso").unwrap_or(0.0),
            anisotropy_rotation: self.number("anisor").unwrap_or(0.0) * std::f32::consts::TAU,
            ..plain
        };
        // Tf is the share transmitted in a PBR file. In others it is a filter, and is often white on opaque things.
        if let Some(share) = self.number("tf").filter(|&share| share > 0.0 && self.factors.contains_key("pr")) {
            (material.transmission, material.thickness) = (share, 1.0);
        }
        if alpha < 1.0 || (has_uvs && self.maps.contains_key("map_d")) {
            material.alpha_mode = AlphaMode::Blend;
        }
        if has_uvs {
            self.add_textures(&mut material, library);
        }
        material
    }

    /// A map replaces its factor, which writers often leave at grey or black.
    fn add_textures(&self, m: &mut Material, library: &mut Library) {
        let find = |keys: &[&str]| keys.iter().find_map(|key| self.maps.get(*key));
        let mut plain = |keys: &[&str]| find(keys).map(|map| map.texture(Recipe::Plain(map.source()), library));
        let colors = [
            ("map_kd", &mut m.base_color, &mut m.base_color_texture),
            ("map_ke", &mut m.emissive, &mut m.emissive_texture),
            ("map_ks", &mut m.specular_color, &mut m.specular_color_texture),
        ];
        for (key, factor, texture) in colors {
            *texture = plain(&[key]);
            *factor = if texture.is_some() { Vec3::ONE } else { *factor };
        }
        let numbers: [(&[&str], _, _); 2] = [
            (&["map_pr", "map_ns"], &mut m.roughness, &mut m.roughness_texture),
            (&["map_pm"], &mut m.metallic, &mut m.metallic_texture),
        ];
        for (keys, factor, texture) in numbers {
            *texture = plain(keys);
            *factor = if texture.is_some() { 1.0 } else { *factor };
        }
        if let Some(map) = find(&["norm", "map_bump", "bump"]) {
            (m.normal_texture, m.normal_scale) =
                (Some(map.texture(Recipe::Bump(map.source()), library)), map.bump_scale);
        }
        if let Some(mask) = find(&["map_d"]) {
            let color = find(&["map_kd"]);
            let recipe = Recipe::Cutout { color: color.map(Map::source), mask: mask.source() };
            m.base_color_texture = Some(color.unwrap_or(mask).texture(recipe, library));
        }
    }
}
