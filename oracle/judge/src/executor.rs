//! What the judge asks of the two sides.

use warpsmith_launch::{End, FloatLog, Launch, Outcome, RunOptions};

/// A program, with the means to run it.
pub trait Executor {
    /// Why a run could not be made. A run that goes wrong is no error: that is its [`End`](warpsmith_launch::End).
    type Error;

    /// What messages call the program, after "the": `IR`, `PTX`.
    fn name(&self) -> &str;

    fn insight(&self) -> Insight {
        Insight::Stores
    }

    fn run(&self, launch: &Launch, options: &RunOptions) -> Result<Outcome, Self::Error>;

    /// As a subject: it will be asked for these runs in this order, unless one settles the verdict. It may make them now.
    fn expect_runs(&self, _runs: &[RunOptions]) {}

    /// As a subject: whether it gives the machine every ordering that its program has, and no less. Only then does an
    /// atomic access that can lag prove anything.
    fn states_its_orderings(&self) -> bool {
        false
    }

    /// As a subject: the float operations of that run, if they can be seen.
    fn float_log(&self, _launch: &Launch, _options: &RunOptions) -> Option<FloatLog> {
        None
    }

    /// As a reference that makes promises to the compiler, such as `noalias`: the end of a run that stops at a broken one.
    fn audit(&self, _launch: &Launch, _options: &RunOptions) -> Option<End> {
        None
    }

    /// As a reference: the same program, which where it has a choice of float results takes the one in the log.
    fn following(&self, _log: FloatLog) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }
}

/// How much of a run an executor sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Insight {
    /// Which thread wrote each byte, under the schedule that the seed picks.
    Stores,
    /// Only the bytes at the end, as on a card or a CPU.
    Results,
}
