//! What the tests share: a temporary folder with a tiny scene in it, the binary, and its events and images.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tilefarm");

/// Manifest keys for a job that is sure to be still running when a test stops it.
pub const ENDLESS: &str = "samples: 16000000";

/// A file name that means something to every shell, template and queue.
pub const AWKWARD: &str = "it's \"$(exit 9)\" `x` $HOME {{Param.X}} %j \\ *";

/// How long a test waits for anything. Only a failing test waits it out.
const PATIENCE: Duration = Duration::from_secs(240);

/// A folder to work in, with caches and device health of its own. It starts with `scene.gltf` and `floor.png`: a
/// textured floor under a point light, and a glowing panel that slides along X between 0 and 2 seconds.
pub struct Studio {
    root: TempDir,
}

impl Studio {
    pub fn new() -> Studio {
        let studio = Studio { root: tempfile::Builder::new().prefix("tilefarm test ").tempdir().unwrap() };
        studio.write("scene.gltf", scene().to_string());
        studio.paint_floor([230, 60, 40]);
        studio
    }

    /// Writes the floor's texture as a chequer of white and `color`.
    pub fn paint_floor(&self, color: [u8; 3]) {
        let texel = |x, y| image::Rgb(if (x + y) % 2 == 0 { color } else { [240; 3] });
        image::RgbImage::from_fn(4, 4, texel).save(self.path("floor.png")).unwrap();
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    /// Makes the folders that the file needs.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Writes a manifest for `scene.gltf` at 32x24 and 4 samples. The YAML in `keys` adds to that, or replaces it.
    pub fn job(&self, name: &str, keys: &str) -> PathBuf {
        let base = json!({"scene": self.path("scene.gltf"), "resolution": [32, 24], "samples": 4, "max_bounces": 3});
        self.write(name, format!("<<: {base}\n{keys}\n"))
    }

    /// The content of each file in a folder, by name, without hidden files and subfolders.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let named = entries.map(|entry| (entry.file_name().into_string().unwrap(), entry.path()));
        let shown = named.filter(|(name, path)| !name.starts_with('.') && path.is_file());
        shown.map(|(name, path)| (name, fs::read(path).unwrap())).collect()
    }

    /// An EXR's pixels, as rows of RGBA.
    pub fn exr(&self, name: &str) -> Vec<Vec<[f32; 4]>> {
        let image = exr::prelude::read_first_rgba_layer_from_file(
            self.path(name),
            |size, _| vec![vec![[0.0; 4]; size.width()]; size.height()],
            |rows, at, (r, g, b, a): (f32, f32, f32, f32)| rows[at.y()][at.x()] = [r, g, b, a],
        );
        image.unwrap_or_else(|error| panic!("{name}: {error}")).layer_data.channel_data.pixels
    }

    /// One channel of an EXR, row by row.
    pub fn channel(&self, name: &str, channel: &str) -> Vec<f32> {
        let channels = exr::prelude::read_first_flat_layer_from_file(self.path(name)).unwrap().layer_data.channel_data;
        let found = channels.list.iter().find(|it| it.name.eq(channel));
        found.unwrap_or_else(|| panic!("{name} has no {channel}")).sample_data.values_as_f32().collect()
    }

    /// `program` in this folder, with cron's bare environment and this studio's caches.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().env("PATH", "/usr/bin:/bin").stdin(Stdio::null());
        command.env("TILEFARM_CACHE_DIR", self.root.path().join("cache"));
        command.env("TILEFARM_STATE_DIR", self.root.path().join("state"));
        command.envs(std::env::vars_os().filter(|(name, _)| name == "TILEFARM_BLENDER" || name == "TILEFARM_USD"));
        command
    }

    /// Likewise, for a program that is looked for on the tester's own `PATH`.
    pub fn tool(&self, program: &str) -> Command {
        let mut command = self.program(program);
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    /// The binary with `arguments`, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// `render` with JSON events, on the CPU unless `arguments` has `--devices`.
    pub fn render_command(&self, arguments: &str) -> Command {
        self.command(&format!("render --devices cpu --progress json {arguments}"))
    }

    pub fn run(&self, arguments: &str) -> Run {
        Running::start(&mut self.command(arguments)).finish()
    }

    /// Runs [`Studio::render_command`] to its end.
    pub fn render(&self, arguments: &str) -> Run {
        self.start_render(arguments).finish()
    }

    pub fn start_render(&self, arguments: &str) -> Running {
        Running::start(&mut self.render_command(arguments))
    }
}

/// A process in a group of its own, which is killed if this is dropped.
pub struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    stdout: String,
    stderr: tempfile::NamedTempFile,
    /// Dropping it calls off the watchdog that ends a hung process.
    _alive: std::sync::mpsc::Sender<()>,
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        let stderr = tempfile::NamedTempFile::new().unwrap();
        // An endless render must not outlive a test run that is killed.
        let die_with_the_test = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
        // SAFETY: it makes one system call, and allocates nothing.
        unsafe { command.pre_exec(die_with_the_test) };
        let mut child =
            command.process_group(0).stdout(Stdio::piped()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (alive, watchdog) = std::sync::mpsc::channel();
        let group = Pid::from_child(&child);
        std::thread::spawn(move || {
            if watchdog.recv_timeout(PATIENCE) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                let _ = rustix::process::kill_process_group(group, Signal::KILL);
            }
        });
        Running { child, lines, stdout: String::new(), stderr, _alive: alive }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn children(&self) -> Vec<Pid> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        let lists: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
        lists.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
    }

    /// Signals this process alone.
    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(self.pid(), signal).unwrap();
    }

    /// Signals its workers too, as Ctrl-C and Slurm do.
    pub fn signal_group(&self, signal: Signal) {
        rustix::process::kill_process_group(self.pid(), signal).unwrap();
    }

    /// `None` once the output is closed.
    pub fn next_line(&mut self) -> Option<String> {
        let line = self.lines.next()?.unwrap();
        self.stdout += &format!("{line}\n");
        Some(line)
    }

    /// The next event that `wanted` accepts. `None` if the output ends first.
    pub fn next_event(&mut self, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        std::iter::from_fn(|| self.next_line()).map(|line| parse_event(&line)).find(wanted)
    }

    /// The next event called `name`, which must come.
    #[track_caller]
    pub fn wait_for(&mut self, name: &str) -> Value {
        match self.next_event(|event| event["event"] == name) {
            Some(event) => event,
            None => panic!("no `{name}` event in:\n{}{}", self.stdout, fs::read_to_string(&self.stderr).unwrap()),
        }
    }

    /// Waits until the oldest open frame has more pixel samples than `count`.
    #[track_caller]
    pub fn wait_for_samples(&mut self, count: u64) {
        while self.wait_for("progress")["frames"][0]["samples_done"].as_u64() <= Some(count) {}
    }

    pub fn finish(mut self) -> Run {
        while self.next_line().is_some() {}
        let code = self.child.wait().unwrap().code();
        Run { code, stdout: std::mem::take(&mut self.stdout), stderr: fs::read_to_string(&self.stderr).unwrap() }
    }

    /// SIGKILL, for this process alone.
    pub fn kill(mut self) -> Run {
        self.child.kill().unwrap();
        self.finish()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = rustix::process::kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// A process that has ended.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Run {
        self.exits(0)
    }

    /// Asserts that `text` is on standard output or standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Run {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no `{text}` in:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Every line of standard output, each of which must be JSON.
    pub fn all_events(&self) -> Vec<Value> {
        self.stdout.lines().map(parse_event).collect()
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        self.all_events().into_iter().filter(|event| event["event"] == name).collect()
    }

    /// The sum of a field over the events called `name`.
    pub fn total(&self, name: &str, field: &str) -> u64 {
        self.events(name).iter().map(|event| event[field].as_u64().unwrap()).sum()
    }
}

fn parse_event(line: &str) -> Value {
    serde_json::from_str(line).unwrap_or_else(|error| panic!("not an event ({error}): {line}"))
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Every file under `folder` but the logs.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.ends_with(".logs"));
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Builds a shared library from C++ sources and archives, which are named from the project's root.
pub fn build_library(library: &Path, inputs: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) {
    let mut compiler = Command::new(env!("KERNEL_COMPILER").split('\t').next().unwrap());
    compiler.args(["-std=c++17", "-O1", "-shared", "-fPIC", "-pthread", "-Ikernels", "-o"]).arg(library).args(inputs);
    assert!(compiler.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap().success());
}

/// The glTF that a [`Studio`] starts with. Its camera is called `Main`.
pub fn scene() -> Value {
    use base64::Engine;
    let corners = [[-1.0f32, 1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]];
    let positions = corners.iter().flat_map(|[x, z]| [*x, 0.0, *z]);
    let uvs = corners.as_flattened().iter().map(|side| side * 0.5 + 0.5);
    let (times, places) = ([0.0, 2.0], [-0.8, 0.6, -0.5, 0.8, 0.6, -0.5]);
    let bytes: Vec<u8> = positions.chain(uvs).chain(times).chain(places).flat_map(f32::to_le_bytes).collect();
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    let view = |offset: u32, length: u32| json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
    let quad =
        |material: u32| json!({"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": material}]});
    let half = std::f32::consts::FRAC_1_SQRT_2;
    json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 6}]}},
        "scene": 0,
        "scenes": [{"nodes": [0, 1, 2, 3]}],
        "nodes": [
            {"name": "Floor", "mesh": 0, "scale": [2, 1, 2]},
            {"name": "Panel", "mesh": 1, "scale": [0.4, 0.4, 0.4], "rotation": [half, 0, 0, half]},
            {"name": "Lamp", "translation": [0.5, 2, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}},
            {"name": "Main", "camera": 0, "translation": [0, 1.5, 3], "rotation": [-0.2, 0, 0, 0.96f32.sqrt()]},
        ],
        "cameras": [{"name": "Main", "type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.01}}],
        "meshes": [quad(0), quad(1)],
        "materials": [
            {"name": "Tiles", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}},
            {"name": "Glow", "emissiveFactor": [0.3, 0.6, 1], "pbrMetallicRoughness": {"metallicFactor": 0}},
        ],
        "textures": [{"source": 0}],
        "images": [{"uri": "floor.png"}],
        "animations": [{
            "samplers": [{"input": 2, "output": 3}],
            "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
        }],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3", "min": [-1, 0, -1], "max": [1, 0, 1]},
            {"bufferView": 1, "componentType": 5126, "count": 6, "type": "VEC2"},
            {"bufferView": 2, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [2]},
            {"bufferView": 3, "componentType": 5126, "count": 2, "type": "VEC3"},
        ],
        "bufferViews": [view(0, 72), view(72, 48), view(120, 8), view(128, 24)],
        "buffers": [{"byteLength": bytes.len(), "uri": uri}],
    })
}
