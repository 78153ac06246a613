//! The programs whose scenes are exported.

use std::fmt;
use std::path::Path;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Application {
    #[default]
    Blender,
    /// Pixar's library, with MaterialX's.
    Usd,
}

impl Application {
    /// The one that reads a file of this name.
    pub fn of(path: &Path) -> Option<Application> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        match extension.as_str() {
            "usd" | "usda" | "usdc" | "usdz" | "mtlx" => Some(Application::Usd),
            // Blender keeps earlier saves as .blend1, .blend2 and so on.
            other => {
                (other.trim_end_matches(|it: char| it.is_ascii_digit()) == "blend").then_some(Application::Blender)
            }
        }
    }
}

impl fmt::Display for Application {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Application::Blender => "Blender",
            Application::Usd => "USD",
        })
    }
}
