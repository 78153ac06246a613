//! The properties of one of Blender's structs, under the names of its Python API.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub struct Rna(pub Value);

impl From<Map<String, Value>> for Rna {
    fn from(properties: Map<String, Value>) -> Self {
        Rna(Value::Object(properties))
    }
}

impl Default for Rna {
    fn default() -> Self {
        Map::new().into()
    }
}

impl Rna {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(&self.0).map_err(|fault| Error(format!("{fault}; export the scene again")))
    }

    /// `path` is as in Python: `dof.use_dof`.
    pub fn get(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(&self.0, |value, name| value.get(name))
    }

    pub fn flag(&self, path: &str) -> Option<bool> {
        self.get(path)?.as_bool()
    }

    pub fn number(&self, path: &str) -> Option<f64> {
        self.get(path)?.as_f64()
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.get(path)?.as_str()
    }
}
