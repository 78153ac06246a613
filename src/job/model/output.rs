//! Where a frame's images go: paths in which a run of `#`, or `%04d`, stands for the frame number.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroU8;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputFormat {
    Exr,
    Png,
    Jpeg,
    Tiff,
    Bmp,
}

const EXTENSIONS: [(&str, OutputFormat); 7] = [
    ("exr", OutputFormat::Exr),
    ("png", OutputFormat::Png),
    ("jpg", OutputFormat::Jpeg),
    ("jpeg", OutputFormat::Jpeg),
    ("tif", OutputFormat::Tiff),
    ("tiff", OutputFormat::Tiff),
    ("bmp", OutputFormat::Bmp),
];

/// In the path of an output, it stands for the job's name.
pub const JOB_NAME: &str = "{job}";

/// One image for each frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub format: OutputFormat,
    pub is_denoised: bool,
    /// The text before each frame number, with that number's least width.
    numbered: Vec<(OsString, usize)>,
    tail: OsString,
    /// Whether a minus sign takes the place of a digit, as with `%04d` in Nuke. Blender puts it before all of `####`.
    sign_takes_width: bool,
}

impl Output {
    /// Reads `pattern` relative to `folder`. A `#` in `folder` is only a character of its name.
    pub fn new(folder: &Path, pattern: &str) -> Result<Output, String> {
        Output::of_job(folder, pattern, None)
    }

    /// Likewise, and with the same holding for `job`, which takes the place of [`JOB_NAME`].
    pub fn of_job(folder: &Path, pattern: &str, job: Option<&OsStr>) -> Result<Output, String> {
        let extension = Path::new(pattern).extension().unwrap_or_default();
        let Some(&(_, format)) = EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)) else {
            return Err(format!(
                "the extension picks the format, so `{pattern}` must end in .exr, .png, .jpg, .tif, .bmp or, for a job's movie, .mp4"
            ));
        };
        let mut tail = if Path::new(pattern).is_absolute() { OsString::new() } else { folder.join("").into() };
        let mut numbered = Vec::new();
        // Beside a `#`, a `%` is only a character of a name.
        let hashed = if pattern.contains('#') { pattern.into() } else { printf_as_hashes(pattern) };
        let mut rest = hashed.as_str();
        while let Some(start) = rest.find('#') {
            let after = rest[start..].trim_start_matches('#');
            tail.push(with_job_name(&rest[..start], job));
            numbered.push((std::mem::take(&mut tail), rest.len() - start - after.len()));
            rest = after;
        }
        tail.push(with_job_name(rest, job));
        Ok(Output { format, is_denoised: false, numbered, tail, sign_takes_width: hashed != pattern })
    }

    /// `STEM.####.exr` and `STEM.####.png` in `folder`.
    pub(in crate::job) fn defaults(folder: &Path, stem: &OsStr) -> Vec<Output> {
        let mut head = folder.join(stem).into_os_string();
        head.push(".");
        [(OutputFormat::Exr, ".exr"), (OutputFormat::Png, ".png")]
            .map(|(format, tail)| Output {
                format,
                is_denoised: false,
                numbered: vec![(head.clone(), 4)],
                tail: tail.into(),
                sign_takes_width: false,
            })
            .into()
    }

    /// The same names with another ending, such as `preview.png`.
    pub fn with_extension(&self, extension: &str, format: OutputFormat) -> Output {
        // The tail may be the extension alone, which would read as a hidden file's name.
        let old = self.pattern().extension().map_or(0, OsStr::len);
        let mut tail = OsStr::from_bytes(&self.tail.as_bytes()[..self.tail.len() - old]).to_owned();
        tail.push(extension);
        Output { format, is_denoised: false, tail, ..self.clone() }
    }

    /// The same names with `.raw` before the extension.
    pub(in crate::job) fn raw_copy(&self) -> Output {
        self.with_extension(&format!("raw.{}", self.pattern().extension().unwrap_or_default().display()), self.format)
    }

    pub fn path(&self, frame: i64) -> PathBuf {
        let for_sign = usize::from(frame < 0 && !self.sign_takes_width);
        self.fill(|width| format!("{frame:00$}", width + for_sign))
    }

    /// The path with its runs of `#`, for messages.
    pub fn pattern(&self) -> PathBuf {
        self.fill(|width| "#".repeat(width))
    }

    pub fn is_numbered(&self) -> bool {
        !self.numbered.is_empty()
    }

    /// The innermost folder that holds every frame's image.
    pub fn folder(&self) -> PathBuf {
        let mut fixed = self.numbered.first().map_or(&self.tail, |(text, _)| text).clone();
        fixed.push("#");
        Path::new(&fixed).parent().map(Path::to_owned).unwrap_or_default()
    }

    fn fill(&self, number: impl Fn(usize) -> String) -> PathBuf {
        let mut path = OsString::new();
        for (text, width) in &self.numbered {
            path.push(text);
            path.push(number(*width));
        }
        path.push(&self.tail);
        path.into()
    }
}

/// Whether jobs with different names could write one file, as `a1` and `a` do with frames 1 and 11.
pub fn runs_into_number(pattern: &str) -> bool {
    ["#", "%"].iter().any(|number| pattern.contains(&format!("{JOB_NAME}{number}")))
        || pattern.contains(&format!("#{JOB_NAME}"))
}

pub fn with_job_name(text: &str, job: Option<&OsStr>) -> OsString {
    text.split(JOB_NAME).map(OsStr::new).collect::<Vec<_>>().join(job.unwrap_or(JOB_NAME.as_ref()))
}

/// Writes `%04d` as `####`, and `%d` as `#` unless it starts a word, as in `100%done`.
fn printf_as_hashes(pattern: &str) -> String {
    let convert = |after: &str| {
        let (digits, rest) = after.split_once('d')?;
        let width = match digits.strip_prefix('0') {
            Some(width) if width.bytes().all(|byte| byte.is_ascii_digit()) => width.parse::<NonZeroU8>().ok()?.get(),
            _ if digits.is_empty() && !rest.starts_with(char::is_alphabetic) => 1,
            _ => return None,
        };
        Some("#".repeat(width.into()) + rest)
    };
    let mut parts = pattern.split('%');
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, after| text + &convert(after).unwrap_or_else(|| format!("%{after}")))
}
