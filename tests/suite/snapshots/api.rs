//! The Rust API: whatever src/lib.rs exports, and whatever its fields and signatures lead to.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Fields, FnArg, ImplItem, Item, ItemImpl, Signature, Visibility};

use super::source::{Crate, ItemPath, imports, is_for_tests, listed, name_of, segments, text};
use super::{Facts, assert_unchanged};
use crate::support::Studio;

fn facts(source: &Crate) -> Facts {
    let mut exported = BTreeMap::new();
    for item in &source.0[&Vec::new()] {
        let names = match item {
            Item::Use(it) if is_public(&it.vis) => imports(item).into_iter().map(|(name, _)| name).collect(),
            Item::Mod(it) if is_public(&it.vis) => panic!("this listing does not yet look into public modules"),
            _ if text(item).split(' ').any(|word| word == "pub") => Vec::from_iter(name_of(item)),
            _ => Vec::new(),
        };
        for name in names {
            let path = source.resolve(&[], std::slice::from_ref(&name));
            exported.insert(path.unwrap_or_else(|| panic!("cannot find what `{name}` is")), name);
        }
    }
    let mut listing = Listing {
        source,
        facts: exported.values().map(|name| format!("{name} is exported")).collect(),
        reached: exported.keys().cloned().collect(),
        exported,
        module: Vec::new(),
        name: String::new(),
    };
    let mut done = BTreeSet::new();
    while let Some(path) = listing.reached.difference(&done).next().cloned() {
        listing.item(&path);
        done.insert(path);
    }
    listing.facts
}

struct Listing<'a> {
    source: &'a Crate,
    facts: Facts,
    exported: BTreeMap<ItemPath, String>,
    reached: BTreeSet<ItemPath>,
    /// Where the code that is being listed stands, and what `Self` is there.
    module: ItemPath,
    name: String,
}

/// Cuts each path to the name that a user knows, so that moving a file changes nothing.
impl VisitMut for Listing<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let defined = self.source.resolve(&self.module, &segments(path));
        let mut last = path.segments.pop().unwrap().into_value();
        if let Some(defined) = defined {
            last.ident = quote::format_ident!("{}", self.public_name(&defined));
            self.reached.insert(defined);
        } else if last.ident == "Self" {
            last.ident = quote::format_ident!("{}", self.name);
        }
        *path = last.into();
    }
}

impl Listing<'_> {
    fn public_name(&self, path: &ItemPath) -> String {
        self.exported.get(path).unwrap_or(&path[path.len() - 1]).clone()
    }

    fn say(&mut self, fact: String) {
        self.facts.insert(format!("{}{fact}", self.name));
    }

    fn show<T: Clone + ToTokens>(&mut self, syntax: &T, visit: fn(&mut Self, &mut T)) -> String {
        let mut shortened = syntax.clone();
        visit(self, &mut shortened);
        text(&shortened)
    }

    fn item(&mut self, path: &ItemPath) {
        (self.name, self.module) = (self.public_name(path), path[..path.len() - 1].to_vec());
        let source = self.source;
        match source.item(path).unwrap() {
            Item::Struct(it) => {
                self.kind("a struct", &it.generics, &it.attrs);
                self.fields("", &it.fields, &it.attrs);
            }
            Item::Enum(it) => {
                self.kind("an enum", &it.generics, &it.attrs);
                self.say_if_exhaustive("", &it.attrs, it.variants.iter().map(|it| it.ident.to_string()).collect());
                for variant in &it.variants {
                    self.say(format!("::{} is a variant", variant.ident));
                    self.fields(&format!("::{}", variant.ident), &variant.fields, &variant.attrs);
                }
            }
            Item::Fn(it) => self.function("", &it.sig),
            Item::Const(it) => self.typed("", &it.ty),
            Item::Type(it) => self.typed(" stands for", &it.ty),
            other => panic!("this listing does not yet know items like `{}`", text(other)),
        }
        for (module, items) in &source.0 {
            for item in items {
                if let Item::Impl(block) = item
                    && let syn::Type::Path(target) = &*block.self_ty
                    && source.resolve(module, &segments(&target.path)).as_ref() == Some(path)
                    && !is_for_tests(&block.attrs)
                {
                    self.module = module.clone();
                    self.implementation(block);
                }
            }
        }
    }

    fn kind(&mut self, kind: &str, generics: &syn::Generics, attributes: &[Attribute]) {
        self.say(format!("{} is {kind}", text(generics)));
        for derived in listed(attributes, "derive") {
            self.say(format!(" implements {}", derived.rsplit("::").next().unwrap()));
            if derived == "thiserror::Error" {
                self.say(" implements Display".into());
            }
        }
    }

    /// `variant` is empty for a struct.
    fn fields(&mut self, variant: &str, fields: &Fields, attributes: &[Attribute]) {
        let all = fields.members().map(|member| text(&member)).zip(fields);
        let public: Vec<_> = all.filter(|(_, field)| !variant.is_empty() || is_public(&field.vis)).collect();
        public.iter().for_each(|(name, field)| self.typed(&format!("{variant}.{name}"), &field.ty));
        if public.len() == fields.len() {
            self.say_if_exhaustive(variant, attributes, public.into_iter().map(|(name, _)| name).collect());
        }
    }

    /// A program may build or match such a type in full, so even an addition breaks it.
    fn say_if_exhaustive(&mut self, variant: &str, attributes: &[Attribute], parts: BTreeSet<String>) {
        if !attributes.iter().any(|attribute| attribute.path().is_ident("non_exhaustive")) {
            self.say(format!("{variant} has exactly {{{}}}", Vec::from_iter(parts).join(", ")));
        }
    }

    fn typed(&mut self, what: &str, its_type: &syn::Type) {
        let its_type = self.show(its_type, Self::visit_type_mut);
        self.say(format!("{what}: {its_type}"));
    }

    fn function(&mut self, what: &str, signature: &Signature) {
        let mut signature = signature.clone();
        let receiver = signature.receiver().map(text);
        self.visit_signature_mut(&mut signature);
        let types = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(argument) => Some(text(&argument.ty)),
            FnArg::Receiver(_) => None,
        });
        let inputs = Vec::from_iter(receiver.into_iter().chain(types)).join(", ");
        let Signature { constness, unsafety, generics, output, .. } = &signature;
        let kind = text(&quote::quote!(#constness #unsafety fn #generics));
        let fact = format!("{what}: {kind}({inputs}) {} {}", text(output), text(&generics.where_clause));
        self.say(fact.trim_end().into());
    }

    fn implementation(&mut self, block: &ItemImpl) {
        if let Some((_, implemented, _)) = &block.trait_ {
            // `From<Private>` gives a user no way to a `Private`.
            let reached = self.reached.clone();
            let implemented = self.show(implemented, Self::visit_path_mut);
            if std::mem::replace(&mut self.reached, reached) != self.reached {
                return;
            }
            self.say(format!(" implements {implemented}"));
        }
        for member in &block.items {
            match member {
                ImplItem::Fn(it) if is_public(&it.vis) && !is_for_tests(&it.attrs) => {
                    self.function(&format!("::{}", it.sig.ident), &it.sig)
                }
                ImplItem::Const(it) if is_public(&it.vis) => self.typed(&format!("::{}", it.ident), &it.ty),
                ImplItem::Type(it) => self.typed(&format!("::{} stands for", it.ident), &it.ty),
                _ => {}
            }
        }
    }
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

#[test]
fn the_rust_api_is_as_recorded() {
    assert_unchanged("api.txt", &facts(&Crate::ours()));
}

#[test]
fn moving_private_code_changes_no_fact() {
    let listing = |files: &[(&str, &str)]| {
        let studio = Studio::new();
        files.iter().for_each(|(name, text)| drop(studio.write(name, text)));
        facts(&Crate::read(&studio.path("")))
    };
    let before = listing(&[
        ("lib.rs", "mod a; pub use a::Job;"),
        (
            "a.rs",
            "pub struct Job { pub part: Part, own: u8 } pub struct Part(pub u8); impl Job { pub fn new() -> Self {} }",
        ),
    ]);
    let after = listing(&[
        ("lib.rs", "mod b; pub use b::Task as Job;"),
        ("b/mod.rs", "mod c; mod d; pub use self::c::Task;"),
        ("b/c.rs", "pub struct Task { pub part: crate::b::d::Part, other: u16 }"),
        (
            "b/d.rs",
            "use super::Task; pub struct Part(pub u8); impl Task { pub fn new() -> Task {} pub(crate) fn x() {} }",
        ),
    ]);
    assert_eq!(before, after);
    assert!(["Job.part: Part", "Job::new: fn() -> Job", "Part.0: u8"].iter().all(|fact| after.contains(*fact)));
}
