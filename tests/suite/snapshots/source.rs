//! A crate's source, parsed, with enough of Rust's name resolution to follow `use` to a definition.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use quote::ToTokens;
use syn::{Attribute, Item, UseTree};

/// From the crate's root: a module, or a module and then an item's name.
pub type ItemPath = Vec<String>;

/// Each module's items, without those that only tests have.
pub struct Crate(pub BTreeMap<ItemPath, Vec<Item>>);

impl Crate {
    pub fn ours() -> Crate {
        Crate::read(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")))
    }

    pub fn read(folder: &Path) -> Crate {
        let mut all = Crate(BTreeMap::new());
        all.add(folder, Vec::new(), parse(&folder.join("lib.rs")));
        all
    }

    fn add(&mut self, folder: &Path, module: ItemPath, items: Vec<Item>) {
        for item in &items {
            let Item::Mod(inner) = item else { continue };
            let name = inner.ident.to_string();
            let files = [folder.join(format!("{name}.rs")), folder.join(&name).join("mod.rs")];
            let content = match &inner.content {
                _ if is_for_tests(&inner.attrs) => continue,
                Some((_, items)) => items.clone(),
                None => parse(files.iter().find(|file| file.exists()).unwrap_or(&files[0])),
            };
            self.add(&folder.join(&name), [&module[..], &[name]].concat(), content);
        }
        self.0.insert(module, items);
    }

    pub fn item(&self, path: &[String]) -> Option<&Item> {
        let (name, module) = path.split_last()?;
        self.0.get(module)?.iter().find(|item| name_of(item).as_ref() == Some(name))
    }

    /// Where the item or module that `module` calls `path` is defined. `None` if it is outside the crate.
    pub fn resolve(&self, module: &[String], path: &[String]) -> Option<ItemPath> {
        path.iter().try_fold(module.to_vec(), |module, name| match name.as_str() {
            "crate" => Some(Vec::new()),
            "self" => Some(module),
            "super" => Some(module.split_last()?.1.to_vec()),
            _ => self.look_up(&module, name),
        })
    }

    fn look_up(&self, module: &[String], name: &str) -> Option<ItemPath> {
        let here = [module, &[name.to_owned()]].concat();
        if self.0.contains_key(&here) || self.item(&here).is_some() {
            return Some(here);
        }
        // `use serde;` would send the search round in a circle.
        let mut all = self.0.get(module)?.iter().flat_map(imports);
        self.resolve(module, &all.find(|(alias, path)| alias == name && path[0] != name)?.1)
    }
}

fn parse(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

pub fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Struct(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::Fn(it) => &it.sig.ident,
        Item::Const(it) => &it.ident,
        Item::Static(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        _ => return None,
    };
    Some(name.to_string())
}

/// Each name that a `use` brings in, with the path that it stands for. A glob is called `*`.
pub fn imports(item: &Item) -> Vec<(String, ItemPath)> {
    fn walk(tree: &UseTree, prefix: &[String]) -> Vec<(String, ItemPath)> {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(it) => walk(&it.tree, &with(&it.ident)),
            UseTree::Name(it) if it.ident == "self" => vec![(prefix[prefix.len() - 1].clone(), prefix.to_vec())],
            UseTree::Name(it) => vec![(it.ident.to_string(), with(&it.ident))],
            UseTree::Rename(it) => vec![(it.rename.to_string(), with(&it.ident))],
            UseTree::Group(it) => it.items.iter().flat_map(|tree| walk(tree, prefix)).collect(),
            UseTree::Glob(_) => vec![("*".into(), prefix.to_vec())],
        }
    }
    if let Item::Use(import) = item { walk(&import.tree, &[]) } else { Vec::new() }
}

pub fn segments(path: &syn::Path) -> ItemPath {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// What is listed in attributes such as `#[derive(..)]` or `#[serde(..)]`.
pub fn listed(attributes: &[Attribute], name: &str) -> Vec<String> {
    let lists = attributes.iter().filter(|it| it.path().is_ident(name)).filter_map(|it| it.meta.require_list().ok());
    lists.flat_map(|list| text(&list.tokens).split(", ").map(String::from).collect::<Vec<_>>()).collect()
}

pub fn is_for_tests(attributes: &[Attribute]) -> bool {
    listed(attributes, "cfg") == ["test"]
}

/// Tokens, spaced about as rustfmt would.
pub fn text(tokens: &impl ToTokens) -> String {
    let tighten = |text: String, spaced: &str| text.replace(spaced, spaced.trim());
    let spaced =
        [" :: ", " < ", " >", "& ", " ,", " ;"].into_iter().fold(tokens.to_token_stream().to_string(), tighten);
    ["Fn", "FnMut", "FnOnce"].iter().fold(spaced, |text, name| text.replace(&format!("{name} ("), &format!("{name}(")))
}
