//! What can go wrong, and where in the IR text.

use warpsmith_ir::Place;
use warpsmith_ptx::Needs;

/// Why a module was not compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", place.map_or_else(String::new, |place| format!("{}:{}: ", place.line, place.column)))]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The cause, without the place.
    pub message: String,
    /// Where the construct stands in the IR text, if it came from there.
    pub place: Option<Place>,
    /// What would do, where another target or version has the construct.
    pub(crate) needs: Option<Needs>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A flag, target or version is unknown, or does not go with another.
    Options,
    /// The input is not valid IR.
    Invalid,
    /// The IR is valid, and PTX for this target cannot express it.
    Unsupported,
    /// A fault of the back end itself.
    Internal,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    fn new(kind: ErrorKind, place: Place, message: String) -> Self {
        Error { kind, message, place: (place.line != 0).then_some(place), needs: None }
    }

    pub(crate) fn options(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Options, Place::default(), message.into())
    }

    pub(crate) fn invalid(place: Place, message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Invalid, place, message.into())
    }

    pub(crate) fn unsupported(place: Place, message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Unsupported, place, message.into())
    }

    pub(crate) fn internal(place: Place, message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Internal, place, message.into())
    }
}

impl From<warpsmith_targets::Error> for Error {
    fn from(error: warpsmith_targets::Error) -> Self {
        Error::options(error.to_string())
    }
}

impl From<warpsmith_targets::Unsupported> for Error {
    fn from(lack: warpsmith_targets::Unsupported) -> Self {
        Error { needs: Some(lack.needs), ..Error::unsupported(lack.place, lack.message) }
    }
}

/// Something that the back end has to say on the way to its result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// The module compiles, but perhaps not as its author meant.
    Warning {
        /// The cause, without the place.
        message: String,
        /// Where the construct stands in the IR text, if it came from there.
        place: Option<Place>,
    },
    /// A pass is about to run.
    BeforePass {
        /// Its name.
        pass: &'static str,
        /// Whether the code is right without it, so that [`Options::optional_passes`](crate::Options::optional_passes)
        /// counts it.
        is_optional: bool,
    },
    /// The IR as a pass left it, which [`Options::print_after`](crate::Options::print_after) asked for.
    AfterPass {
        /// The name of the pass.
        pass: &'static str,
        /// The module or the function that it ran on.
        ir: String,
    },
}
