//! The result of a check.

mod explain;
mod listing;
mod machine;
mod origin;
mod places;
pub(crate) mod slice;
mod source;

use std::sync::Arc;

use warpsmith_compilers::{CudaSource, FailureKind};
use warpsmith_judge::{Coverage, Judgement};
use warpsmith_launch::{Covered, End, Launch, Place, Synchroniser, TraceStep};

pub use self::listing::Listing;
pub(crate) use self::machine::{MachineRun, MachineStep};
pub(crate) use self::origin::ir_origin;
use crate::{Deviation, Evidence, Failure, Mismatch, Pass, Verdict};

/// The verdict on one compiler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// The reason, in one line. Empty for `agree`.
    pub message: String,
    pub evidence: Evidence,
    /// For a race in the PTX, what orders its two threads in the IR.
    pub(crate) lost_ordering: Vec<Synchroniser>,
    /// What the compiler or ptxas said, where it gave no result.
    pub failure: Option<Failure>,
    /// What a reader should know besides, whatever the verdict.
    pub notes: Vec<String>,
    /// Set by [`check`](crate::check) where the finding is on the list.
    pub known: Option<&'static Deviation>,
    /// The same for each wrong buffer after the first.
    pub(crate) known_of_others: Vec<Option<&'static Deviation>>,
    /// The pass to blame, where [`blame_pass`](crate::blame_pass) was asked and found one.
    pub pass: Option<Pass>,
    /// The schedule of the PTX that showed the finding.
    pub seed: u64,
    /// Whether it shows only where ptxas fuses a `mul` and an `add` that name no rounding, as it may.
    pub needs_fusing: bool,
    /// Set by [`check`](crate::check), where there is any.
    pub ptx: Option<Arc<str>>,
    /// Whether the compiler gave IR, which [`ptx`](Self::ptx) then holds.
    pub output_is_ir: bool,
    /// The derived launch that showed the finding, or else the best that agreed.
    pub launch: Option<Launch>,
    /// With no launch given, each function that was tried.
    pub functions: Vec<FunctionReport>,
    /// The steps of the thread that the settings traced.
    pub ir_trace: Vec<TraceStep>,
    pub ptx_trace: Vec<TraceStep>,
    /// The instructions of the PTX that ran.
    pub covered: Covered,
    pub(crate) coverage: Option<Coverage>,
    /// Set where the PTX was the reference, and machine code the subject. The evidence then has their lines.
    pub(crate) machine: Option<MachineRun>,
    /// What the PTX was compiled from.
    pub(crate) cuda: Option<Arc<CudaSource>>,
}

/// How one function fared under derived launches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its symbol.
    pub name: String,
    /// What its source calls it.
    pub source_name: String,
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
            failure: None,
            notes: Vec::new(),
            known: None,
            known_of_others: Vec::new(),
            pass: None,
            output_is_ir: false,
            lost_ordering: Vec::new(),
            seed: 0,
            needs_fusing: false,
            ptx: None,
            launch: None,
            functions: Vec::new(),
            ir_trace: Vec::new(),
            ptx_trace: Vec::new(),
            covered: Covered::default(),
            coverage: None,
            machine: None,
            cuda: None,
        }
    }

    pub(crate) fn inconclusive(message: impl Into<String>) -> Self {
        Self::new(Verdict::Inconclusive, message, Evidence::None)
    }

    /// For a run on a card. No card has shown that the driver gets the images and tensor maps of `launch` as the
    /// executors take them, so with those a difference blames nobody.
    pub(crate) fn unless_set_up_may_differ(self, launch: &Launch) -> Self {
        if self.verdict != Verdict::Miscompile || !launch.has_images() && !launch.has_tensor_map() {
            return self;
        }
        Self::inconclusive(format!("{}, but the card may read a texture or a tensor map in another way", self.message))
    }

    /// For a run that knows no lines of PTX, and took place `there`.
    pub(crate) fn elsewhere(self, there: &str) -> Self {
        let (message, evidence) = match self.evidence {
            Evidence::Value(Mismatch { reference_store: Some(store), .. }) => {
                (format!("{}, written by {store}", self.message), Evidence::None)
            }
            Evidence::Subject(End::Fault(fault)) => (fault.message, Evidence::None),
            Evidence::None => {
                let nowhere = format!(": {}", Place::default());
                (self.message.trim_end_matches(&nowhere).to_owned(), Evidence::None)
            }
            Evidence::Value(_) | Evidence::Subject(_) => (self.message, Evidence::None),
            evidence => (self.message, evidence),
        };
        Self { message: format!("{there}: {}", message.trim_start_matches("PTX: ")), evidence, ..self }
    }

    /// The share of the bits written that were held to a value or a bound; 0 if there were none, or the runs
    /// were not compared.
    pub fn compared(&self) -> f64 {
        self.coverage.as_ref().map_or(0.0, Coverage::share)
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

    /// The first wrong element of each wrong buffer, with the known deviation that it looks like.
    pub fn wrong_buffers(&self) -> Vec<(&Mismatch, Option<&'static Deviation>)> {
        let Evidence::Value(first) = &self.evidence else { return Vec::new() };
        let known = self.known_of_others.iter().copied().chain(std::iter::repeat(None));
        std::iter::once((first, self.known)).chain(first.others.iter().zip(known)).collect()
    }

    /// Whether this is a fault, and all of it looks like known deviations.
    pub fn is_all_known(&self) -> bool {
        self.known.is_some() && self.known_of_others.iter().all(Option::is_some)
    }

    /// What to call the reference and the subject.
    pub(crate) fn sides(&self) -> [&'static str; 2] {
        match &self.machine {
            Some(machine) if machine.is_ptx => ["PTX", "output"],
            Some(_) => ["PTX", "SASS"],
            None if self.output_is_ir => ["IR", "output"],
            None => ["IR", "PTX"],
        }
    }

    /// What stays the same while a case shrinks: a failure's normalised message, or the way in which the runs differ.
    pub fn signature(&self) -> String {
        if let Some(failure) = &self.failure {
            return failure.signature.clone();
        }
        let subject = self.sides()[1];
        match &self.evidence {
            Evidence::Value(_) => "wrong value".into(),
            Evidence::Printed { .. } => "wrong text".into(),
            Evidence::Subject(End::Fault(fault)) => format!("{subject} fault: {}", fault.kind.name()),
            Evidence::Subject(End::Finished) => "lost trap".into(),
            Evidence::Subject(_) => format!("{subject} hangs"),
            Evidence::Reference(End::Fault(fault)) => fault.kind.name().into(),
            Evidence::Reference(_) | Evidence::None => crate::signature_of(&self.message),
        }
    }
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        let verdict = match failure.kind {
            FailureKind::Crash => Verdict::Crash,
            FailureKind::Rejected => Verdict::Rejected,
            FailureKind::InvalidPtx => Verdict::InvalidPtx,
        };
        let report = Self::new(verdict, failure.message.clone(), Evidence::None);
        Self { failure: Some(failure), ..report }
    }
}

impl From<Judgement> for Report {
    fn from(judgement: Judgement) -> Self {
        Self {
            lost_ordering: judgement.lost_ordering,
            seed: judgement.seed,
            coverage: judgement.coverage,
            ir_trace: judgement.reference_trace,
            ptx_trace: judgement.subject_trace,
            ..Self::new(judgement.verdict, judgement.message, judgement.evidence)
        }
    }
}
