//! Data flows one way: down the list of modules in src/lib.rs.

use std::fs;
use std::path::Path;

use crate::support::files_under;

#[test]
fn a_module_imports_only_from_those_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules: Vec<_> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let mut checked = 0;
    for (place, module) in modules.iter().enumerate() {
        for file in files_under(&source.join(module)).iter().filter(|file| file.extension() == Some("rs".as_ref())) {
            let text = fs::read_to_string(file).unwrap();
            let paths = text.split("crate::").skip(1);
            let names = paths.flat_map(|path| match path.strip_prefix('{') {
                Some(list) => list.split(';').next().unwrap().split(',').collect(),
                None => vec![path],
            });
            for name in names.filter_map(|name| name.trim_start().split(|c: char| !c.is_alphanumeric()).next()) {
                assert!(!modules[place + 1..].contains(&name), "{} imports from `{name}`", file.display());
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}
