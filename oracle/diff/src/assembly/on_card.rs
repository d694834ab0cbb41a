//! The PTX as the reference, and a card as the subject.

use warpsmith_compilers::{Card, Code};
use warpsmith_emu::Program;
use warpsmith_launch::{Launch, Outcome};

use super::{Assembly, against};
use crate::executors::Results;
use crate::reference::BUFFER_SHIFTS;
use crate::{Error, Evidence, Report, Settings, Verdict};

/// Holds what a card left under `launch`, which must be whole, to all that the PTX allows.
pub fn check_results(ptx: &Program, launch: &Launch, results: &Outcome, settings: &Settings) -> Result<Report, Error> {
    let report = against::judge(ptx, &Results(results), launch, settings)?;
    if report.verdict != Verdict::Miscompile {
        return Ok(report);
    }
    let run = |buffer_shift| {
        let mut options = settings.run;
        options.buffer_shift = buffer_shift;
        let outcome = ptx.run(launch, &options).ok().filter(Outcome::finished)?;
        let Evidence::Value(wrong) = &report.evidence else { return Some(0) };
        outcome.buffer(&wrong.key)?.elements().nth(wrong.index)
    };
    let unmoved = run(0);
    let cause = if BUFFER_SHIFTS.into_iter().any(|shift| run(shift) != unmoved) {
        "depends on the addresses of the buffers, which the card chooses"
    } else if ptx.reads_clock(launch)? {
        "reads a register that only the hardware decides"
    } else {
        return Ok(report);
    };
    Ok(Report::inconclusive(format!("{}, but the PTX {cause}", report.message)))
}

impl Assembly {
    /// `simulated` is the report of the executor of machine code. A card that runs the same code has the last word.
    pub(super) fn confirmed(
        &self,
        mut simulated: Report,
        launch: &Launch,
        settings: &Settings,
    ) -> Result<Report, Error> {
        let (card, deadline) = (Card::find()?, &settings.deadline());
        if simulated.verdict == Verdict::UndefinedBehaviour {
            return Ok(simulated);
        }
        let cubin = match self.ptxas.compile(&self.ptx, &self.recipe, deadline)? {
            Ok(cubin) => cubin,
            Err(failure) => return Ok(failure.into()),
        };
        let named = launch.naming_kernel(self.program.kernels())?;
        let results = card.run(Code::cubin(&cubin, Some(&self.ptx)), &named, deadline)?;
        let real = check_results(&self.program, launch, &results, settings)?;
        let real = real.unless_set_up_may_differ(launch).elsewhere("on the card");
        Ok(match (simulated.verdict, real.verdict) {
            (Verdict::Agree, Verdict::Agree) => {
                simulated.notes.push("the card agrees too".into());
                simulated
            }
            (Verdict::Miscompile, Verdict::Miscompile | Verdict::Inconclusive) => {
                simulated.notes.push(real.message);
                simulated
            }
            // A card runs one schedule, and what is unset may happen to be right there.
            (Verdict::Miscompile, _) => Report::inconclusive(format!(
                "the card agrees, but the executor of machine code does not: {}",
                simulated.message
            )),
            (_, Verdict::Agree) => {
                let notes = vec![format!("only the card ran it to the end: {}", simulated.message)];
                Report { message: String::new(), notes, ..real }
            }
            _ => real,
        })
    }
}
