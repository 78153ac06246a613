//! Turns the headers in kernels/layout into Rust, so that each shared struct is defined once.

use std::fmt::Write;

/// The vector types, which Rust sees as arrays.
const VECTORS: [(&str, &str); 3] = [("Vec2", "[f32; 2]"), ("Vec3", "[f32; 3]"), ("Vec4", "[f32; 4]")];

/// Panics, and so fails the build, on a line that it does not understand.
pub fn to_rust(name: &str, header: &str) -> String {
    let mut rust = String::new();
    let mut in_vector = false;
    for (number, line) in header.lines().enumerate() {
        let line = line.split("//").next().unwrap_or_default().trim();
        let words: Vec<&str> = line.trim_end_matches(';').split_whitespace().collect();
        let translated = match words[..] {
            [] | ["#pragma" | "#include" | "using", ..] => continue,
            ["struct", name, "{"] if VECTORS.iter().any(|(vector, _)| *vector == name) => {
                in_vector = true;
                continue;
            }
            _ if in_vector => {
                in_vector = words != ["}"];
                continue;
            }
            ["constexpr", "u32", name, "=", ref value @ ..] => format!("pub const {name}: u32 = {};", value.join(" ")),
            ["constexpr", "Features", name, "=", ref value @ ..] => {
                format!("pub const {name}: Features = {};", value.join(" "))
            }
            ["struct", name, "{"] => open_struct(name, "C"),
            ["struct", "alignas(16)", name, "{"] => open_struct(name, "C, align(16)"),
            ["struct", "alignas(8)", name, "{"] => open_struct(name, "C, align(8)"),
            ["}"] => "}".to_owned(),
            [kind, name] => field(kind, name),
            _ => panic!("kernels/{name}:{}: expected an integer constant, a struct or one field", number + 1),
        };
        writeln!(rust, "{translated}").expect("a string takes any text");
    }
    rust
}

/// `Pod` refuses implicit padding, and without any the two languages lay a struct out alike.
fn open_struct(name: &str, repr: &str) -> String {
    format!(
        "#[repr({repr})] #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)] pub struct {name} {{"
    )
}

fn field(kind: &str, name: &str) -> String {
    let vector = VECTORS.iter().find(|(vector, _)| *vector == kind).map(|(_, array)| *array);
    let kind = vector.unwrap_or(if kind == "float" { "f32" } else { kind });
    match name.trim_end_matches(']').split_once('[') {
        Some((name, length)) if length.parse::<usize>().is_ok() => format!("pub {name}: [{kind}; {length}],"),
        Some((name, constant)) => format!("pub {name}: [{kind}; {constant} as usize],"),
        None => format!("pub {name}: {kind},"),
    }
}

/// The type of a set of features, and a constant that pairs the name of each `FEATURE_` constant in `rust` with its value.
pub fn list_of_features(rust: &str) -> String {
    let names = rust.lines().filter_map(|line| Some(line.strip_prefix("pub const FEATURE_")?.split_once(':')?.0));
    let pairs: String = names.map(|name| format!("({name:?}, FEATURE_{name}),")).collect();
    format!("pub type Features = u128; pub const FEATURES: &[(&str, Features)] = &[{pairs}];\n")
}
