//! Path mapping: where the folders of the machine that submitted a job are on the machine that runs it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

/// Open Job Description's `pathmapping-1.0` file. With no rules it is `{}`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PathMap {
    version: Option<String>,
    path_mapping_rules: Vec<Rule>,
}

#[derive(Clone, Debug, Deserialize)]
struct Rule {
    source_path_format: String,
    source_path: String,
    destination_path: PathBuf,
}

impl PathMap {
    pub fn read(path: &Path) -> Result<PathMap, String> {
        PathMap::parse(&std::fs::read_to_string(path).map_err(|error| error.to_string())?)
    }

    fn parse(text: &str) -> Result<PathMap, String> {
        let map: PathMap =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
        match map.version.as_deref() {
            None | Some("pathmapping-1.0") => Ok(map),
            Some(other) => Err(format!("its version is `{other}`, and only pathmapping-1.0 is known")),
        }
    }

    pub fn apply(&self, path: &Path) -> PathBuf {
        path.to_str().and_then(|text| self.split(text)).map_or(path.into(), |(folder, rest)| folder.join(rest))
    }

    /// By the longest rule that fits: its destination, and the rest of the path.
    pub(super) fn split(&self, path: &str) -> Option<(PathBuf, String)> {
        let fitting = self.path_mapping_rules.iter().filter_map(|rule| Some((rule, rule.rest(path)?)));
        fitting.min_by_key(|(_, rest)| rest.len()).map(|(rule, rest)| (rule.destination_path.clone(), rest))
    }
}

impl Rule {
    fn rest(&self, path: &str) -> Option<String> {
        let is_windows = self.source_path_format.eq_ignore_ascii_case("windows");
        let slashed = |text: &str| if is_windows { text.replace('\\', "/") } else { text.to_owned() };
        let (path, source) = (slashed(path), slashed(&self.source_path));
        let source = source.trim_end_matches('/');
        let (start, rest) = path.split_at_checked(source.len())?;
        let fits = if is_windows { start.eq_ignore_ascii_case(source) } else { start == source };
        (fits && (rest.is_empty() || rest.starts_with('/'))).then(|| rest.trim_start_matches('/').into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_rule_maps_whole_folder_names() {
        let map = PathMap::parse(
            r#"{"version": "pathmapping-1.0", "path_mapping_rules": [
                {"source_path_format": "POSIX", "source_path": "/show", "destination_path": "/mnt/show"},
                {"source_path_format": "POSIX", "source_path": "/show/maps/", "destination_path": "/cache"},
                {"source_path_format": "WINDOWS", "source_path": "Z:\\Show", "destination_path": "/mnt/z"}]}"#,
        )
        .unwrap();
        for (path, mapped) in [
            ("/show/a.gltf", "/mnt/show/a.gltf"),
            ("/show", "/mnt/show"),
            ("/show/maps/sky.hdr", "/cache/sky.hdr"),
            ("z:\\show\\Maps\\sky.hdr", "/mnt/z/Maps/sky.hdr"),
            ("/showreel/a.gltf", "/showreel/a.gltf"),
            ("/Show/a.gltf", "/Show/a.gltf"),
            ("show/a.gltf", "show/a.gltf"),
        ] {
            assert_eq!(map.apply(Path::new(path)), Path::new(mapped));
        }
    }

    #[test]
    fn only_a_file_of_rules_is_taken() {
        assert!(PathMap::parse("{}").unwrap().path_mapping_rules.is_empty());
        assert!(PathMap::parse(r#"{"version": "pathmapping-2.0"}"#).unwrap_err().contains("pathmapping-1.0"));
        assert!(PathMap::parse(r#"{"rules": []}"#).is_err());
    }
}
