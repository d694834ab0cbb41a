//! One bug, as a folder that can be attached to a report.

mod confirm;
mod lit;
mod ptxas;
mod title;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use warpsmith_diff::{
    Basis, Case, Cause, Compiler, Deviation, Diagnosis, Evidence, Family, Ptxas, Report, Settings, Verdict,
};
use warpsmith_ir::Module;
use warpsmith_launch::{End, FaultKind, Launch, Saved};
use warpsmith_smith::Traits;

pub(crate) use self::ptxas::PtxReproducer;
use crate::state::RELEASE;
use crate::{Error, store, templates};

pub(crate) const RECORD: &str = "finding.json";
pub(crate) const IR: &str = "case.ll";
pub(crate) const LAUNCH: &str = "case.toml";
const STEM: &str = "case";
pub(crate) const PTX: &str = "case.ptx";
const REPORT: &str = "report.md";
const FILES: [&str; 5] = [IR, LAUNCH, REPORT, RECORD, PTX];

/// What a compiler was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Language {
    #[default]
    Ir,
    Ptx,
}

impl Language {
    /// The name of a case in it.
    pub(crate) fn file(self) -> &'static str {
        match self {
            Language::Ir => IR,
            Language::Ptx => PTX,
        }
    }
}

/// A reduced case that a compiler gets wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    version: u32,
    #[serde(default)]
    pub(crate) language: Language,
    pub compiler: String,
    pub(crate) compiler_version: Option<String>,
    pub verdict: Verdict,
    /// Equal for two cases that show the same bug, as far as that can be told.
    pub signature: String,
    /// What went wrong, line by line.
    pub(crate) explanation: Vec<String>,
    /// The known deviation that it looks like.
    pub known: Option<String>,
    /// The seed of the case that it was reduced from.
    pub seed: u64,
    pub instructions: usize,
    /// Its folder.
    #[serde(skip)]
    pub path: PathBuf,
    /// What sets the reduced case apart.
    pub(crate) traits: Traits,
    /// What the generator must avoid so as not to meet it again.
    pub(crate) avoid: Traits,
    pub(crate) ir_lines: Vec<u32>,
    pub(crate) ptx_lines: Vec<u32>,
    /// The pass in which the compiler dies, or after which the program is wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<Cause>,
}

/// A reduced case with the report of a whole [`check`](warpsmith_diff::check) on it, before it is written down.
pub(crate) struct Reproducer<'a> {
    pub(crate) case: Case,
    /// The case without what was added to it to make its fault show plainly.
    pub(crate) smallest: Module,
    pub(crate) launch: Launch,
    pub(crate) report: Report,
    pub(crate) diagnosis: Diagnosis,
    pub(crate) compiler: &'a Compiler,
    /// For an opt, the same with only the passes that matter.
    pub(crate) narrowed: Option<Compiler>,
    /// Whether it failed in the same way on each run.
    pub(crate) is_reproducible: bool,
}

impl Reproducer<'_> {
    fn is_race(&self) -> bool {
        matches!(&self.report.evidence, Evidence::Subject(End::Fault(fault)) if fault.kind == FaultKind::Race)
    }

    /// For a race, the orderings that should have prevented it, if there are any.
    fn lost_orderings(&self) -> Option<Traits> {
        self.is_race().then(|| warpsmith_smith::orderings(&self.smallest)).filter(|found| !found.is_empty())
    }

    /// What sets the case apart.
    fn traits(&self) -> Traits {
        self.lost_orderings().unwrap_or_else(|| warpsmith_smith::signature(&self.smallest))
    }

    /// What the generator must avoid so as not to make the like of `original`, which this was reduced from.
    pub(crate) fn traits_to_avoid(&self, original: &Case) -> Traits {
        self.lost_orderings().unwrap_or_else(|| warpsmith_smith::traits_to_avoid(original.module(), &self.smallest))
    }
}

impl Finding {
    /// Reads the finding in `folder`, all of whose files must be readable.
    pub fn open(folder: &Path) -> Result<Finding, Error> {
        let record: Finding = store::read_json(&folder.join(RECORD), store::VERSION)?;
        for name in FILES.into_iter().filter(|&name| name == record.language.file() || folder.join(name).exists()) {
            store::read(&folder.join(name))?;
        }
        Ok(Finding { path: folder.to_owned(), ..record })
    }

    pub(crate) fn new(reproducer: &Reproducer<'_>, seed: u64, avoid: Traits) -> Finding {
        let Reproducer { case, report, diagnosis, compiler, .. } = reproducer;
        let traits = reproducer.traits();
        let (ir_lines, mut ptx_lines) = blamed_lines(report);
        ptx_lines.splice(0..0, diagnosis.cause.as_ref().and_then(|cause| cause.line));
        let mut explanation = report.explain(case, IR);
        explanation.extend(diagnosis.cause.as_ref().map(|cause| format!("cause: {}", title::explain(cause))));
        explanation.extend((!diagnosis.right.is_empty()).then(|| format!("agree: {}", diagnosis.right.join(", "))));
        explanation.extend(diagnosis.history.as_ref().map(|history| format!("age:   {history}")));
        explanation
            .extend((!reproducer.is_reproducible).then(|| "the compiler fails in this way only now and then".into()));
        Finding {
            version: store::VERSION,
            language: Language::Ir,
            compiler: compiler.name().to_owned(),
            compiler_version: None,
            verdict: report.verdict,
            signature: signature(report, &traits),
            explanation,
            known: report.known.map(|known| known.name.clone()),
            seed,
            instructions: case.module().definitions().map(|(_, body)| body.all_insts().count()).sum(),
            path: PathBuf::new(),
            traits,
            avoid,
            ir_lines,
            ptx_lines,
            pass: report.pass.as_ref().map(|pass| pass.name.clone()),
            cause: diagnosis.cause.clone(),
        }
    }

    /// Whether `later` is this bug again. The surest evidence that both have decides.
    pub(crate) fn covers(&self, later: &Finding) -> bool {
        if self.compiler != later.compiler {
            return false;
        }
        if self.deviation().zip(later.deviation()).is_some_and(|(ours, theirs)| ours.bug() == theirs.bug()) {
            return true;
        }
        if self.verdict != later.verdict {
            return false;
        }
        match ((&self.known, &later.known), (self.only_change(), later.only_change())) {
            ((Some(ours), Some(theirs)), _) => ours == theirs || self.signature == later.signature,
            ((None, None), (Some(ours), Some(theirs))) => ours == theirs,
            _ if self.signature == later.signature => true,
            (_, (None, None)) if self.verdict == Verdict::Miscompile => {
                (!self.traits.is_empty() && self.traits.is_subset(&later.traits)) || self.goes_wrong_as(later)
            }
            _ => false,
        }
    }

    fn deviation(&self) -> Option<&'static Deviation> {
        Deviation::named(self.known.as_deref()?)
    }

    /// The one way in which the output differs from that of a right compiler, where there is such.
    pub(crate) fn only_change(&self) -> Option<&str> {
        self.cause.as_ref().filter(|cause| cause.basis == Basis::OnlyChange).map(|cause| cause.key.as_str())
    }

    /// Whether both have the same pass, part from a right run at the same instruction, and share an operation. A known
    /// bug takes in no finding that does not look like it.
    fn goes_wrong_as(&self, other: &Finding) -> bool {
        let (Some(ours), Some(theirs)) = (&self.cause, &other.cause) else { return false };
        (&self.pass, &ours.key, &self.known) == (&other.pass, &theirs.key, &other.known)
            && self.operations().any(|operation| other.traits.contains(operation))
    }

    /// The traits that name an operation, with no type, flag or operand.
    fn operations(&self) -> impl Iterator<Item = &str> {
        self.traits.iter().map(String::as_str).filter(|name| !name.contains([':', '+', '<', '@', '~']))
    }

    /// Writes the finding as a new folder in `parent`.
    pub(crate) fn write(&mut self, reproducer: &Reproducer<'_>, parent: &Path) -> Result<(), Error> {
        self.compiler_version = reproducer.compiler.version();
        let launch = reproducer.launch.saved_as(STEM);
        let mut files = vec![
            (IR, reproducer.case.text().to_owned()),
            (LAUNCH, launch.text),
            (REPORT, self.markdown(reproducer)?),
            (RECORD, store::json(self)),
        ];
        let ptx = reproducer.report.ptx.as_deref().filter(|_| !reproducer.report.output_is_ir);
        files.extend(ptx.map(|ptx| (PTX, ptx.to_owned())));
        self.path = store::write_folder(parent, &self.free_name(parent), &files, &launch.files)?;
        Ok(())
    }

    /// Copies the finding to a new folder in `parent`.
    pub(crate) fn copy_to(&self, parent: &Path) -> Result<Finding, Error> {
        let present = FILES.into_iter().filter(|&name| name != LAUNCH && self.path.join(name).exists());
        let files = present.map(|name| Ok((name, store::read(&self.path.join(name))?)));
        let mut files = files.collect::<Result<Vec<_>, Error>>()?;
        let launch = self.launch_files()?;
        files.push((LAUNCH, launch.text));
        let path = store::write_folder(parent, &self.free_name(parent), &files, &launch.files)?;
        Ok(Finding { path, ..self.clone() })
    }

    /// What a copy needs of the launch. One that names no files is kept as it was written.
    pub(crate) fn launch_files(&self) -> Result<Saved, Error> {
        let path = self.path.join(LAUNCH);
        let launch = crate::corpus::read_launch(&path)?;
        Ok(if launch.files.is_empty() {
            Saved { text: store::read(&path)?, files: Vec::new() }
        } else {
            launch.saved_as(STEM)
        })
    }

    pub(crate) fn free_name(&self, parent: &Path) -> String {
        let is_plain = !self.compiler.contains([' ', '/']);
        let compiler = if is_plain { &self.compiler } else { "" };
        store::free_name(parent, &format!("{compiler} {} {}", self.verdict, self.signature))
    }

    fn markdown(&self, reproducer: &Reproducer<'_>) -> Result<String, Error> {
        let Reproducer { case, launch, report, .. } = reproducer;
        let compiler = reproducer.narrowed.as_ref().unwrap_or(reproducer.compiler);
        let settings = Settings::default().for_launch(launch);
        templates::REPORT.render(&serde_json::json!({
            "finding": self,
            "title": self.title(),
            "is_middle_end": report.output_is_ir || compiler.family() == Family::Opt,
            "ir": case.text(),
            "launch": launch.saved_as(STEM).text,
            "ptx": report.ptx.as_deref().unwrap_or_default(),
            "log": report.failure.as_ref().map_or("", |failure| failure.log.as_str()),
            "command": compiler.command_line(case, &settings, IR)?,
            "test": lit::test(reproducer, compiler, &settings)?,
            "output_is_ir": report.output_is_ir,
            "ptxas": Ptxas::find().and_then(|ptxas| ptxas.version()),
            "warpsmith": RELEASE,
        }))
    }
}

/// A tool's message names its fault. A wrong result does not, so there the operations that are left stand for it.
fn signature(report: &Report, traits: &Traits) -> String {
    let what = report.signature();
    if report.verdict != Verdict::Miscompile || traits.is_empty() {
        return what;
    }
    format!("{what}: {}", traits.iter().map(String::as_str).collect::<Vec<_>>().join(" "))
}

/// The lines of IR and of PTX that the report blames, the likeliest cause first.
fn blamed_lines(report: &Report) -> (Vec<u32>, Vec<u32>) {
    match &report.evidence {
        Evidence::Value(mismatch) => (
            mismatch.reference_store.iter().map(|store| store.line).collect(),
            mismatch.subject_origin.into_iter().chain(mismatch.subject_store.map(|store| store.line)).collect(),
        ),
        Evidence::Subject(End::Fault(fault)) => {
            (Vec::new(), std::iter::once(&fault.at).chain(&fault.other).map(|place| place.line).collect())
        }
        Evidence::None => (Vec::new(), report.failure.iter().filter_map(|failure| failure.ptx_line).collect()),
        _ => (Vec::new(), Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_symptoms_of_a_known_bug_are_one_finding() {
        let finding = |verdict: &str, known: &str| -> Finding {
            serde_json::from_value(serde_json::json!({
                "version": 1, "compiler": "llc-22", "verdict": verdict, "signature": known, "known": known, "seed": 0,
                "explanation": [], "instructions": 1, "traits": [], "avoid": [], "ir_lines": [], "ptx_lines": [],
            }))
            .unwrap()
        };
        let crash = finding("crash", "initializer-of-packed-vector");
        assert!(crash.covers(&finding("miscompile", "initializer-spreads-packed-vector")));
        assert!(!crash.covers(&finding("miscompile", "initializer-omits-vector-padding")));
    }
}
