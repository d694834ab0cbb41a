//! Shrinks the pipeline of an opt to the passes that its fault needs.

use warpsmith_compilers::Pipeline;
use warpsmith_diff::{Case, Compiler};

use super::compiler::case_of;
use crate::{Candidate, CompilerFault, Error};

/// A case, and the passes that it takes to show a fault on it.
#[derive(Debug)]
pub struct Narrowed<'a> {
    fault: &'a CompilerFault,
    candidate: &'a Candidate,
    pipeline: Pipeline,
}

impl CompilerFault {
    /// Leaves out each pass that the fault does not need on `candidate`. `None` for a compiler that has no pipeline.
    pub fn narrow<'a>(&'a self, candidate: &'a Candidate) -> Result<Option<Narrowed<'a>>, Error> {
        let case = case_of(candidate);
        let Some(mut pipeline) = self.compiler().pipeline(&case, &self.settings_for(candidate))? else {
            return Ok(None);
        };
        let fails = |pipeline: &Pipeline| {
            let compiler = self.compiler().with_pipeline(pipeline)?;
            Ok::<_, Error>(!pipeline.passes.is_empty() && self.like_fault(&case, candidate, &compiler)?.is_some())
        };
        // What opt prints of a pipeline does not always do the same.
        if !fails(&pipeline)? {
            return Ok(None);
        }
        // Ever shorter stretches go, from the end, so that of two passes with the fault the earlier stays.
        let mut stretch = pipeline.passes.len();
        while stretch > 1 {
            stretch = stretch.div_ceil(2);
            let mut end = pipeline.passes.len();
            while end > 0 {
                let start = end.saturating_sub(stretch);
                let mut shorter = pipeline.clone();
                shorter.passes.drain(start..end);
                if fails(&shorter)? {
                    pipeline = shorter;
                }
                end = start;
            }
        }
        for plainer in pipeline.plainer() {
            if fails(&plainer)? {
                return Ok(Some(Narrowed { fault: self, candidate, pipeline: plainer }));
            }
        }
        Ok(Some(Narrowed { fault: self, candidate, pipeline }))
    }
}

impl Narrowed<'_> {
    /// The opt that runs these passes alone.
    pub fn compiler(&self) -> Result<Compiler, Error> {
        Ok(self.fault.compiler().with_pipeline(&self.pipeline)?)
    }

    /// Runs as many of the first passes as only set the stage, and gives the fault of the others on that IR. `None` if
    /// there are no such passes.
    pub fn hand_over(&self) -> Result<Option<CompilerFault>, Error> {
        let Self { fault, candidate, pipeline } = self;
        for count in (1..pipeline.passes.len()).rev() {
            let mut first = pipeline.clone();
            let rest = Pipeline { passes: first.passes.split_off(count) };
            let prepare = fault.compiler().with_pipeline(&first)?;
            let prepared = prepare.compile(&case_of(candidate), &fault.settings_for(candidate))?;
            if let Some(case) = prepared.ok().and_then(|ir| Case::parse(ir).ok())
                && let Some(fault) = fault.like_fault(&case, candidate, &fault.compiler().with_pipeline(&rest)?)?
            {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }
}
