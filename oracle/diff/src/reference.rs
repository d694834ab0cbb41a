//! The IR as the reference, and PTX as the subject.

use std::borrow::Cow;
use std::cell::LazyCell;

use warpsmith_compilers::Translation;
use warpsmith_emu::{Contraction, Program};
use warpsmith_interp::Options;
use warpsmith_ir::{DataLayout, Global, Module};
use warpsmith_judge::Executor;
use warpsmith_launch::{BufferKey, End, FaultKind, Launch, Outcome};

use crate::binding::{Binding, Symbols};
use crate::executors::{Emulated, Interpreted, Results, interpret, misfit};
use crate::variables::{self, Listing};
use crate::{Compiler, Error, Evidence, Mismatch, Report, Settings, Verdict};

/// Where no result is wrong, only the start of a long run is searched for a broken promise.
const STEPS_FOR_A_NOTE: u64 = 100_000;
/// A run of fewer steps is over before threads would pay.
const STEPS_FOR_THREADS: u64 = 1 << 18;
/// Between them, these change each bit of an address that a card may choose, and align a buffer to more.
pub(crate) const BUFFER_SHIFTS: [u64; 3] = [0x100, 0x15_5555_5500, 0x2a_aaaa_aa00];

/// What the IR allows for one launch.
pub struct Reference<'a> {
    runs: warpsmith_judge::Reference<'a, Interpreted<'a>>,
    /// How many variables the caller's launch lists. The others were added.
    listed: usize,
    has_every_variable: bool,
    schedules: u32,
    side_by_side: bool,
    min_compared: f64,
}

/// Holds one subject to any reference.
type Judge<'a> = dyn Fn(&Reference<'_>) -> Report + 'a;

pub(crate) fn kernel_of(module: &Module, launch: &Launch) -> Option<Global> {
    match &launch.kernel {
        Some(name) => module.find_global(name),
        None => module.kernels().first().copied(),
    }
}

impl<'a> Reference<'a> {
    /// Interprets `launch`, with the data layout and the float rules of `compiler`. The `flags` of the launch are not
    /// read; see [`Settings::for_launch`].
    pub fn new(
        module: &'a Module,
        launch: &'a Launch,
        compiler: &Compiler,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let options = compiler.interpreter_options(module, settings)?;
        let Listing { launch: whole, is_whole } = variables::list(module, launch, kernel_of(module, launch), &options);
        let runs = warpsmith_judge::Reference::new(Interpreted { module, options }, whole, settings.run)?;
        Ok(Self {
            runs,
            listed: launch.globals.len(),
            has_every_variable: is_whole,
            schedules: settings.schedules,
            side_by_side: settings.side_by_side,
            min_compared: settings.min_compared,
        })
    }

    /// The same check, of other runs.
    fn with_runs<'b>(&self, runs: warpsmith_judge::Reference<'b, Interpreted<'b>>) -> Reference<'b> {
        let Self { listed, schedules, side_by_side, min_compared, .. } = *self;
        Reference { runs, listed, has_every_variable: true, schedules, side_by_side, min_compared }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.runs.executor().options
    }

    /// This reference under `layout`, if that is another one and the launch fits it.
    pub(crate) fn under_layout(&self, layout: DataLayout) -> Option<Reference<'_>> {
        let mut options = (self.options().layout != layout).then(|| self.options().clone())?;
        options.layout = layout;
        let run = options.run;
        let interpreted = Interpreted { module: self.runs.executor().module, options };
        let runs = warpsmith_judge::Reference::new(interpreted, Cow::Borrowed(self.runs.launch()), run).ok()?;
        Some(self.with_runs(runs))
    }

    /// What the IR did under the first schedule.
    pub fn outcome(&self) -> &Outcome {
        self.runs.outcome()
    }

    /// As [`outcome`](Self::outcome), for a caller that needs nothing else.
    pub fn into_outcome(self) -> Outcome {
        self.runs.into_outcome()
    }

    /// `undefined-behaviour` or `inconclusive`, if that is the verdict whatever the PTX.
    pub fn objection(&self) -> Option<Report> {
        self.runs.objection().map(Report::from)
    }

    /// Adds a note to an agreement if the IR breaks a promise, which another compiler may yet rely on.
    pub(crate) fn note_broken_promise(&self, mut report: Report) -> Report {
        let broken = (report.verdict == Verdict::Agree).then(|| self.runs.broken_promise(STEPS_FOR_A_NOTE)).flatten();
        report.notes.extend(broken.map(|fault| format!("every result is right, though {fault}")));
        report
    }

    /// The launch as `subject` takes it.
    pub(crate) fn bind(&self, subject: &dyn Symbols) -> Binding<'_> {
        let (module, launch) = (self.runs.executor().module, self.runs.launch());
        let kernel = kernel_of(module, launch).map(|kernel| module.exported_name(kernel));
        Binding::new(subject, module, (launch, self.listed), kernel, self.outcome())
    }

    /// Whether the result depends on where the buffers lie: in the buffer `key`, or with none, in how the run ends.
    pub(crate) fn depends_on_addresses(&self, key: Option<&BufferKey>) -> bool {
        let Interpreted { module, options } = self.runs.executor();
        let bytes = |outcome: &Outcome| Some(outcome.buffer(key?)?.bytes.clone());
        let differs = |shift| {
            let mut options = options.clone();
            options.run.buffer_shift = shift;
            let moved = interpret(module, self.runs.launch(), &options).unwrap_or_else(misfit);
            moved.finished() != self.outcome().finished() || bytes(&moved) != bytes(self.outcome())
        };
        BUFFER_SHIFTS.into_iter().any(differs)
    }

    pub(crate) fn hold<S: Executor>(&self, subject: &S) -> Result<Report, S::Error> {
        Ok(self.runs.judge(subject, self.schedules)?.requiring(self.min_compared).into())
    }

    /// Compares what a card left under the launch.
    pub fn judge_results(&self, results: &Outcome) -> Report {
        let Ok(report) = self.hold(&Results(results));
        report
    }

    /// Runs the launch's kernel of `program` in the emulator, and compares.
    pub fn judge(&self, program: &Program) -> Report {
        let binding = self.bind(program);
        if let Some(wider) = self.with_variables_of(program, &binding.launch) {
            return wider.judge(program);
        }
        let launch = &*binding.launch;
        let first_seed = self.runs.executor().options.run.seed;
        let has_cores = self.side_by_side && self.outcome().steps >= STEPS_FOR_THREADS;
        let (covered, ahead) = Default::default();
        let emulated = Emulated { program, binding: &binding, first_seed, covered, has_cores, ahead };
        let Ok(mut report) = self.hold(&emulated);
        report.covered = emulated.covered.take();
        let contraction = emulated.contraction(report.seed);
        if let Evidence::Value(mismatch @ Mismatch { subject_store: Some(_), .. }) = &mut report.evidence {
            let mut options = self.runs.subject_options(report.seed);
            options.trace = mismatch.subject_store.map(|store| store.thread);
            mismatch.subject_origin =
                program.origin(launch, &options, contraction, binding.key(&mismatch.key), mismatch.offset);
        }
        if let Evidence::Value(first) = &mut report.evidence {
            let options = self.runs.subject_options(report.seed);
            let on_zeros = LazyCell::new(|| program.run_on_zeros(launch, &options, contraction));
            let try_zeros = |wrong: &mut Mismatch| {
                let unset = wrong.unset.as_mut()?;
                let got = on_zeros.as_ref()?.buffer(binding.key(&wrong.key))?.elements().nth(wrong.index)?;
                unset.is_hidden_by_zeros = (got ^ wrong.expected) & unset.bits == 0;
                Some(())
            };
            try_zeros(first);
            first.others.iter_mut().for_each(|other| _ = try_zeros(other));
        }
        let is_race = matches!(&report.evidence, Evidence::Subject(End::Fault(fault)) if fault.kind == FaultKind::Race);
        if report.verdict == Verdict::Miscompile && contraction == Contraction::Fused && !is_race {
            let unfused = program.run(launch, &self.runs.subject_options(report.seed)).unwrap_or_else(misfit);
            report.needs_fusing = self.runs.difference("PTX", &binding.align(unfused)).is_none();
        }
        match binding.lost_variable().filter(|_| report.verdict == Verdict::Agree) {
            Some(key) => Report::inconclusive(format!("the IR writes {key}, and the PTX has no such variable")),
            None => report,
        }
    }

    /// This reference with the variables that only the PTX reaches, if there are such.
    fn with_variables_of(&self, program: &Program, bound: &Launch) -> Option<Self> {
        let names = program.variables_of(bound.kernel.as_deref().filter(|_| !self.has_every_variable)?);
        let Interpreted { module, options } = self.runs.executor();
        let launch = variables::list_also(module, self.runs.launch(), &names)?;
        let interpreted = Interpreted { module, options: options.clone() };
        Some(self.with_runs(warpsmith_judge::Reference::new(interpreted, Cow::Owned(launch), options.run).ok()?))
    }

    /// What `judge` says of the program that `translation` spells. A compiler that got the case in another
    /// dialect answers only for what it got: that IR must do as this one does, and the PTX be wrong by it too.
    pub(crate) fn judge_translation(&self, translation: &Translation, judge: &Judge<'_>) -> Report {
        let report = judge(self);
        if report.verdict == Verdict::Miscompile
            && let Some(rewritten) = &translation.rewritten
            && let Some(reason) = self.fault_of_rewriting(rewritten, judge)
        {
            return Report::inconclusive(format!(
                "the runs differ, but the IR as rewritten for this compiler {reason}"
            ));
        }
        report
    }

    fn fault_of_rewriting(&self, rewritten: &str, judge: &Judge<'_>) -> Option<String> {
        let module = match warpsmith_ir::parse(rewritten) {
            Ok(module) if warpsmith_ir::verify(&module).is_ok() => module,
            _ => return Some("is not valid".into()),
        };
        let binding = self.bind(&module);
        let launch = &*binding.launch;
        let options = self.runs.executor().options.clone();
        let run = options.run;
        let interpreted = Interpreted { module: &module, options };
        let outcome = interpreted.run(launch, &run).unwrap_or_else(misfit);
        if let Some(difference) = self.runs.difference("rewritten IR", &binding.align(outcome.clone())) {
            let how = if outcome.finished() { difference.message } else { outcome.end.to_string() };
            return Some(format!("does not run as the original does: {how}"));
        }
        let runs = warpsmith_judge::Reference::from_outcome(interpreted, Cow::Borrowed(launch), run, outcome);
        let given = self.with_runs(runs);
        (judge(&given).verdict != Verdict::Miscompile).then(|| "does not show the difference".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_side_by_side_give_what_they_give_alone() {
        let ptx = ".version 7.0 .target sm_70 .address_size 64
            .entry k(.param .u64 p) { .reg .b64 to; .reg .b32 id; .shared .b8 room[30000];
            ld.param.u64 to, [p]; mov.u32 id, %tid.x; st.shared.u8 [room], 0; atom.exch.b32 id, [to], id; }";
        let module = warpsmith_ir::parse("define ptx_kernel void @k(ptr %p) { ret void }").unwrap();
        let program = &Program::parse(ptx).unwrap();
        let launch = Launch::parse("block = 64\n[[arg]]\ntype = 'u32'\nzeros = 1").unwrap();
        let reference = Reference::new(&module, &launch, &Compiler::own(), &Settings::default()).unwrap();
        let binding = &reference.bind(program);
        // A third of the smaller limit is too little.
        for (memory, made_ahead) in [(1 << 20, 3), (120_000, 0)] {
            let mut runs = [0, 1, 2].map(|seed| reference.runs.subject_options(seed));
            runs.iter_mut().for_each(|options| options.limits.memory = memory);
            let [alone, beside] = [false, true].map(|has_cores| {
                let (covered, ahead) = Default::default();
                let emulated = Emulated { program, binding, first_seed: 0, covered, has_cores, ahead };
                emulated.expect_runs(&runs);
                assert_eq!(emulated.ahead.borrow().len(), if has_cores { made_ahead } else { 0 });
                let outcomes = runs.map(|options| emulated.run(&launch, &options).unwrap());
                assert!(outcomes[0].finished(), "{}", outcomes[0].end);
                assert_ne!(outcomes[0].buffers[0].bytes, outcomes[1].buffers[0].bytes);
                format!("{outcomes:?} {:?}", emulated.covered)
            });
            assert_eq!(alone, beside);
        }
    }

    #[test]
    fn a_compiler_is_blamed_only_where_the_rewritten_ir_blames_it_too() {
        let storing = |value| format!("define ptx_kernel void @k(ptr %p) {{ store i32 {value}, ptr %p ret void }}");
        let ptx = ".version 7.0 .target sm_70 .address_size 64
            .entry k(.param .u64 p) { .reg .b64 to; ld.param.u64 to, [p]; st.u32 [to], 2; }";
        let (module, program) = (warpsmith_ir::parse(&storing("0")).unwrap(), Program::parse(ptx).unwrap());
        let launch = Launch::parse("[[arg]]\ntype = 'u32'\nzeros = 1").unwrap();
        let reference = Reference::new(&module, &launch, &Compiler::own(), &Settings::default()).unwrap();
        let report = |value| {
            let translation = Translation { rewritten: Some(storing(value)), ..Translation::direct(ptx.into()) };
            reference.judge_translation(&translation, &|reference| reference.judge(&program))
        };
        assert_eq!(report("0").verdict, Verdict::Miscompile);
        assert!(report("2").message.contains("does not run as the original does"));
        assert_eq!(report("undef").verdict, Verdict::Inconclusive);
        assert!(report("%missing").message.ends_with("is not valid"));
    }
}
