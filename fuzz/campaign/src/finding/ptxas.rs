//! A finding whose input is PTX, and whose compiler is ptxas.

use std::path::{Path, PathBuf};

use warpsmith_compilers::Recipe;
use warpsmith_diff::{Evidence, TrialResult, Verdict};
use warpsmith_process::quote_all;
use warpsmith_ptx::{Body, FunctionKind, Module};
use warpsmith_targets::Flags;

use super::{Finding, LAUNCH, Language, PTX, RECORD, REPORT, confirm, signature};
use crate::search::PtxCase;
use crate::state::RELEASE;
use crate::{Error, store, templates};

/// A reduced case, with the result of a whole trial of it, before it is written down.
pub(crate) struct PtxReproducer {
    pub(crate) case: PtxCase,
    pub(crate) module: Module,
    pub(crate) result: TrialResult,
}

impl PtxReproducer {
    /// Whether another level or release of ptxas supports a miscompile. If none does, one of the executors may be at fault.
    pub(crate) fn is_confirmed(&self) -> bool {
        self.result.report.verdict != Verdict::Miscompile || !self.result.agreeing.is_empty()
    }
}

impl Finding {
    pub(crate) fn of_ptx(reproducer: &PtxReproducer, seed: u64) -> Finding {
        let TrialResult { compiler, report, .. } = &reproducer.result;
        let traits = warpsmith_ptxsmith::signature(&reproducer.module);
        // A crash must not steer a campaign away from the wrong results of its rarer operations.
        let avoid = match report.verdict {
            Verdict::Miscompile => traits.clone(),
            _ => warpsmith_ptxsmith::traits(&reproducer.module),
        };
        let store = if let Evidence::Value(mismatch) = &report.evidence { mismatch.reference_store } else { None };
        let bodies = reproducer.module.functions().flat_map(|function| &function.body);
        Finding {
            version: store::VERSION,
            language: Language::Ptx,
            compiler: compiler.name().to_owned(),
            compiler_version: compiler.version(),
            verdict: report.verdict,
            signature: signature(report, &traits),
            explanation: report.explain_ptx(Some(PTX)),
            known: None,
            seed,
            instructions: bodies.flat_map(Body::instructions).count(),
            path: PathBuf::new(),
            avoid,
            traits,
            ir_lines: Vec::new(),
            ptx_lines: store.iter().map(|store| store.line).collect(),
            pass: None,
            cause: None,
        }
    }

    /// Writes the finding as a new folder in `parent`.
    pub(crate) fn write_ptx(&mut self, reproducer: &PtxReproducer, parent: &Path) -> Result<(), Error> {
        let files = [
            (PTX, reproducer.case.ptx.clone()),
            (LAUNCH, reproducer.case.launch.to_string()),
            (REPORT, self.ptx_markdown(reproducer)?),
            (RECORD, store::json(self)),
        ];
        self.path = store::write_folder(parent, &self.free_name(parent), &files, &[])?;
        Ok(())
    }

    fn ptx_markdown(&self, PtxReproducer { case, module, result }: &PtxReproducer) -> Result<String, Error> {
        let flags = Flags::parse(&case.launch.flags).map_err(warpsmith_diff::Error::from)?;
        let recipe = Recipe::new(&case.ptx, &flags);
        let command =
            [vec![self.compiler.clone()], recipe.arguments(), [PTX, "-o", "case.cubin"].map(String::from).into()];
        let only_kernel = module.functions().find(|function| function.kind == FunctionKind::Entry);
        let kernel = case.launch.kernel.as_ref().or(only_kernel.map(|kernel| &kernel.name));
        let kernel = kernel.filter(|_| self.verdict == Verdict::Miscompile);
        templates::PTXAS_REPORT.render(&serde_json::json!({
            "finding": self,
            "ptx": case.ptx,
            "launch": case.launch.to_string(),
            "command": quote_all(&command.concat()),
            "target": recipe.target,
            "log": result.report.failure.as_ref().map_or("", |failure| failure.log.as_str()),
            "agreeing": result.agreeing,
            "program": kernel.and_then(|it| confirm::program(it, &case.launch, &result.report.evidence)).transpose()?,
            "warpsmith": RELEASE,
        }))
    }
}
