//! Tries whether a deviation is what makes a value wrong, by compiling the case without what the deviation is about.

use std::borrow::Cow;
use std::collections::HashSet;

use warpsmith_ir::{Global, Inst, Module, Op};
use warpsmith_launch::{BufferKey, Launch};

use super::replay::replay;
use super::{Deviation, code_lines, regex};
use crate::reference::kernel_of;
use crate::report::slice::root;
use crate::{Build, Case, Compiler, Family, Mismatch, Reference, Settings};

/// How a case is checked.
pub(super) struct Trial<'a> {
    pub(super) compiler: &'a Compiler,
    pub(super) launch: &'a Launch,
    pub(super) settings: &'a Settings,
}

impl Trial<'_> {
    /// The one of `suspects` that makes `wrong` so. They are taken out of the case in turn, and if the element is wrong
    /// even then, it shows a bug that is none of them. A suspect that cannot be taken out stays one.
    pub(super) fn culprit(
        &self,
        case: &Case,
        wrong: &Mismatch,
        suspects: &mut dyn Iterator<Item = &'static Deviation>,
    ) -> Option<&'static Deviation> {
        // The others give the same output whatever IR they get.
        if !matches!(self.compiler.family(), Family::Llc | Family::Opt | Family::Nvvm | Family::Command) {
            return suspects.next();
        }
        let mut suspects = suspects.peekable();
        suspects.peek()?;
        let wrapped = case.wrapped_for(self.launch);
        let (case, launch) = wrapped.as_ref().map_or((case, self.launch), |(case, launch)| (case, launch));
        let trial = Trial { launch, ..*self };
        let mut case = Cow::Borrowed(case);
        let mut first_to_matter = None;
        for suspect in suspects {
            let variant = suspect.ir.iter().find_map(|pattern| trial.without(pattern, &case, &wrong.key));
            let Some((got, variant)) = variant.and_then(|it| Some((trial.still_wrong(&it, wrong)?, it))) else {
                return first_to_matter.or(Some(suspect));
            };
            first_to_matter = first_to_matter.or((got != wrong.got).then_some(suspect));
            case = Cow::Owned(variant);
        }
        None
    }

    /// A case that does as `case` does to the buffer `key`, and of which no line fits `pattern`.
    fn without(&self, pattern: &str, case: &Case, key: &BufferKey) -> Option<Case> {
        let pattern = regex(pattern);
        let lines: HashSet<u32> = code_lines(case).filter(|(_, line)| pattern.is_match(line)).map(|it| it.0).collect();
        let options = self.compiler.interpreter_options(case.module(), self.settings).ok()?;
        let mut module = replay(case.module(), self.launch, &options, &on_lines(case.module(), &lines))?;
        let wrong_variable = if let BufferKey::Global(name) = key { Some(name) } else { None };
        let listed = self.launch.globals.iter().map(|global| &global.name).chain(wrong_variable);
        let roots: Vec<Global> =
            listed.filter_map(|name| module.find_global(name)).chain(kernel_of(&module, self.launch)).collect();
        module.keep_only(roots);
        let variant = Case::parse(module.to_string()).ok()?;
        let code: String = code_lines(&variant).flat_map(|(_, line)| [line, "\n"]).collect();
        (!pattern.is_match(&code)).then_some(variant)
    }

    /// What the element of `wrong` is under `variant`, if it should be the same as before and is not.
    fn still_wrong(&self, variant: &Case, wrong: &Mismatch) -> Option<u64> {
        let build = Build::unassembled(variant, self.compiler, self.settings).ok()?.ok()?;
        let report = build.judge(&Reference::new(variant.module(), self.launch, self.compiler, self.settings).ok()?);
        let is_same = |it: &&Mismatch| (&it.key, it.index, it.expected) == (&wrong.key, wrong.index, wrong.expected);
        report.wrong_buffers().into_iter().map(|(other, _)| other).find(is_same).map(|other| other.got)
    }
}

/// The instructions on `lines`, and the loads of the variables there.
fn on_lines(module: &Module, lines: &HashSet<u32>) -> HashSet<(Global, Inst)> {
    let mut found = HashSet::new();
    for (function, body) in module.definitions() {
        let loads_variable = |inst: Inst| {
            let base = matches!(body[inst].op, Op::Load { .. }).then(|| root(body, body[inst].operands[0]));
            let variable = base.and_then(|base| module.global_behind_casts(base.as_const()?));
            variable.is_some_and(|variable| lines.contains(&module.globals[variable].place.line))
        };
        let chosen = body.all_insts().filter(|&inst| lines.contains(&body[inst].place.line) || loads_variable(inst));
        found.extend(chosen.map(|inst| (function, inst)));
    }
    found
}
