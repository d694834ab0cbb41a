//! Holds the interpreter's reading of the matrix intrinsics, conversions and tensor copies against the emulator's reading of the PTX
//! that the own back end and llc 22 make of them. The two share no layout and no arithmetic.

mod in_registers;
mod sparse_vectors;
mod tensor_copies;
mod tensor_memory;
mod wmma;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use warpsmith_codegen::NvvmIntrinsic;
use warpsmith_diff::{Case, Compiler, Settings, Verdict, check};
use warpsmith_launch::{Arg, Buffer, ElementType, Launch};
use warpsmith_ptx::Target;
use warpsmith_testkit::{Failed, Trial};

use crate::outside::installed;

/// Parts of the names that only the own back end is given, as is all that is for sm_107.
const AFTER_LLVM_22: [&str; 7] =
    ["movmatrix", "4x.f32.e2m1.e2m1.f32.ue8m0", "bf16x2.to.e", "f16x2.to.e2", "f16x2.to.e3", "scale.n2", ".s8.s4"];
const NEWEST: Target = Target::arch(107);

/// A kernel that runs one form of an intrinsic.
struct Form {
    name: String,
    ir: String,
    launch: Launch,
    target: Target,
}

/// The same numbers in every run.
struct Numbers(Pcg64);

impl Numbers {
    fn new() -> Self {
        Self(Pcg64::seed_from_u64(0))
    }

    fn bits(&mut self) -> u32 {
        self.0.random()
    }

    fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    /// A small whole number, so that sums are exact and any wrong term shows.
    fn small(&mut self, ty: ElementType) -> u64 {
        ty.float_bits(self.0.random_range(-4..=4).into()).expect("a float")
    }

    /// 32 bits of elements of the type that the name of an intrinsic calls so.
    fn elements(&mut self, ty: &str) -> u32 {
        let mut pair = |ty| (self.small(ty) << 16 | self.small(ty)) as u32;
        match ty {
            "f16" => pair(ElementType::F16),
            "bf16" => pair(ElementType::Bf16),
            "f32" => self.small(ElementType::F32) as u32,
            "tf32" => self.small(ElementType::F32) as u32 | self.bits() & 0x1fff,
            // Numbers near 1 in both formats of 8 bits.
            "fp8" => self.bits() & 0x8787_8787 | 0x3838_3838,
            // With the padding that any narrower format needs in a byte.
            "padded" => self.bits() & 0x3c3c_3c3c,
            "ue8m0" => self.bits() & 0x0101_0101 | 0x7e7e_7e7e,
            "ue4m3" => self.bits() & 0x0c0c_0c0c | 0x3030_3030,
            "2 of 4" => (0..8).fold(0, |bits, _| bits << 4 | self.among(&[4, 8, 9, 12, 13, 14])),
            "1 of 2" => (0..8).fold(0, |bits, _| bits << 4 | self.among(&[4, 14])),
            _ => self.bits(),
        }
    }

    fn buffer(&mut self, ty: &str, words: usize) -> Arg {
        let buffer = match ty {
            "f64" => Buffer::from_bits(ElementType::U64, (0..words / 2).map(|_| self.small(ElementType::F64))),
            _ => Buffer::from_bits(ElementType::U32, (0..words).map(|_| self.elements(ty).into())),
        };
        Arg::Buffer(buffer)
    }
}

fn zeros(words: u64) -> Arg {
    Arg::Buffer(Buffer::zeros(ElementType::U32, words))
}

fn launch(threads: u32, args: impl IntoIterator<Item = Arg>) -> Launch {
    let mut launch = Launch::default();
    launch.block[0] = threads;
    launch.args.extend(args);
    launch
}

fn has(intrinsic: &NvvmIntrinsic, word: &str) -> bool {
    intrinsic.name.split('.').any(|other| other == word)
}

fn target_of(intrinsic: &NvvmIntrinsic) -> Target {
    let targets = [Target::arch(100), Target::arch(120), NEWEST];
    targets.into_iter().find(|&target| intrinsic.needs.runs_on(target)).expect("a target that has it")
}

/// Unless `ALL_FORMS` is set, one in so many of each kind runs.
pub(crate) fn trials() -> Vec<Trial> {
    let kinds = [
        (in_registers::forms(), 13),
        (wmma::forms(), 11),
        (tensor_memory::forms(), 7),
        (tensor_copies::forms(), 7),
        (sparse_vectors::forms(), 9),
    ];
    let sampled = kinds.into_iter().flat_map(|(forms, sample)| {
        forms.into_iter().step_by(if std::env::var_os("ALL_FORMS").is_some() { 1 } else { sample })
    });
    sampled.map(|form| Trial::test(format!("intrinsics::{}", form.name), move || agrees(&form))).collect()
}

fn agrees(form: &Form) -> Result<(), Failed> {
    let case = Case::parse(&form.ir)?;
    let is_later = form.target == NEWEST || AFTER_LLVM_22.iter().any(|part| form.name.contains(part));
    let version = if is_later { "-mattr=+ptx94" } else { "-mattr=+ptx88" };
    let mut settings = Settings::with_flags([format!("-mcpu={}", form.target), version.into()]);
    settings.ptxas = false;
    settings.schedules = 1;
    for compiler in [Some(Compiler::own()), installed("llc-22").filter(|_| !is_later)].into_iter().flatten() {
        let report = check(&case, Some(&form.launch), &compiler, &settings)?;
        if report.verdict != Verdict::Agree {
            return Err(format!("{}: {}: {}", compiler.name(), report.verdict, report.message).into());
        }
    }
    Ok(())
}
