//! ptxas on trial: from PTX to machine code that can be run, and held to that PTX.

mod against;
mod disassemble;
mod judge;
mod on_card;

use std::fmt;
use std::sync::Arc;

use warpsmith_compilers::{FailureKind, Nvdisasm, Ptxas, Recipe};
use warpsmith_emu::Program;
use warpsmith_launch::Launch;
use warpsmith_process::{Workers, file_name};
use warpsmith_sass::Cubin;

pub(crate) use self::against::check_ptx_against;
pub use self::disassemble::read_cubin;
pub use self::on_card::check_results;
use crate::report::MachineRun;
use crate::{Case, Compiler, Error, Evidence, Failure, Report, Settings, Verdict, derive_ptx_launch};

const LEVELS: [u8; 4] = [0, 1, 2, 3];

/// A ptxas, with the nvdisasm that reads its code.
#[derive(Clone, Debug)]
pub(crate) struct Assembler {
    pub(crate) name: String,
    pub(crate) ptxas: Ptxas,
    nvdisasm: Nvdisasm,
    /// Through which it shares the runs of nvdisasm with others.
    shared: Option<Arc<disassemble::Shared>>,
}

impl Assembler {
    pub(crate) fn is_named_by(name: &str) -> bool {
        file_name(name.as_ref()).starts_with("ptxas") && !warpsmith_compilers::names_command(name)
    }

    pub(crate) fn find(name: &str) -> Result<Self, Error> {
        let ptxas = Ptxas::named(name)?;
        let nvdisasm = Nvdisasm::beside(&ptxas).map_or_else(Nvdisasm::find, Ok)?;
        Ok(Self { name: name.into(), ptxas, nvdisasm, shared: None })
    }
}

/// One run of one ptxas.
struct Order<'a> {
    ptx: &'a str,
    ptxas: Ptxas,
    recipe: Recipe,
}

/// PTX and the machine code that ptxas made of it. It may be judged under any number of launches.
pub struct Assembly {
    ptx: Arc<str>,
    ptxas: Ptxas,
    recipe: Recipe,
    program: Program,
    machine_code: warpsmith_sass::Program,
}

/// An assembly, or the report that says why there is nothing to run.
type Assembled = Result<Assembly, Box<Report>>;

impl fmt::Debug for Assembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembly").field("ptx", &self.ptx).field("recipe", &self.recipe).finish_non_exhaustive()
    }
}

/// Has `compiler`, which must be a ptxas, assemble `ptx`; runs both, and compares. With no launch, one is derived.
pub fn check_ptx(
    ptx: &str,
    launch: Option<&Launch>,
    compiler: &Compiler,
    settings: &Settings,
) -> Result<Report, Error> {
    let settings = &launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    match Assembly::new(ptx, compiler, settings)? {
        Ok(assembly) => assembly.check(launch, settings),
        Err(report) => Ok(*report),
    }
}

/// A guess may break the kernel's rules for its callers, so it proves no fault of the input.
fn under_derived_launch(mut report: Report, launch: Launch) -> Report {
    if report.verdict == Verdict::UndefinedBehaviour {
        report.verdict = Verdict::Inconclusive;
        report.message = format!("no defined launch was found: {}", report.message);
        report.evidence = Evidence::None;
    }
    Report { launch: Some(launch), ..report }
}

impl Assembly {
    /// Assembles `ptx` at the `-mcpu` and the `-O` of `settings`, with `compiler`, which must be a ptxas.
    pub fn new(ptx: &str, compiler: &Compiler, settings: &Settings) -> Result<Result<Self, Box<Report>>, Error> {
        Ok(Self::batch(&[(ptx, settings)], compiler, &Workers::new(1)?)?.remove(0))
    }

    /// As [`new`](Self::new) for each module, in order. nvdisasm then starts once for each target, and not for each
    /// module, and that is nine tenths of the time. ptxas runs on `workers`.
    pub fn batch(
        modules: &[(&str, &Settings)],
        compiler: &Compiler,
        workers: &Workers,
    ) -> Result<Vec<Result<Self, Box<Report>>>, Error> {
        let assembler = compiler.assembler()?;
        let Some(&(_, first)) = modules.first() else { return Ok(Vec::new()) };
        let mut orders = Vec::new();
        for &(ptx, settings) in modules {
            orders.push(Order {
                ptx,
                ptxas: assembler.ptxas.clone(),
                recipe: Recipe::new(ptx, &settings.parsed_flags()?),
            });
        }
        assembler.assemble(orders, first, workers)
    }

    /// Of the PTX that is the input of `compiler`, which is a ptxas. A back end's failure is none of its own.
    pub(crate) fn of_case(case: &Case, compiler: &Compiler, settings: &Settings) -> Result<Assembled, Error> {
        match compiler.translate(case, settings)? {
            Ok(translation) => Self::new(&translation.output, compiler, settings),
            Err(failure) => {
                let verdict =
                    if failure.kind == FailureKind::Rejected { Verdict::Rejected } else { Verdict::Inconclusive };
                let message = format!("the back end gave no PTX: {}", failure.message);
                Ok(Err(Report::new(verdict, message, Evidence::None).into()))
            }
        }
    }

    /// Judges and explains it under `launch`, of which what is missing is derived.
    pub(crate) fn check(&self, launch: Option<&Launch>, settings: &Settings) -> Result<Report, Error> {
        let whole = derive_ptx_launch(&self.program, launch, settings)?;
        let report = self.explained(self.judge(&whole, settings)?, settings)?;
        Ok(if launch == Some(&whole) { report } else { under_derived_launch(report, whole) })
    }

    /// The PTX, as the emulator reads it.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The machine code, as the lines of a report count it.
    pub fn listing(&self) -> String {
        self.machine_code.text()
    }
}

/// `report`, as one on ptxas.
fn about(ptx: &str, report: Report) -> Box<Report> {
    Box::new(Report { ptx: Some(ptx.into()), machine: Some(MachineRun::default()), ..report })
}

fn illegal_instruction(place: &str) -> Report {
    let mut failure = Failure::new(FailureKind::Crash, format!("it wrote an illegal instruction{place}"));
    failure.signature = "illegal instruction".into();
    failure.into()
}

impl Order<'_> {
    /// The error within is the report on a cubin that is missing, or that cannot be run.
    fn cubin(&self, settings: &Settings) -> Result<Result<Cubin, Report>, Error> {
        let cubin =
            match self.ptxas.compile(self.ptx, &self.recipe, &settings.deadline())?.map(|bytes| Cubin::parse(&bytes)) {
                Ok(Ok(cubin)) => cubin,
                Ok(Err(error)) => return Ok(Err(Report::inconclusive(format!("its output cannot be read: {error}")))),
                Err(failure) => return Ok(Err(failure.into())),
            };
        Ok(if !cubin.is_modelled() {
            Err(Report::inconclusive(format!("not modelled: the machine code of sm_{}", cubin.sm())))
        } else if let Some((kernel, offset)) = cubin.blank_instruction() {
            Err(illegal_instruction(&format!(", of 16 zero bytes, at {offset:#x} in `{kernel}`")))
        } else {
            Ok(cubin)
        })
    }
}

impl Assembler {
    fn assemble(
        &self,
        orders: Vec<Order<'_>>,
        settings: &Settings,
        workers: &Workers,
    ) -> Result<Vec<Assembled>, Error> {
        let mut cubins = Vec::new();
        let mut failures = Vec::new();
        for cubin in workers.map(orders.iter(), |order| order.cubin(settings)) {
            failures.push(cubin?.map(|cubin| cubins.push(cubin)));
        }
        let mut disassembled = self.disassemble(cubins, settings)?.into_iter();
        let finish = |(Order { ptx, ptxas, recipe }, failure): (Order<'_>, Result<(), Report>)| {
            failure.map_err(|report| about(ptx, report))?;
            let machine_code = disassembled.next().flatten().ok_or_else(|| about(ptx, self.unreadable(&ptxas)))?;
            let unread = |error| about(ptx, Report::inconclusive(format!("the emulator cannot read the PTX: {error}")));
            Ok(Assembly { program: Program::parse(ptx).map_err(unread)?, ptx: ptx.into(), ptxas, recipe, machine_code })
        };
        Ok(orders.into_iter().zip(failures).map(finish).collect())
    }

    /// The report on code of `ptxas` in which nvdisasm finds an illegal instruction.
    fn unreadable(&self, ptxas: &Ptxas) -> Report {
        if Nvdisasm::beside(ptxas).as_ref() == Some(&self.nvdisasm) {
            return illegal_instruction("");
        }
        Report::inconclusive("nvdisasm, which is of another release, does not know one of the instructions")
    }
}

/// The other levels of `compiler`, and the other installed releases at this level, that get the PTX of `report` right.
pub(crate) fn agreeing_assemblers(
    compiler: &Compiler,
    report: &Report,
    launch: Option<&Launch>,
    settings: &Settings,
) -> Result<Vec<String>, Error> {
    let assembler = compiler.assembler()?;
    let Some(ptx) = report.ptx.as_deref() else { return Ok(Vec::new()) };
    let recipe = Recipe::new(ptx, &settings.parsed_flags()?);
    let mut names = Vec::new();
    let mut orders = Vec::new();
    for level in LEVELS.into_iter().filter(|&level| level != recipe.level) {
        names.push(format!("{} -O{level}", assembler.name));
        orders.push(Order { ptx, ptxas: assembler.ptxas.clone(), recipe: Recipe { level, ..recipe.clone() } });
    }
    for ptxas in assembler.ptxas.other_releases() {
        let Some(version) = ptxas.version() else { continue };
        names.push(format!("ptxas {version}"));
        orders.push(Order { ptx, ptxas, recipe: recipe.clone() });
    }
    let launch = report.ptx_launch().or(launch);
    let agrees = |assembly: Assembly| {
        let report =
            derive_ptx_launch(&assembly.program, launch, settings).and_then(|it| assembly.judge(&it, settings));
        report.is_ok_and(|report| report.verdict == Verdict::Agree)
    };
    let results = assembler.assemble(orders, settings, &Workers::new(1)?)?.into_iter().zip(names);
    Ok(results.filter_map(|(assembled, name)| assembled.is_ok_and(agrees).then_some(name)).collect())
}
