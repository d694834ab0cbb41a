//! A compiler that got the IR in another dialect answers only for what it got.

use std::cell::OnceCell;

use warpsmith_emu::Program;

use super::{Reference, Showing, interpret, misfit};
use crate::{Report, Translation, Verdict};

impl Reference<'_> {
    /// As [`judge`](Self::judge), for the `program` that `translation` spells. Where the compiler got the case in
    /// another dialect, it is blamed only if that IR does as this one does, and the PTX is wrong by it too.
    pub fn judge_translation(&self, translation: &Translation, program: &Program) -> Report {
        let report = self.judge(program);
        if report.verdict == Verdict::Miscompile
            && let Some(rewritten) = &translation.rewritten
            && let Some(reason) = self.fault_of_rewriting(rewritten, program)
        {
            return Report::inconclusive(format!(
                "the runs differ, but the IR as rewritten for this compiler {reason}"
            ));
        }
        report
    }

    fn fault_of_rewriting(&self, rewritten: &str, ptx: &Program) -> Option<String> {
        let module = match warpsmith_ir::parse(rewritten) {
            Ok(module) if warpsmith_ir::verify(&module).is_ok() => module,
            _ => return Some("is not valid".into()),
        };
        let outcome = interpret(&module, self.launch, &self.options).unwrap_or_else(misfit);
        if let Showing::Other(report) = self.showing(&outcome, false) {
            let how = if outcome.finished() { report.message } else { outcome.end.to_string() };
            return Some(format!("does not run as the original does: {how}"));
        }
        let options = self.options.clone();
        let given = Reference { module: &module, options, outcome, others: OnceCell::new(), ..*self };
        (given.judge(ptx).verdict != Verdict::Miscompile).then(|| "does not show the difference".into())
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_launch::Launch;

    use super::*;
    use crate::{Compiler, Settings};

    #[test]
    fn a_compiler_is_blamed_only_where_the_rewritten_ir_blames_it_too() {
        let storing = |value| format!("define ptx_kernel void @k(ptr %p) {{ store i32 {value}, ptr %p ret void }}");
        let ptx = ".version 7.0 .target sm_70 .address_size 64
            .entry k(.param .u64 p) { .reg .b64 to; ld.param.u64 to, [p]; st.u32 [to], 2; }";
        let (module, program) = (warpsmith_ir::parse(&storing("0")).unwrap(), Program::parse(ptx).unwrap());
        let launch = Launch::parse("[[arg]]\ntype = 'u32'\nzeros = 1").unwrap();
        let reference = Reference::new(&module, &launch, &Compiler::own(), &Settings::default()).unwrap();
        let report = |value| {
            reference.judge_translation(&Translation { ptx: ptx.into(), rewritten: Some(storing(value)) }, &program)
        };
        assert_eq!(report("0").verdict, Verdict::Miscompile);
        assert!(report("2").message.contains("does not run as the original does"));
        assert_eq!(report("undef").verdict, Verdict::Inconclusive);
        assert!(report("%missing").message.ends_with("is not valid"));
    }
}
