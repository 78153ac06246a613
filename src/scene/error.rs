//! What loading has to tell the user: errors that gather their place on the way up, and notices.

use std::fmt::Display;

/// A scene that cannot be rendered. The message names the file, the place in it and, where there is one, the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    /// A choice that was made for the user, such as the units of the lights.
    Info(String),
    /// The picture may differ from what the file meant.
    Warning(String),
    /// Something that tilefarm cannot render is left out or approximated. It flags every frame.
    Unsupported(String),
    /// Something that the file names is not there, and is left out. It flags every frame.
    Missing(String),
}

impl From<crate::export::Error> for Error {
    fn from(error: crate::export::Error) -> Self {
        Error(error.0)
    }
}

impl From<&crate::export::Notice> for Notice {
    fn from(notice: &crate::export::Notice) -> Self {
        use crate::export::NoticeKind;
        let message = notice.message.clone();
        match notice.kind {
            NoticeKind::Info => Self::Info(message),
            NoticeKind::Warning => Self::Warning(message),
            NoticeKind::Unsupported => Self::Unsupported(message),
            NoticeKind::Missing => Self::Missing(message),
        }
    }
}

impl Notice {
    pub fn message(&self) -> &str {
        let (Self::Info(text) | Self::Warning(text) | Self::Unsupported(text) | Self::Missing(text)) = self;
        text
    }
}

/// An [`Error`] with a formatted message.
macro_rules! error {
    ($($message:tt)*) => { $crate::scene::Error(format!($($message)*)) };
}

/// Returns an [`Error`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::scene::error::error!($($message)*));
        }
    };
}

pub(super) use {ensure, error};

pub(super) trait Context<T> {
    /// Puts a place in front of an error's message.
    fn at<P: Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn at<P: Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|cause| error!("{}: {cause}", place()))
    }
}

/// The error for a name that the user chose and the scene lacks.
pub(super) fn no_such<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const MOST_LISTED: usize = 12;
    let mut known: Vec<&str> = known.into_iter().filter(|known| !known.is_empty()).collect();
    known.sort_unstable();
    known.dedup();
    known.sort_by_cached_key(|known| strsim::levenshtein(&known.to_lowercase(), &name.to_lowercase()));
    let listed: Vec<String> = known.iter().take(MOST_LISTED).map(|known| format!("`{known}`")).collect();
    let choices = match known.len() {
        0 => "none has a name".to_owned(),
        1..=MOST_LISTED => format!("choose from {}", listed.join(", ")),
        all => format!("the nearest of {all} are {}", listed.join(", ")),
    };
    // Each line of an error is a problem of its own.
    Error(format!("there is no {kind} called `{name}`; {choices}").replace('\n', "\\n"))
}
