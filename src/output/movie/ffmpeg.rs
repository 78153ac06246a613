//! Encoding pictures as H.264, with the system's ffmpeg.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::film::Resolution;

/// Left alone, ffmpeg converts with Rec. 601's matrix and tags nothing, and players then take it for Rec. 709's. The
/// transfer is sRGB's, as in the frames. Chroma at half size needs even sides.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,\
    scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_int,format=yuv420p,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
const TAGS: &str = "-color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
const CHECK_PATIENCE: Duration = Duration::from_secs(60);

pub struct Settings {
    pub size: Resolution,
    /// Frames a second, as a fraction.
    pub rate: String,
    pub crf: u8,
    pub comment: String,
}

fn program() -> OsString {
    std::env::var_os("TILEFARM_FFMPEG").filter(|name| !name.is_empty()).unwrap_or("ffmpeg".into())
}

/// Encodes one small picture, since some builds of ffmpeg lack x264. The error is a sentence with its cure.
pub fn check_encoder() -> Result<(), String> {
    static WORKS: AtomicBool = AtomicBool::new(false);
    if WORKS.load(Ordering::Relaxed) {
        return Ok(());
    }
    let settings =
        Settings { size: Resolution { width: 16, height: 16 }, rate: "1".into(), crf: 18, comment: String::new() };
    let black = std::iter::once(Ok(vec![0; 16 * 16 * 3]));
    run(command(&settings).args(["-f", "null", "-"]), black, CHECK_PATIENCE, &|| false).map_err(|why| {
        let cure = "install an ffmpeg that has libx264, name one in TILEFARM_FFMPEG, or take the .mp4 out of `output`";
        format!("its movie cannot be made here: {why}; {cure}")
    })?;
    WORKS.store(true, Ordering::Relaxed);
    Ok(())
}

/// Each picture is rows of 8-bit RGB. It is given up once it has taken no picture for `patience`.
pub fn encode(
    settings: &Settings,
    pictures: impl Iterator<Item = Result<Vec<u8>, String>> + Send,
    path: &Path,
    patience: Duration,
    is_unwanted: &dyn Fn() -> bool,
) -> Result<(), String> {
    // A name with a colon would be taken for a protocol's.
    let mut target = OsString::from("file:");
    target.push(path);
    let mut command = command(settings);
    command.args(["-metadata", &format!("comment={}", settings.comment), "-movflags", "+faststart", "-f", "mp4", "-y"]);
    run(command.arg(target), pictures, patience, is_unwanted)
}

fn command(Settings { size, rate, crf, .. }: &Settings) -> Command {
    let mut command = Command::new(program());
    let input =
        format!("-f rawvideo -pix_fmt rgb24 -video_size {}x{} -framerate {rate} -i pipe:0", size.width, size.height);
    command.args(format!("-v error -xerror {input} -vf {FILTERS} {TAGS} -c:v libx264 -crf {crf}").split(' '));
    command
}

fn run(
    command: &mut Command,
    pictures: impl Iterator<Item = Result<Vec<u8>, String>> + Send,
    patience: Duration,
    is_unwanted: &dyn Fn() -> bool,
) -> Result<(), String> {
    let cannot = |error: io::Error| format!("{} cannot be run: {error}", program().display());
    let mut said = rustix::fs::memfd_create("ffmpeg", rustix::fs::MemfdFlags::CLOEXEC)
        .map(std::fs::File::from)
        .map_err(|it| cannot(it.into()))?;
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(said.try_clone().map_err(cannot)?);
    let mut child = command.spawn().map_err(cannot)?;
    let (mut pipe, taken) = (child.stdin.take().expect("it was asked for"), &AtomicU64::new(0));
    std::thread::scope(|scope| {
        let feeder = scope.spawn(move || {
            for picture in pictures {
                if pipe.write_all(&picture?).is_err() {
                    return Ok(false);
                }
                taken.fetch_add(1, Ordering::Relaxed);
            }
            Ok::<_, String>(true)
        });
        let mut last_seen = (0, Instant::now());
        let ended = loop {
            match child.try_wait() {
                Ok(Some(status)) => break Ok(status),
                Ok(None) if is_unwanted() => break Err("it was stopped".into()),
                Ok(None) if last_seen.1.elapsed() > patience => {
                    break Err(format!("ffmpeg gave no sign of life for {}", humantime::format_duration(patience)));
                }
                Ok(None) => std::thread::sleep(Duration::from_millis(10)),
                Err(error) => break Err(cannot(error)),
            }
            let count = taken.load(Ordering::Relaxed);
            last_seen = if count == last_seen.0 { last_seen } else { (count, Instant::now()) };
        };
        // This also frees the feeder from a full pipe.
        child.kill().and_then(|()| child.wait()).ok();
        let took_all = feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let (status, mut words) = (ended?, Vec::new());
        said.rewind().and_then(|()| said.take(2000).read_to_end(&mut words)).ok();
        let words = String::from_utf8_lossy(&words).split_whitespace().collect::<Vec<_>>().join(" ");
        if status.success() && took_all { Ok(()) } else { Err(format!("ffmpeg ended with {status}: {words}")) }
    })
}
