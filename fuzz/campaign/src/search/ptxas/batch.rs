//! Runs one batch under ptxas, with one start of nvdisasm, and one more for the parts of the kernels that fail.

use std::ops::Range;

use warpsmith_diff::{Assembly, Compiler, Evidence, Report, Verdict};
use warpsmith_process::Workers;
use warpsmith_ptxsmith::Config;
use warpsmith_smith::Traits;

use super::PtxCase;
use crate::plan::BATCH;
use crate::search::batch::BatchResult;
use crate::search::forms::FormTable;
use crate::search::source::Maker;
use crate::search::{Progress, Search, Source, Track};
use crate::{Error, generator};

/// One seed in so many is IR. Such a case costs more to run and to reduce, and reaches fewer of ptxas's weak places.
const SEEDS_PER_IR_CASE: u64 = 128;

/// A case, and what it was generated as if it has parts.
struct Drawn {
    seed: u64,
    case: PtxCase,
    generated: Option<warpsmith_ptxsmith::Case>,
    /// Those of the IR that it was compiled from, if any.
    ir_traits: Traits,
}

impl PtxCase {
    fn of(generated: &warpsmith_ptxsmith::Case, flags: &[String]) -> Self {
        let mut launch = generated.launch();
        launch.flags = flags.to_vec();
        PtxCase { ptx: generated.ptx(), launch }
    }
}

/// The parts of a failing kernel that may fail alone.
fn suspects(generated: &warpsmith_ptxsmith::Case, report: &Report) -> Vec<warpsmith_ptxsmith::Case> {
    match &report.evidence {
        Evidence::Value(mismatch) if let Some(part) = generated.part_writing(mismatch.index) => vec![part],
        _ => generated.parts().collect(),
    }
}

/// The totals leave out what a message quotes. Of a machine instruction that is not modelled, they should keep the opcode.
fn reason(message: &str) -> String {
    let Some((before, instruction)) = message.split_once("not modelled: `") else { return message.into() };
    let opcode = instruction.split([' ', '`']).find(|word| !word.starts_with('@'));
    format!("{before}not modelled: {}", opcode.unwrap_or_default())
}

impl Search<'_> {
    pub(in crate::search) fn run_ptxas_batch(
        &self,
        source: &Source,
        track: &Track,
        seeds: Range<u64>,
    ) -> Result<BatchResult, Error> {
        let (target, flags) = generator::ptxas_target(&self.plan.flags, seeds.start / BATCH)?;
        let mut config = Config::new(target);
        config.avoid = [source.avoided(), &track.rules].concat();
        let maker = source.maker_of_ir_for_ptxas(&flags);
        let is_all_ir = self.plan.features.is_some() || !self.plan.mutate.is_empty();
        let mut result = BatchResult::default();
        let mut drawn = Vec::new();
        for seed in seeds {
            if self.deadline.must_stop() {
                return Err(warpsmith_diff::Error::Interrupted.into());
            } else if is_all_ir || seed % SEEDS_PER_IR_CASE == SEEDS_PER_IR_CASE - 1 {
                match self.compiled(&maker, seed, &flags)? {
                    Ok(compiled) => drawn.push(compiled),
                    Err(reason) => result.record(seed, Verdict::Inconclusive, &reason),
                }
            } else {
                let generated = warpsmith_ptxsmith::generate(&config, seed);
                let case = PtxCase::of(&generated, &flags);
                drawn.push(Drawn { seed, case, generated: Some(generated), ir_traits: Traits::new() });
            }
        }

        let mut forms = FormTable::default();
        let reports = self.judge_all(source, drawn.iter().map(|drawn| &drawn.case), &mut forms)?;
        result.reach.opcodes = forms.opcodes();
        result.totals.assembled = drawn.len() as u64;
        let mut parts = Vec::new();
        for (Drawn { seed, case, generated, ir_traits }, report) in drawn.into_iter().zip(reports) {
            result.record(seed, report.verdict, &reason(&report.message));
            if report.verdict == Verdict::Agree {
                result.reach.traits.extend(ir_traits);
            } else if report.verdict.is_compiler_fault() {
                let suspects = generated.iter().flat_map(|generated| suspects(generated, &report));
                parts.extend(suspects.map(|part| (seed, PtxCase::of(&part, &flags))));
                result.failing_ptx.insert(seed, case);
            }
        }
        if !result.failures.is_empty() {
            self.note_failure();
        }

        // A part that fails alone takes its kernel's place. It is quick to reduce, and its traits tell which bug it shows.
        let reports = self.judge_all(source, parts.iter().map(|(_, part)| part), &mut forms)?;
        let failing = parts.into_iter().zip(reports).filter(|(_, report)| report.verdict.is_compiler_fault());
        result.failing_ptx.extend(failing.map(|(part, _)| part));
        (self.watch)(Progress::Batch(&result.totals));
        Ok(result)
    }

    /// The own back end's PTX for the IR of `seed`, or why there is none.
    fn compiled(&self, maker: &Maker<'_>, seed: u64, flags: &[String]) -> Result<Result<Drawn, String>, Error> {
        let case = match maker.case(seed) {
            Ok(case) => case,
            Err(error) => return Ok(Err(error.to_string())),
        };
        let mut launch = case.launch().clone();
        let settings = self.settings(&launch.flags);
        let ptx = Compiler::own().compile(&warpsmith_diff::Case::from_module(case.module().clone()), &settings)?;
        launch.flags = flags.to_vec();
        launch.clear_expects();
        let ir_traits = warpsmith_smith::traits(case.module());
        let drawn = |ptx| Drawn { seed, case: PtxCase { ptx, launch }, generated: None, ir_traits };
        Ok(ptx.map(drawn).map_err(|it| format!("the back end gave no PTX: {}", it.message)))
    }

    fn judge_all<'c>(
        &self,
        source: &Source,
        cases: impl Iterator<Item = &'c PtxCase>,
        forms: &mut FormTable,
    ) -> Result<Vec<Report>, Error> {
        let cases: Vec<_> = cases.map(|case| (case, self.settings_for(case))).collect();
        let modules: Vec<_> = cases.iter().map(|(case, settings)| (case.ptx.as_str(), settings)).collect();
        // The batches already run side by side.
        let assemblies = Assembly::batch(&modules, &source.compiler, &Workers::new(1)?)?;
        let mut reports = Vec::new();
        for (assembly, (case, mut settings)) in assemblies.into_iter().zip(cases) {
            // More schedules find less than new cases do.
            settings.schedules = 1;
            reports.push(match assembly {
                Ok(assembly) => {
                    forms.add(assembly.program());
                    assembly.judge(&case.launch, &settings)?
                }
                Err(report) => *report,
            });
        }
        Ok(reports)
    }
}
