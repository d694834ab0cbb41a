//! Holds the emulator against what ptxas makes of each instruction at `-O0`, on boundary values. The two executors share
//! no arithmetic, so NVIDIA's lowering is a second opinion on both.

use std::fmt::Write;

use warpsmith_diff::{Assembly, Evidence, Settings, Verdict};
use warpsmith_testkit::{Failed, Trial};

use crate::forms::{Form, forms};
use crate::machine_code::{is_faulty_release, ptxas};

/// Each target gets one form in so many. With `FORMS` set, it gets all that start with its value.
const SAMPLE: usize = 17;
const TARGETS: [u16; 4] = [80, 90, 100, 120];

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    TARGETS.into_iter().map(|sm| Trial::test(format!("lowering::sm_{sm}"), move || agrees_on(sm)))
}

fn agrees_on(sm: u16) -> Result<(), Failed> {
    let Some(compiler) = ptxas() else { return Ok(()) };
    let is_faulty = is_faulty_release(&compiler);
    let wanted = std::env::var("FORMS").ok();
    let stride = if wanted.is_some() { 1 } else { SAMPLE };
    let forms: Vec<Form> = forms()
        .filter(|form| form.exists_on(sm) && (is_faulty || !form.departs))
        .filter(|form| wanted.iter().all(|start| form.opcode.starts_with(start)))
        .skip(usize::from(sm) % stride)
        .step_by(stride)
        .collect();
    let name = |index: usize| format!("form{index}");
    let kernels: String = forms.iter().enumerate().map(|(index, form)| form.kernel(&name(index))).collect();
    let mut settings = Settings::with_flags(["-O0"]);
    settings.schedules = 1;
    settings.min_compared = 0.0;
    let ptx = format!(".version 8.8 .target sm_{sm} .address_size 64\n{kernels}");
    let assembly = Assembly::new(&ptx, &compiler, &settings)?.map_err(|report| format!("{:?}", report.failure))?;
    let mut differences = String::new();
    for (index, form) in forms.iter().enumerate() {
        let launch = form.launch(&name(index));
        let report = assembly.judge(&launch, &settings)?;
        if report.verdict != if form.departs { Verdict::Miscompile } else { Verdict::Agree } {
            let sources = match &report.evidence {
                Evidence::Value(mismatch) => form.sources_of(mismatch.index / 2),
                _ => Vec::new(),
            };
            writeln!(differences, "{form} of {sources:x?}: {}: {}", report.verdict, report.message)?;
        }
    }
    if differences.is_empty() { Ok(()) } else { Err(differences.into()) }
}
