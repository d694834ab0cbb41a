//! Why a run stops early.

use warpsmith_launch::{End, Fault, LaunchError};

/// Ends the run. An executor passes it up with `?`, and [`execute`](crate::execute) turns it into the outcome. It is
/// one pointer wide. Make one from a [`Fault`], an [`End`] or a [`LaunchError`].
#[derive(Debug)]
pub struct Stop(pub(crate) Box<Reason>);

#[derive(Debug)]
pub(crate) enum Reason {
    End(End),
    Refused(LaunchError),
    /// The race detector has learnt something that it needed to know from the start.
    Restart,
}

impl Stop {
    #[cold]
    pub fn not_modelled(what: impl Into<String>, line: u32) -> Self {
        End::NotModelled { what: what.into(), line }.into()
    }

    /// The launch does not fit the kernel.
    #[cold]
    pub fn mismatch(message: impl Into<String>) -> Self {
        LaunchError::Mismatch(message.into()).into()
    }
}

impl From<End> for Stop {
    #[cold]
    fn from(end: End) -> Self {
        Self(Box::new(Reason::End(end)))
    }
}

impl From<Fault> for Stop {
    #[cold]
    fn from(fault: Fault) -> Self {
        End::Fault(Box::new(fault)).into()
    }
}

impl From<LaunchError> for Stop {
    #[cold]
    fn from(error: LaunchError) -> Self {
        Self(Box::new(Reason::Refused(error)))
    }
}
