//! The result of a check.

mod explain;
pub(crate) mod slice;

use std::fmt;
use std::sync::Arc;

use warpsmith_launch::{End, Launch, TraceStep};

pub use self::explain::explain_run;
use crate::judge::Coverage;
use crate::{Deviation, Failure, Mismatch};

/// What a check says of a compiler, or of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// All that the PTX did is allowed by the IR.
    Agree,
    /// It is not, or the PTX faulted or hung where the IR did not.
    Miscompile,
    /// The compiler died, hung, or gave up on valid IR.
    Crash,
    /// ptxas refuses the output.
    InvalidPtx,
    /// The compiler does not take this dialect or target, and says so in an orderly way.
    Rejected,
    /// The input is at fault, so no compiler is.
    UndefinedBehaviour,
    /// No claim.
    Inconclusive,
}

impl Verdict {
    /// As the command line prints it, and as it is serialised.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agree => "agree",
            Self::Miscompile => "miscompile",
            Self::Crash => "crash",
            Self::InvalidPtx => "invalid-ptx",
            Self::Rejected => "rejected",
            Self::UndefinedBehaviour => "undefined-behaviour",
            Self::Inconclusive => "inconclusive",
        }
    }

    pub fn is_compiler_fault(self) -> bool {
        matches!(self, Self::Miscompile | Self::Crash | Self::InvalidPtx)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a verdict rests on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Evidence {
    None,
    /// The first wrong store.
    Value(Mismatch),
    /// How the PTX ended, where the IR ended otherwise.
    Ptx(End),
    /// How the IR ended, where no compiler can be held to it.
    Ir(End),
    Printed {
        expected: String,
        got: String,
    },
    /// What the compiler or ptxas said.
    Tool(Failure),
}

/// The verdict on one compiler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// The reason, in one line. Empty for `agree`.
    pub message: String,
    pub evidence: Evidence,
    /// Set by [`check`](crate::check) where the finding is on the list.
    pub known: Option<&'static Deviation>,
    /// The schedule of the PTX that showed the finding.
    pub seed: u64,
    /// Whether it shows only where ptxas fuses a `mul` and an `add` that name no rounding, as it may.
    pub needs_fusing: bool,
    /// Set by [`check`](crate::check), where there is any.
    pub ptx: Option<Arc<str>>,
    /// The derived launch that showed the finding, or else the first that agreed.
    pub launch: Option<Launch>,
    /// With no launch given, each function that was tried.
    pub functions: Vec<FunctionReport>,
    /// The steps of the thread that the settings traced.
    pub ir_trace: Vec<TraceStep>,
    pub ptx_trace: Vec<TraceStep>,
    pub(crate) coverage: Option<Coverage>,
}

/// How one function fared under derived launches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionReport {
    pub name: String,
    pub verdict: Verdict,
    pub message: String,
    /// How many launches were compared.
    pub launches: usize,
}

impl Report {
    pub(crate) fn new(verdict: Verdict, message: impl Into<String>, evidence: Evidence) -> Self {
        Self {
            verdict,
            message: message.into(),
            evidence,
            known: None,
            seed: 0,
            needs_fusing: false,
            ptx: None,
            launch: None,
            functions: Vec::new(),
            ir_trace: Vec::new(),
            ptx_trace: Vec::new(),
            coverage: None,
        }
    }

    pub(crate) fn inconclusive(message: impl Into<String>) -> Self {
        Self::new(Verdict::Inconclusive, message, Evidence::None)
    }

    pub(crate) fn agreement(coverage: Coverage) -> Self {
        Self { coverage: Some(coverage), ..Self::new(Verdict::Agree, "", Evidence::None) }
    }

    /// For a run that knows no lines of PTX, and took place `there`.
    pub(crate) fn elsewhere(self, there: &str) -> Self {
        let (message, evidence) = match self.evidence {
            Evidence::Value(Mismatch { ir_store: Some(store), .. }) => {
                (format!("{}, written by {store}", self.message), Evidence::None)
            }
            Evidence::Ptx(End::Fault(fault)) => (fault.message, Evidence::None),
            Evidence::Value(_) | Evidence::Ptx(_) => (self.message, Evidence::None),
            evidence => (self.message, evidence),
        };
        Self { message: format!("{there}: {}", message.trim_start_matches("PTX: ")), evidence, ..self }
    }

    /// The share of the bits written that were held to a value or a bound: 1 if none were written, and 0 if the runs
    /// were not compared.
    pub fn compared(&self) -> f64 {
        self.coverage
            .as_ref()
            .map_or(0.0, |it| if it.written == 0 { 1.0 } else { it.held() as f64 / it.written as f64 })
    }

    /// Why the other bits were not, with each reason's share, the largest first.
    pub fn not_compared(&self) -> Vec<(&str, f64)> {
        let shares = self
            .coverage
            .iter()
            .flat_map(|it| it.unheld.iter().map(|(why, bits)| (why.as_str(), *bits as f64 / it.written as f64)));
        let mut shares: Vec<_> = shares.collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    /// What stays the same while a case shrinks: a failure's normalised message, or the way in which the runs differ.
    pub fn signature(&self) -> String {
        match &self.evidence {
            Evidence::Tool(failure) => failure.signature.clone(),
            Evidence::Value(_) => "wrong value".into(),
            Evidence::Printed { .. } => "wrong text".into(),
            Evidence::Ptx(End::Fault(fault)) => format!("PTX fault: {}", fault.kind.name()),
            Evidence::Ptx(End::Finished) => "lost trap".into(),
            Evidence::Ptx(_) => "PTX hangs".into(),
            Evidence::Ir(End::Fault(fault)) => fault.kind.name().into(),
            Evidence::Ir(_) | Evidence::None => crate::signature_of(&self.message),
        }
    }
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Self::new(failure.verdict, failure.message.clone(), Evidence::Tool(failure))
    }
}
