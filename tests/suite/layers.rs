//! Data flows one way: down the list of modules in src/lib.rs, and never in a circle between files.
//!
//! Code that only tests use is exempt: `tests.rs`, `tests/`, and a file's closing `mod tests`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::support::files_under;

/// From the crate's root.
type ModulePath = Vec<String>;
/// For each file, the files that define what it uses.
type Imports = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

#[derive(Default)]
struct Module {
    /// What each name that a `use` brings in stands for, as it is written.
    aliases: BTreeMap<String, Vec<String>>,
    /// The paths in its code and its private `use`s. A re-export is no use of its own.
    paths: Vec<Vec<String>>,
}

/// Words, `::` and single marks, without comments, strings and characters.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let after_hashes = text[word..].trim_start_matches('#');
        let (length, is_token) = if text.starts_with("//") {
            (text.find('\n').unwrap_or(text.len()), false)
        } else if matches!(&text[..word], "r" | "br") && after_hashes.starts_with('"') {
            let opening = text.len() - after_hashes.len() + 1;
            let closing = format!("\"{}", &text[word..opening - 1]);
            (opening + text[opening..].find(&closing).unwrap() + closing.len(), false)
        } else if first == '"' || (first == '\'' && (text.starts_with("'\\") || text.chars().nth(2) == Some('\''))) {
            let mut is_escaped = false;
            let closes = |c: char| {
                let closes = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            (text[1..].find(closes).unwrap() + 2, false)
        } else if text.starts_with("::") {
            (2, true)
        } else {
            (word.max(first.len_utf8()), !first.is_whitespace())
        };
        tokens.extend(is_token.then_some(&text[..length]));
        text = &text[length..];
    }
    tokens
}

impl Module {
    fn parse(text: &str) -> Module {
        let tokens = tokens(text.split("#[cfg(test)]\nmod tests {").next().unwrap());
        let (mut module, mut rest) = (Module::default(), &tokens[..]);
        loop {
            let is_public = rest.first() == Some(&"pub");
            rest = match rest {
                ["pub", "(", ..] => &rest[rest.iter().position(|&token| token == ")").unwrap() + 1..],
                _ => &rest[usize::from(is_public)..],
            };
            rest = match rest {
                [] => return module,
                ["use", tree @ ..] => module.parse_use(tree, Vec::new(), is_public),
                ["mod" | "fn" | "." | "::", _, after @ ..] => after,
                [first, after @ ..] => {
                    let (mut path, mut after) = (vec![first.to_string()], after);
                    while let ["::", next, more @ ..] = after {
                        path.push(next.to_string());
                        after = more;
                    }
                    // A lone word in lower case is a variable, unless it is called.
                    if path.len() > 1 || first.starts_with(char::is_uppercase) || after.first() == Some(&"(") {
                        module.paths.push(path);
                    }
                    after
                }
            };
        }
    }

    /// Returns the tokens after the tree.
    fn parse_use<'a>(&mut self, tokens: &'a [&'a str], mut path: Vec<String>, is_public: bool) -> &'a [&'a str] {
        match tokens {
            ["{", items @ ..] => {
                let mut rest = items;
                while rest[0] != "}" {
                    rest = self.parse_use(rest, path.clone(), is_public);
                    rest = rest.strip_prefix(&[","]).unwrap_or(rest);
                }
                &rest[1..]
            }
            [name, "::", rest @ ..] => self.parse_use(rest, [path, vec![name.to_string()]].concat(), is_public),
            [name, rest @ ..] => {
                path.extend((*name != "self").then(|| name.to_string()));
                let (alias, rest) = match rest {
                    ["as", alias, rest @ ..] => (alias.to_string(), rest),
                    _ => (path.last().unwrap().clone(), rest),
                };
                self.paths.extend((!is_public).then(|| path.clone()));
                self.aliases.insert(alias, path);
                rest
            }
            [] => &[],
        }
    }
}

/// The module that defines the item that `path` names in `from`. A name from outside the crate stays in `from`.
///
/// `None` if the path names a module, which is no use of it: what counts is the item that is then taken from it.
fn resolve(modules: &BTreeMap<ModulePath, Module>, from: &[String], path: &[String]) -> Option<ModulePath> {
    let (name, rest) = path.split_first()?;
    let child = [from, std::slice::from_ref(name)].concat();
    let has_child = modules.contains_key(&child);
    match (name.as_str(), modules[from].aliases.get(name)) {
        ("crate", _) => resolve(modules, &[], rest),
        ("self", _) => resolve(modules, from, rest),
        ("super", _) => resolve(modules, &from[..from.len() - 1], rest),
        // A function may have the name of the module that it is re-exported from.
        (_, Some(target)) if has_child && rest.is_empty() => resolve(modules, from, target),
        _ if has_child => resolve(modules, &child, rest),
        (_, Some(target)) if target[0] != *name => resolve(modules, from, &[target, rest].concat()),
        _ => Some(from.to_vec()),
    }
}

/// Each file is its path under src/, and its text.
fn imports<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Imports {
    let module = |(file, text): (&str, &str)| {
        let names = file.trim_end_matches(".rs").split('/').filter(|name| !["mod", "lib"].contains(name));
        (names.map(String::from).collect::<ModulePath>(), Module::parse(text))
    };
    let modules: BTreeMap<_, _> =
        files.into_iter().map(module).filter(|(path, _)| !path.iter().any(|name| name == "tests")).collect();
    let used = |(from, module): (&ModulePath, &Module)| {
        let homes = module.paths.iter().filter_map(|path| resolve(&modules, from, path));
        (from.clone(), homes.filter(|home| home != from).collect())
    };
    modules.iter().map(used).collect()
}

/// The shortest circle through each file, unless the file is on one that was found before.
fn cycles(imports: &Imports) -> Vec<String> {
    let (mut cycles, mut reported) = (Vec::new(), BTreeSet::new());
    for start in imports.keys() {
        let (mut routes, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(route) = routes.pop_front().filter(|_| !reported.contains(start)) {
            let next = &imports[*route.last().unwrap()];
            if next.contains(start) {
                cycles.push(route.iter().chain([&start]).map(|path| path.join("::")).collect::<Vec<_>>().join(" -> "));
                reported.extend(route.iter().copied());
            }
            routes.extend(next.iter().filter(|&file| seen.insert(file)).map(|file| [&route[..], &[file]].concat()));
        }
    }
    cycles
}

fn source() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
}

fn imports_of_the_crate() -> Imports {
    let files = files_under(source()).into_iter().filter(|file| file.extension() == Some("rs".as_ref()));
    let files: Vec<_> = files.map(|file| (fs::read_to_string(&file).unwrap(), file)).collect();
    imports(files.iter().map(|(text, file)| (file.strip_prefix(source()).unwrap().to_str().unwrap(), text.as_str())))
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let root = fs::read_to_string(source().join("lib.rs")).unwrap();
    let layers: Vec<_> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let layer = |path: &ModulePath| layers.iter().position(|layer| path.first().is_some_and(|name| name == layer));
    let imports = imports_of_the_crate();
    let pairs = imports.iter().flat_map(|(file, used)| used.iter().map(move |used| (file, used)));
    let (downward, upward): (Vec<_>, Vec<_>) =
        pairs.filter(|(file, _)| layer(file).is_some()).partition(|(file, used)| layer(used) <= layer(file));
    let upward: Vec<_> = upward.iter().map(|(file, used)| [file, used].map(|path| path.join("::"))).collect();
    assert!(upward.is_empty(), "each first file imports from the second, which is in a later module: {upward:#?}");
    assert!(downward.len() > imports.len());
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let cycles = cycles(&imports_of_the_crate());
    assert!(cycles.is_empty(), "move what these share into a file of its own: {cycles:#?}");
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let circles = |text: &str| {
        cycles(&imports([
            ("lib.rs", "mod a;"),
            ("a/mod.rs", "mod b; mod c; pub use b::{B, make as renamed}; pub use self::c::C;"),
            ("a/b.rs", "use super::C; pub struct B(C); pub fn make() {}"),
            ("a/c.rs", text),
        ]))
    };
    for text in [
        "use super::b::B;",
        "use super::{B as Other};",
        "use crate::a::{self}; fn f(b: a::B) {}",
        "use super::b; fn f() { b::make() }",
        "fn f() { let quote = '\"'; crate::a::renamed() }",
    ] {
        assert_eq!(circles(text), ["a::b -> a::c -> a::b"], "{text}");
    }
    for text in ["// super::B", "const T: &str = r#\"\" super::B\"#;", "#[cfg(test)]\nmod tests { use crate::a::B; }"] {
        assert_eq!(circles(text), [""; 0], "{text}");
    }
}
