//! Selection: one function of legal IR becomes PTX instructions. It reads the module and changes nothing in it.
//!
//! # Legal IR
//!
//! **Register types** are `i1`, `i16`, `i32`, `i64`, `half`, `bfloat`, `float`, `double`, pointers, and the *pairs*
//! `<2 x half>`, `<2 x bfloat>` and `<2 x i16>`. On every target, each can be an operand of `phi`, `select` (with a
//! scalar condition), `freeze` and `bitcast`, and all but `i1` of `load` and `store`. A pair is also built by
//! `insertelement` and read by `extractelement`, at a constant index. Registers have no type, so `bitcast` is free.
//!
//! **Narrow integers** are the other widths below 64, `i8` among them. One sits in the next wider register, whose
//! other bits are unspecified. It is only made by `trunc`, only read by `zext` and `sext`, and otherwise only crosses a
//! boundary. An `i8` also crosses `load` and `store`.
//!
//! **Glue** is any other vector, any struct or array, and any integer or float of more than 64 bits. It is a list of
//! *leaves*, each of a register type or a narrow integer; a wide number has one `i64` for every 64 bits, lowest first.
//! It is only made and read by `insertvalue`, `extractvalue`, and `insertelement` and `extractelement` at a constant
//! index, by `bitcast` between a wide number and `<N x i64>` or another wide number, and by `trunc` and `zext` between
//! wide integers with as many leaves. Otherwise it only crosses a boundary, where it may also be a constant. It crosses
//! `load` and `store` as a vector of 2 or 4 elements of 8 to 64 bits, aligned to its size of at most 16 bytes.
//!
//! **Boundaries** are parameters, arguments, results, and the operands and results of inline assembly and of NVVM's
//! intrinsics. They keep the types that they were written with, so one function lays out all parameters.
//!
//! **Constants** as operands are numbers, `undef`, `poison`, zero, the address of a global, and vectors and aggregates
//! of those. No constant expression is left, except as a callee.
//!
//! | Operation | On |
//! | --- | --- |
//! | `and`, `or`, `xor` | `i1`, `i16`, `i32`, `i64`, `<2 x i16>` |
//! | other integer arithmetic, shifts | `i16`, `i32`, `i64`. A shift by the width or more is as in PTX, so it clamps |
//! | `icmp` | those, and pointers |
//! | `fadd`, `fsub`, `fmul`, `fneg`, `fcmp` | `float`, `double`; `half` from sm_53; `bfloat` from sm_90. All but `fcmp` on their pairs too |
//! | `fdiv` | `float`, `double` |
//! | `trunc`, `zext`, `sext` | any two integers of at most 64 bits, `i1` included |
//! | `fpext`, `fptrunc` | any two of `half`, `float`, `double`; `bfloat` to and from `float` from sm_80 |
//! | `fptosi`, `fptoui`, `sitofp`, `uitofp` | `i16`, `i32`, `i64` with `half`, `float`, `double` |
//! | `ptrtoint`, `inttoptr` | a pointer and the integer of its width |
//! | `addrspacecast` | any two spaces |
//! | `getelementptr` | `i8` and one index of the pointer's width |
//! | `alloca` | any type. A count that is not constant has the width of a generic pointer |
//! | `load`, `store` | aligned to their size. A `load` from global memory with `!invariant.load` is `ld.global.nc` |
//! | `br`, `switch`, `ret`, `unreachable` | `switch` on `i16`, `i32`, `i64`. Blocks that cannot be reached are skipped |
//! | `smin`, `smax`, `umin`, `umax`, `abs` | `i16`, `i32`, `i64` |
//! | `ctpop`, `ctlz`, `cttz`, `bitreverse` | `i32`, `i64` |
//! | `fshl`, `fshr` | `i32` from sm_32 |
//! | `fma`, `fmuladd`, `fabs` | as `fadd`; `fma` and `fabs` on `bfloat` and its pair from sm_80 |
//! | `minnum`, `maxnum` | `float`, `double`; `half`, `bfloat` and their pairs from sm_80 |
//! | `minimum`, `maximum` | as `minnum` but for `double`, all from sm_80 |
//! | `sqrt`, `copysign` | `float`, `double` |
//! | `floor`, `ceil`, `trunc`, `roundeven` | `half`, `float`, `double` |
//! | `sin`, `cos`, `tanh`, `exp2`, `log2` | `float`, as the approximate instruction |
//! | `trap`, `debugtrap`, `stacksave`, `stackrestore`, `readcyclecounter`, `readsteadycounter` | |
//!
//! `fneg`, `fabs` and `copysign` become PTX's instructions, which need not keep the bits of a NaN. Debug records and
//! instructions whose results are not used cost nothing. Any other instruction or `llvm.*` call gets an error that
//! names it.
//!
//! Selection folds `mul` of two extensions (`mul.wide`), `add` of a `mul` (`mad`), `fadd` and `fsub` of an `fmul` where
//! flags allow (`fma`), constant offsets and symbols into addresses, extensions into loads and truncations into stores,
//! and `addrspacecast` of a stack slot or a variable to the space where it lives.
//!
//! # Method
//!
//! Instructions are selected from the last to the first, so every reader of a value is seen before its definition. An
//! instruction that all its readers folded is never asked for, and is left out. Each instruction's statements form a
//! chunk, and the chunks are put in order at the end.

mod address;
mod asm;
mod atomic;
mod bits;
mod call;
mod cast;
mod clamp;
mod control;
mod debug;
mod decided;
mod dispatch;
mod float;
mod function;
mod gates;
mod integer;
mod memory;
mod moves;
mod narrow;
mod nvvm;
mod order;
mod params;
mod phi;
mod pins;
mod recursion;
mod scale;
mod stack;
mod switch;
mod tesla;
mod values;
mod webs;

use std::fmt::Display;

use cranelift_entity::SecondaryMap;
use warpsmith_ir::{Body, Context, Global, Inst, InstData, Layouts, Module, Place, Type, Value};
use warpsmith_ptx::{self as ptx, Instruction, Needs, Operand, Reg, RegClass, Text, Version};

pub(crate) use self::function::select;
pub(crate) use self::pins::pinned_functions;
pub(crate) use self::tesla::{place_param, refuse_recursion};
use crate::abi::Abi;
use crate::builtin::Callees;
use crate::debug::{Recorded, Sources};
use crate::edges::Edges;
use crate::error::{Error, Result};
use crate::inline_ptx::InlinePtx;
use crate::leaves::LeafCounts;
use crate::names::Names;
use crate::target::Math;
use crate::{Options, Target};

/// What the selection of all functions shares.
pub(crate) struct Shared<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub target: &'a Target,
    pub callees: &'a Callees,
    pub edges: &'a SecondaryMap<Global, Edges>,
    pub names: &'a Names<'a>,
    /// Where the module has debug information.
    pub sources: Option<&'a Sources<'a>>,
    pub annotations: &'a crate::nvvm::Annotations,
    pub kernels: &'a cranelift_entity::EntitySet<Global>,
    pub pinned: &'a cranelift_entity::EntitySet<Global>,
    /// Found when it is first asked for.
    pub has_open_calls: std::sync::OnceLock<bool>,
}

/// What the selection of one function gives.
pub(crate) struct Selected {
    pub body: ptx::Body,
    /// The least version that has all of it.
    pub version: Version,
    /// The functions that it names.
    pub named: Vec<Global>,
    pub inline_ptx: InlinePtx,
    pub debug: Option<Recorded>,
}

/// The state of the selection of one function.
pub(crate) struct Selector<'a> {
    pub shared: &'a Shared<'a>,
    pub module: &'a Module,
    pub cx: &'a Context,
    pub options: &'a Options,
    pub target: &'a Target,
    pub layouts: &'a Layouts,
    pub global: Global,
    pub body: &'a Body,
    pub is_kernel: bool,
    pub math: Math,
    pub out: ptx::Body,
    /// The place of the instruction that is being selected.
    pub place: Place,
    abi: &'a Abi,
    order: &'a order::Order,
    version: Version,
    named: Vec<Global>,
    inline_ptx: InlinePtx,
    insts: SecondaryMap<Inst, values::InstInfo>,
    params: Vec<values::ParamInfo>,
    /// The registers of all values, end to end.
    regs: Vec<Reg>,
    next_reg: [u32; RegClass::ALL.len()],
    /// The registers that a float instruction may write; found at the first store that is narrower than its register.
    float_registers: Option<rustc_hash::FxHashSet<Reg>>,
    leaf_counts: LeafCounts,
    frame: stack::Frame,
    /// By rank, the label of each block that a branch names.
    labels: Vec<Option<Text>>,
    next_label: u32,
    gates: gates::Gates,
    webs: webs::Webs,
    since_barrier: scale::SinceBarrier,
    /// When the instruction that is being selected reads its operands.
    now: webs::Moment,
    /// An undefined value that a phi takes is written as zero, since `freeze` must see the same bits at every read.
    defines_undef: bool,
    /// An error that arose where none can be returned. It ends the instruction.
    failure: Option<Error>,
}

impl<'a> Selector<'a> {
    /// Appends an instruction; see [`ptx::Body::emit`].
    pub(crate) fn emit(&mut self, opcode: &[&str], operands: &[Operand]) -> &mut Instruction {
        self.out.emit(opcode, operands)
    }

    /// A register that nothing else uses.
    pub(crate) fn fresh(&mut self, class: RegClass) -> Reg {
        self.next_reg[class as usize] += 1;
        Reg::new(class, self.next_reg[class as usize])
    }

    /// Appends an instruction whose result is a fresh register, and returns that.
    pub(crate) fn compute(&mut self, class: RegClass, opcode: &[&str], inputs: &[Operand]) -> Reg {
        let result = self.fresh(class);
        let mut operands = smallvec::SmallVec::<[Operand; 5]>::from_slice(&[result.into()]);
        operands.extend_from_slice(inputs);
        self.emit(opcode, &operands);
        result
    }

    /// A label that nothing else uses.
    pub(crate) fn fresh_label(&mut self, stem: &str) -> Text {
        self.next_label += 1;
        let (prefix, function) = (&self.shared.names.local_prefix, self.global.as_u32());
        self.out.format(format_args!("{prefix}$L__{stem}{function}_{}", self.next_label))
    }

    /// The PTX name of `global`.
    pub(crate) fn symbol(&mut self, global: Global) -> Text {
        if self.module.globals[global].signature().is_some() {
            self.named.push(global);
        }
        self.out.text(self.shared.names.of(global))
    }

    /// Raises the PTX version to what the construct `what` needs, or says why the target cannot have it.
    pub(crate) fn require(&mut self, needs: Needs, what: impl Display) -> Result {
        Ok(self.target.require(&mut self.version, needs, self.place, what)?)
    }

    /// The error for something that PTX cannot express, at the current instruction.
    pub(crate) fn unsupported(&self, message: impl Into<String>) -> Error {
        Error::unsupported(self.place, message)
    }

    /// The error for an instruction that legalisation should have rewritten.
    fn not_legal(&self, data: &InstData) -> Error {
        let ty = data.operands.first().filter(|_| data.ty == Type::VOID).map_or(data.ty, |&value| self.type_of(value));
        let name = match data.op.signature().and_then(|_| self.cx.as_global(data.operands[0])) {
            Some(callee) => self.module.name(callee),
            None => data.op.name(),
        };
        Error::internal(self.place, format!("`{name}` on `{}` was left for selection", self.cx.type_text(ty)))
    }

    pub(crate) fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.cx, value)
    }

    /// The width of a scalar, a pointer or a pair.
    pub(crate) fn bits(&self, ty: Type) -> u32 {
        self.layouts.bits(self.cx, ty) as u32
    }

    /// The instruction that defines `value`, if a reader may compute it for itself at no cost.
    fn foldable(&self, value: Value, reader: Inst) -> Option<&'a InstData> {
        let inst = value.as_inst().filter(|_| self.options.optimizes())?;
        let info = &self.insts[inst];
        (info.uses == 1 && info.rank == self.insts[reader].rank).then(|| &self.body[inst])
    }
}

/// `b32`, `u32` or `s32`, by its letter and a width of 8, 16, 32 or 64. Untyped and 1 bit wide is `pred`.
pub(crate) fn type_name(letter: char, bits: u32) -> &'static str {
    let names = match letter {
        'u' => ["u8", "u16", "u32", "u64"],
        's' => ["s8", "s16", "s32", "s64"],
        _ if bits == 1 => return "pred",
        _ => ["b8", "b16", "b32", "b64"],
    };
    names[bits.clamp(8, 64).next_power_of_two().trailing_zeros() as usize - 3]
}

/// As [`type_name`], for the whole of `reg`.
fn type_name_of(letter: char, reg: Reg) -> &'static str {
    type_name(letter, crate::leaves::width_of_class(reg.class))
}
