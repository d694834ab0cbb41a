//! Finds the pass on IR that brings a fault of llc, and the IR from just before it.
//!
//! llc stops at a stage, and then starts there on what it wrote. Up to the pass at fault, that shows the fault again.
//! After it, llc has already crashed, or else the IR is already wrong and the rest of llc compiles that faithfully.

use warpsmith_compilers::Stage;
use warpsmith_diff::{Case, Compiler, Verdict, check};

use super::compiler::case_of;
use crate::{Candidate, CompilerFault, Error};

/// The input of the pass that is at fault.
#[derive(Debug)]
#[non_exhaustive]
pub struct BeforePass {
    pub pass: String,
    /// It has the launch and the flags of the case that it comes from.
    pub case: Case,
    /// The llc that starts with that pass, and has the fault on this case.
    pub compiler: Compiler,
}

impl CompilerFault {
    /// `None` unless the compiler is an llc, and the fault on `candidate` comes with a pass before instruction selection.
    pub fn before_pass(&self, candidate: &Candidate) -> Result<Option<BeforePass>, Error> {
        if self.report().verdict == Verdict::InvalidPtx {
            return Ok(None);
        }
        let stages = self.compiler().stages(&case_of(candidate), &self.settings_for(candidate))?;
        let Some(mut past) = stages.len().checked_sub(1) else { return Ok(None) };
        // Most faults come later, which this one question settles.
        if self.shown_from(&stages[past], candidate)?.is_some() {
            return Ok(None);
        }
        let (mut first, mut found) = (0, None);
        while first < past {
            let middle = first.midpoint(past);
            match self.shown_from(&stages[middle], candidate)? {
                Some(before) => (first, found) = (middle + 1, Some(before)),
                None => past = middle,
            }
        }
        Ok(if found.is_some() && self.is_over_at(&stages[past], candidate)? { found } else { None })
    }

    fn with_flag(&self, flag: &str) -> Result<Compiler, Error> {
        Ok(Compiler::find(&format!("{} {flag}", self.compiler().name()))?)
    }

    fn stopped_at(&self, stage: &Stage, candidate: &Candidate) -> Result<Option<BeforePass>, Error> {
        let output = self.with_flag(&stage.stop_flag())?.compile(&case_of(candidate), &self.settings_for(candidate))?;
        let Some(Ok(case)) = output.ok().and_then(|output| Stage::ir_in(&output)).map(Case::parse) else {
            return Ok(None);
        };
        Ok(Some(BeforePass { pass: stage.pass.clone(), case, compiler: self.with_flag(&stage.start_flag())? }))
    }

    fn shown_from(&self, stage: &Stage, candidate: &Candidate) -> Result<Option<BeforePass>, Error> {
        let Some(before) = self.stopped_at(stage, candidate)? else { return Ok(None) };
        Ok(self.like_fault(&before.case, candidate, &before.compiler)?.map(|_| before))
    }

    /// Whether the passes before `stage` have done the damage, so that the fault is not merely hidden from there on.
    fn is_over_at(&self, stage: &Stage, candidate: &Candidate) -> Result<bool, Error> {
        if self.report().verdict == Verdict::Crash {
            return Ok(self
                .like_fault(&case_of(candidate), candidate, &self.with_flag(&stage.stop_flag())?)?
                .is_some());
        }
        let Some(after) = self.stopped_at(stage, candidate)? else { return Ok(false) };
        let as_pass = Compiler::from_ir(&stage.pass, after.case.module().to_string());
        let report = check(&case_of(candidate), candidate.launch(), &as_pass, &self.settings_for(candidate))?;
        Ok(report.verdict == Verdict::Miscompile)
    }
}
