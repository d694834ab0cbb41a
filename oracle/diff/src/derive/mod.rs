//! Checks a module that has no launch file. A guess that gives undefined behaviour says nothing against the function,
//! which may have rules for its callers, so it is dropped and another is tried.

mod inputs;
mod ptx;
mod wrap;

use warpsmith_interp::Options;
use warpsmith_ir::{Layouts, Module};
use warpsmith_launch::{BadAccess, BufferKey, End, Fault, FaultKind, Launch, Outcome};

use self::inputs::{CENTRED, Guess, Inputs, MAX_SIZE, Style};
pub use self::ptx::derive_ptx_launch;
use self::wrap::Entry;
pub(crate) use self::wrap::Wrapped;
use crate::check::Built;
use crate::judge::{Coverage, interpret};
use crate::{Case, Compiler, Error, Family, FunctionReport, Reference, Report, Settings, Verdict};

const STYLES: [Style; 16] = {
    use Style::*;
    [
        Small, Mixed, Boundary, Random, Mixed, Boundary, Small, Boundary, Zeros, Mixed, Boundary, Random, Small, Mixed,
        Boundary, Small,
    ]
};
/// A kernel's block: more than one warp, and then fewer threads if they get in each other's way.
const BLOCKS: [u32; 3] = [64, 32, 1];
/// A guess may make a loop run for ever.
const MAX_STEPS: u64 = 500_000;
const MAX_ADJUSTMENTS: usize = 40;
const MAX_SHARED_BYTES: u32 = 64 << 10;

/// A launch for the one kernel of `case`, or for its one function: the first guess under which it finishes, or else a
/// plain one.
pub fn derive_launch(case: &Case, settings: &Settings) -> Result<Launch, Error> {
    let has_kernels = !case.module().kernels().is_empty();
    let wrapped = Wrapped::new(case, |_| !has_kernels);
    let module = wrapped.case.module();
    let names: Vec<&str> = wrapped.entries.iter().map(|entry| module.name(entry.function)).collect();
    let entry = wrapped.entries[Launch::default().pick_kernel(&names)?];
    let options = guessing_options(&Compiler::own(), module, settings)?;
    let inputs = Inputs { module, layouts: &Layouts::new(options.layout.clone()), entry };
    let settled = guesses(entry, settings.run.seed).find_map(|guess| Some(settle(&inputs, guess, &options).ok()?.0));
    let launch = settled.or_else(|| inputs.launch(&guesses(entry, settings.run.seed).next()?));
    let launch = launch
        .ok_or_else(|| Error::Usage(format!("no launch can be derived for `{}`; give one with --launch", names[0])))?;
    Ok(as_the_user_names_it(launch, &inputs, settings))
}

fn guessing_options(compiler: &Compiler, module: &Module, settings: &Settings) -> Result<Options, Error> {
    let mut options = compiler.interpreter_options(module, settings)?;
    options.run.limits.steps = options.run.limits.steps.min(MAX_STEPS);
    Ok(options)
}

fn guesses(entry: Entry, seed: u64) -> impl Iterator<Item = Guess> {
    let threads = if entry.kernel == Some(entry.function) { BLOCKS[0] } else { 1 };
    let seeds = (0..).map(move |count| seed.wrapping_mul(STYLES.len() as u64).wrapping_add(count));
    STYLES.into_iter().zip(seeds).map(move |(style, seed)| Guess {
        style,
        seed,
        threads,
        sizes: Vec::new(),
        centred: Vec::new(),
        shared_bytes: 0,
    })
}

pub(crate) fn check_functions(wrapped: &Wrapped, built: &Built<'_>) -> Result<Report, Error> {
    let module = built.case.module();
    let options = guessing_options(built.compiler, module, built.settings)?;
    let layouts = Layouts::new(options.layout.clone());
    let (mut functions, mut reports) = (Vec::new(), Vec::new());
    for &entry in &wrapped.entries {
        let (report, launches) = check_function(built, &Inputs { module, layouts: &layouts, entry }, &options)?;
        functions.push(FunctionReport {
            name: module.name(entry.function).into(),
            verdict: report.verdict,
            message: report.message.clone(),
            launches,
        });
        reports.push(report);
    }
    let report = combine(reports).unwrap_or_else(|| Report::inconclusive("the module has no function to run"));
    Ok(Report { functions, ..report })
}

/// The first fault; else the first agreement, with the bits of them all; else the first report.
fn combine(mut reports: Vec<Report>) -> Option<Report> {
    let mut coverage = Coverage::default();
    reports.iter().filter_map(|report| report.coverage.as_ref()).for_each(|part| coverage.add(part));
    let rank = |report: &Report| (!report.verdict.is_compiler_fault(), report.verdict != Verdict::Agree);
    let best = (0..reports.len()).min_by_key(|&index| rank(&reports[index]))?;
    let report = reports.swap_remove(best);
    Some(Report { coverage: (report.verdict == Verdict::Agree).then_some(coverage), ..report })
}

/// Also gives the number of launches that were compared.
fn check_function(built: &Built<'_>, inputs: &Inputs<'_>, options: &Options) -> Result<(Report, usize), Error> {
    if inputs.entry.kernel.is_none() {
        return Ok((Report::inconclusive("no kernel can make its arguments"), 0));
    }
    // Each launch on the host or on a card starts a process.
    let wanted = if built.compiler.family() == Family::Host || built.settings.gpu { 3 } else { STYLES.len() };
    let (mut reports, mut compared) = (Vec::new(), 0);
    for guess in guesses(inputs.entry, options.run.seed) {
        let (launch, outcome) = match settle(inputs, guess, options) {
            Ok(settled) => settled,
            Err(reason) => {
                reports.push(Report::inconclusive(reason));
                continue;
            }
        };
        let mut report = built.judge(
            &Reference::from_outcome(inputs.module, &launch, options.clone(), outcome, built.settings),
            &launch,
        )?;
        match report.verdict {
            Verdict::Agree if report.coverage.as_ref().is_none_or(|it| it.held() == 0) => {
                report = Report::inconclusive("it writes nothing that can be compared")
            }
            Verdict::UndefinedBehaviour => {
                report = Report::inconclusive(format!("no defined launch was found: {}", report.message))
            }
            Verdict::Inconclusive => {}
            Verdict::Rejected => return Ok((report, compared)),
            _ => (compared, report.launch) = (compared + 1, Some(as_the_user_names_it(launch, inputs, built.settings))),
        }
        let is_fault = report.verdict.is_compiler_fault();
        reports.push(report);
        if is_fault || compared == wanted {
            break;
        }
    }
    Ok((combine(reports).unwrap_or_else(|| Report::inconclusive("no launch was tried")), compared))
}

fn as_the_user_names_it(mut launch: Launch, inputs: &Inputs<'_>, settings: &Settings) -> Launch {
    launch.kernel = Some(inputs.module.name(inputs.entry.function).to_owned());
    launch.flags = settings.distinct_flags();
    launch
}

/// Adjusts `guess` until the IR finishes, or gives the reason why it does not.
fn settle(inputs: &Inputs<'_>, mut guess: Guess, options: &Options) -> Result<(Launch, Outcome), String> {
    let mut adjustments = 0;
    loop {
        let launch = inputs.launch(&guess).ok_or("a parameter is too large")?;
        let outcome = interpret(inputs.module, &launch, options).map_err(|error| error.to_string())?;
        match &outcome.end {
            End::Finished => return Ok((launch, outcome)),
            End::Fault(fault) if adjustments < MAX_ADJUSTMENTS && adjust(&mut guess, &launch, fault) => {
                adjustments += 1
            }
            End::Fault(fault) => return Err(format!("no defined launch was found: {fault}")),
            end => return Err(format!("IR: {end}")),
        }
    }
}

/// Makes room for `access`, if there can be any.
fn grow(guess: &mut Guess, launch: &Launch, access: &BadAccess) -> Option<()> {
    let position = match &access.buffer {
        BufferKey::Arg(position) => *position,
        BufferKey::Memory(name) => name.strip_prefix(CENTRED).map_or(Some(launch.args.len()), |it| it.parse().ok())?,
        BufferKey::Global(_) => return None,
    };
    let size = launch.buffers().find(|(key, _)| *key == access.buffer)?.1.size();
    let reach = access.offset.unsigned_abs().saturating_add(access.size);
    if reach > MAX_SIZE || size >= MAX_SIZE || (access.offset < 0 && position == launch.args.len()) {
        return None;
    }
    if access.offset < 0 && !guess.centred.contains(&position) {
        guess.centred.push(position);
    }
    guess.sizes.resize(launch.args.len() + 1, 0);
    guess.sizes[position] = (2 * reach.max(size).max(256)).next_power_of_two().min(MAX_SIZE);
    Some(())
}

/// Whether it found something to change.
fn adjust(guess: &mut Guess, launch: &Launch, fault: &Fault) -> bool {
    if fault.kind == FaultKind::OutOfBounds
        && fault.access.as_ref().is_some_and(|access| grow(guess, launch, access).is_some())
    {
        return true;
    }
    if fault.kind == FaultKind::OutOfBounds
        && fault.message.contains("shared_bytes")
        && guess.shared_bytes < MAX_SHARED_BYTES
    {
        guess.shared_bytes = (guess.shared_bytes * 4).max(1024);
        return true;
    }
    let fewer = BLOCKS.into_iter().find(|&threads| threads < guess.threads).filter(|_| launch.threads_per_block() > 1);
    fewer.map(|threads| guess.threads = threads).is_some()
}
