//! The known deviations of outside compilers. They are data, in the folder `known`, whose README explains the fields.

mod replay;
mod trial;

use std::cell::{LazyCell, OnceCell};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use warpsmith_launch::Launch;

use self::trial::Trial;
use crate::report::slice::ir_slice;
use crate::{Case, Compiler, Evidence, Family, Mismatch, Report, Settings, Verdict, check};

/// A way in which some compilers are known to go wrong. It labels a finding, and never changes its verdict.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Deviation {
    pub name: String,
    pub summary: String,
    /// A public report, if one was found.
    pub link: Option<String>,
    pub verdict: Verdict,
    /// What a generator must keep clear of: no case may have all the traits of one inner list.
    #[serde(default)]
    pub avoid: Vec<Vec<String>>,
    same_bug_as: Option<String>,
    llc: Option<Releases>,
    opt: Option<Releases>,
    nvvm: Option<Releases>,
    #[serde(default)]
    ir: Vec<String>,
    ptx: Option<String>,
    message: Option<String>,
    value: Option<ValueClass>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Releases {
    from: Option<u32>,
    to: Option<u32>,
}

impl Releases {
    /// A release that is not known may be any.
    fn include(&self, release: Option<u32>) -> bool {
        release.is_none_or(|release| (self.from.unwrap_or(0)..=self.to.unwrap_or(u32::MAX)).contains(&release))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ValueClass {
    Nan,
    Tiny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    deviation: Vec<Deviation>,
}

const FILES: [&str; 3] = [
    include_str!("../../known/miscompile.toml"),
    include_str!("../../known/invalid-ptx.toml"),
    include_str!("../../known/crash.toml"),
];

static ALL: LazyLock<Vec<Deviation>> = LazyLock::new(|| {
    let read = |text| toml::from_str::<List>(text).expect("the known deviations are valid").deviation;
    FILES.into_iter().flat_map(read).collect()
});

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?m){pattern}")).expect("the known patterns are valid")
}

fn matches(pattern: &str, text: &str) -> bool {
    regex(pattern).is_match(text)
}

impl ValueClass {
    /// The buffer's type may be anything, so the bits are tried as each float that they could hold.
    fn holds(self, mismatch: &Mismatch) -> bool {
        use warpsmith_launch::ElementType::*;
        let candidates = if mismatch.ty.is_float() { &[mismatch.ty][..] } else { &[F16, Bf16, F32, F64] };
        candidates.iter().any(|&ty| {
            let within = mismatch.offset % mismatch.ty.size() / ty.size() * ty.size();
            let number = ty.to_float(mismatch.expected >> (8 * within) & ty.mask()).unwrap_or(0.0);
            ty.size() > mismatch.ty.size()
                || match self {
                    Self::Nan => number.is_nan(),
                    Self::Tiny => number.abs() < 2f64.powi(-100),
                }
        })
    }
}

impl Deviation {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|known| known.name == name)
    }

    /// Equal for two that are symptoms of one bug.
    pub fn bug(&self) -> &str {
        self.same_bug_as.as_deref().unwrap_or(&self.name)
    }

    /// Those that hold for `compiler`. A command, or given PTX, may come from any compiler, so all hold for it.
    pub fn of(compiler: &Compiler) -> impl Iterator<Item = &'static Self> + use<> {
        let family = compiler.family();
        let release = compiler.release().or_else(|| compiler.cuda_release());
        Self::all().iter().filter(move |known| match family {
            Family::Own | Family::Host | Family::Ptxas | Family::Ir => false,
            Family::Llc => known.llc.as_ref().is_some_and(|releases| releases.include(release)),
            Family::Opt => known.opt.as_ref().is_some_and(|releases| releases.include(release)),
            Family::Nvvm | Family::Nvcc => known.nvvm.as_ref().is_some_and(|releases| releases.include(release)),
            Family::Command | Family::Ptx => true,
        })
    }

    /// Those that a search should keep clear of. A command is taken to be built on the newest llc, since the faults of
    /// all compilers together would hide most of its own.
    pub fn expected_of(compiler: &Compiler) -> impl Iterator<Item = &'static Self> + use<> {
        let is_command = compiler.family() == Family::Command;
        Self::of(compiler).filter(move |known| !is_command || known.llc.as_ref().is_some_and(|llc| llc.to.is_none()))
    }

    /// The deviation of `compiler` that `report` on `case` looks like. Set [`Report::ptx`] first. For a wrong value, only
    /// the IR that can bear on it is looked at; still, the smaller the case, the surer the answer.
    pub fn recognise(compiler: &Compiler, case: &Case, report: &Report) -> Option<&'static Self> {
        Self::resembling(compiler, case, report).first().copied()
    }

    /// All that it looks like, the likeliest first.
    fn resembling(compiler: &Compiler, case: &Case, report: &Report) -> Vec<&'static Self> {
        if !report.verdict.is_compiler_fault() {
            return Vec::new();
        }
        let ir = suspect_ir(case, report);
        let output = report.ptx.as_deref().unwrap_or_default();
        let may_have = Self::of(compiler).filter(|_| compiler.family() == Family::Command);
        let fits = |known: &&Self| {
            let has_value = |class: ValueClass| matches!(&report.evidence, Evidence::Value(it) if class.holds(it));
            let is_of_ir = report.output_is_ir || compiler.family() == Family::Opt;
            known.verdict == report.verdict
                && if is_of_ir { known.opt.is_some() } else { known.llc.is_some() || known.nvvm.is_some() }
                && known.value.is_none_or(has_value)
                && known.message.iter().all(|pattern| matches(pattern, &report.message))
                && known.ir.iter().all(|pattern| matches(pattern, &ir))
                && known.ptx.iter().all(|pattern| matches(pattern, output))
        };
        Self::expected_of(compiler).chain(may_have).filter(fits).collect()
    }

    /// Labels each wrong buffer of `report`, or its other fault.
    ///
    /// The list was made with released compilers. A build of the user's, a command or given PTX may have a bug of its own
    /// that only looks like one of those. So it gets the label for a wrong result only if an installed compiler with that
    /// deviation gives the very same result, or if none is installed. And no compiler gets a label for a value that is
    /// wrong [without](Trial::culprit) what the deviation is about.
    pub(crate) fn label(
        report: &mut Report,
        case: &Case,
        launch: Option<&Launch>,
        compiler: &Compiler,
        settings: &Settings,
    ) {
        let released = LazyCell::new(|| {
            let nvvm = Compiler::find("nvvm").ok().filter(|_| compiler.family() != Family::Llc && !report.output_is_ir);
            let llvm = compiler.releases_of(if report.output_is_ir { "opt" } else { "llc" });
            llvm.into_iter().chain(nvvm).map(|it| (it, OnceCell::new())).collect::<Vec<_>>()
        });
        let explains = |known: &Self, fault: &Report| {
            if fault.verdict != Verdict::Miscompile || matches!(compiler.family(), Family::Nvvm | Family::Nvcc) {
                return true;
            }
            let has_it = |(other, _): &&(Compiler, _)| Self::of(other).any(|it| it.name == known.name);
            let mut deviating = released.iter().filter(has_it);
            let shows_it = |(other, theirs): &(Compiler, OnceCell<Option<Report>>)| {
                let run = || check(case, report.launch.as_ref().or(launch), other, settings).ok();
                theirs.get_or_init(run).as_ref().is_some_and(|theirs| is_among(fault, theirs))
            };
            released.iter().any(|(other, _)| other.name() == compiler.name())
                || deviating.clone().next().is_none()
                || deviating.any(shows_it)
        };
        let label = |fault: &Report| {
            let mut suspects = Self::resembling(compiler, case, fault).into_iter().filter(|it| explains(it, fault));
            match (&fault.evidence, report.launch.as_ref().or(launch)) {
                (Evidence::Value(wrong), Some(launch)) => {
                    Trial { compiler, launch, settings }.culprit(case, wrong, &mut suspects)
                }
                _ => suspects.next(),
            }
        };
        let alone = |other: &Mismatch| Report {
            ptx: report.ptx.clone(),
            output_is_ir: report.output_is_ir,
            ..Report::new(report.verdict, other.to_string(), Evidence::Value(other.clone()))
        };
        let others = if let Evidence::Value(first) = &report.evidence { &first.others[..] } else { &[] };
        let known = label(report);
        let known_of_others = others.iter().map(|other| label(&alone(other))).collect();
        drop(released);
        report.known = known;
        report.known_of_others = known_of_others;
    }
}

/// Whether `other` shows the first wrong buffer of `fault` wrong in the same way, or else ends as it does.
fn is_among(fault: &Report, other: &Report) -> bool {
    let Evidence::Value(wrong) = &fault.evidence else {
        return other.verdict == fault.verdict && other.signature() == fault.signature();
    };
    let way = |it: &Mismatch| {
        let wrong_bytes = it.wrong_bytes - it.others.iter().map(|other| other.wrong_bytes).sum::<usize>();
        (it.key.clone(), it.index, it.got, wrong_bytes)
    };
    other.wrong_buffers().into_iter().any(|(theirs, _)| way(theirs) == way(wrong))
}

/// The code of `case`, less the instructions that cannot bear on a wrong value.
fn suspect_ir(case: &Case, report: &Report) -> String {
    let slice = match &report.evidence {
        Evidence::Value(mismatch) => mismatch.reference_store.and_then(|store| ir_slice(case.module(), store.line)),
        _ => None,
    };
    let instructions =
        case.module().definitions().flat_map(|(_, body)| body.all_insts().map(|inst| body[inst].place.line));
    let cleared: std::collections::HashSet<u32> =
        instructions.filter(|line| slice.as_ref().is_some_and(|slice| !slice.contains(line))).collect();
    code_lines(case).filter(|(number, _)| !cleared.contains(number)).flat_map(|(_, line)| [line, "\n"]).collect()
}

/// The lines that a pattern is matched against, each with its number.
fn code_lines(case: &Case) -> impl Iterator<Item = (u32, &str)> {
    let is_code = |line: &str| !line.trim_start().starts_with(';') && !line.starts_with("declare");
    let lines = (1..).zip(warpsmith_ir::lines(case.text())).filter(move |(_, line)| is_code(line));
    lines.map(|(number, line)| (number, line.split(", !dbg").next().unwrap_or(line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_expected_to_have_only_the_faults_of_the_newest_llc() {
        let command = Compiler::find("mycc {in} -o {out}").unwrap();
        let expected: Vec<&str> = Deviation::expected_of(&command).map(|known| known.name.as_str()).collect();
        assert!(expected.contains(&"frem-is-inexact"));
        assert!(!expected.contains(&"signed-i1-to-float-loses-sign") && !expected.contains(&"round-goes-to-even"));
        assert_eq!(Deviation::of(&command).count(), Deviation::all().len());
    }

    #[test]
    fn each_entry_has_a_name_of_its_own_a_compiler_and_valid_patterns() {
        let mut names = std::collections::HashSet::new();
        for known in Deviation::all() {
            assert!(names.insert(&known.name), "{} is listed twice", known.name);
            assert!(
                [&known.llc, &known.opt, &known.nvvm].iter().any(|it| it.is_some()),
                "{} holds for no compiler",
                known.name
            );
            assert!(known.verdict.is_compiler_fault(), "{}", known.name);
            assert!(Deviation::named(known.bug()).is_some_and(|it| it.same_bug_as.is_none()), "{}", known.name);
            let patterns: Vec<&String> = known.ir.iter().chain(&known.ptx).chain(&known.message).collect();
            assert!(!patterns.is_empty(), "{} would label every finding", known.name);
            assert!(patterns.iter().all(|pattern| Regex::new(pattern).is_ok()), "{}", known.name);
        }
    }
}
