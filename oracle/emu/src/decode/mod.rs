//! Turns a function's statements into [`Code`].
//!
//! Decoding never fails. An instruction that is not understood in full becomes an operation that ends the run as not
//! modelled, if a thread reaches it. Whether the text is valid PTX is for ptxas to say.

mod arithmetic;
mod asynchronous;
mod bulk;
mod control;
mod declare;
mod float;
mod fragment;
mod layout;
mod matrix;
mod memory;
mod moves;
mod opcode;
mod operand;
mod ordering;
mod scope;
mod sparse;
mod special;
mod tensor_core;
mod texture;
mod unset;
mod video;
mod warp;
mod wgmma;
mod wmma;

use rustc_hash::FxHashMap;
use warpsmith_machine::{Direction, Site, Space};
use warpsmith_ptx::isa::{Mnemonic, Opcode};
use warpsmith_ptx::{self as ptx, Body, Function, Instruction, Statement};

use self::float::Product;
use self::opcode::Inst;
use self::scope::{Binding, Key, Scopes};
use self::unset::Declared;
use crate::alu::{Alu, BitOp, Int, Ty};
use crate::code::{Action, Arithmetic, Code, Guard, List, Op, Preload, Reg, Target};
use crate::fast::Fast;
use crate::program::{Contraction, Dialect, Program, SymbolId};

/// Why an instruction is not modelled.
enum Refusal {
    /// Its name, a modifier, or the number or kind of its operands.
    Form,
    /// Words that follow its opcode in the message.
    Because(String),
}

type Decoded<T> = Result<T, Refusal>;

macro_rules! instructions {
    ($($decode:ident: $($name:ident)|+;)*) => {
        /// The instructions that the emulator runs, by the first part of their opcode. `docs/emulator.md` says which
        /// of their forms it does not.
        pub const INSTRUCTIONS: &[&str] = &[$($(Mnemonic::$name.name(),)+)*];

        impl Decoder<'_> {
            fn dispatch(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
                match inst.mnemonic {
                    $($(Mnemonic::$name)|+ => self.$decode(inst),)*
                    _ => Err(Refusal::Form),
                }
            }
        }
    };
}

instructions! {
    mov: Mov;
    load_or_store: Ld | St | Ldu;
    numeric: Add | Sub | Mul | Mad | Fma | Div | Rem | Abs | Neg | Min | Max | Addc | Subc
        | Madc | Mul24 | Mad24 | Sad | Rcp | Sqrt | Rsqrt | Sin | Cos | Lg2 | Ex2 | Tanh
        | Copysign | Testp;
    bitwise: And | Or | Xor | Not | Cnot | Shl | Shr | Shf | Popc | Clz | Brev | Bfind | Bfe
        | Bfi | Fns | Szext | Bmsk | Prmt;
    compare: Setp | Set;
    select: Selp | Slct;
    convert: Cvt;
    branch: Bra | Brx;
    window: Cvta | Isspacep;
    leave: Ret | Exit | Trap;
    call: Call;
    lop3: Lop3;
    dot: Dp4a | Dp2a;
    video: Vadd | Vsub | Vabsdiff | Vmin | Vmax | Vshl | Vshr | Vset | Vmad
        | Vadd2 | Vsub2 | Vavrg2 | Vabsdiff2 | Vmin2 | Vmax2 | Vset2
        | Vadd4 | Vsub4 | Vavrg4 | Vabsdiff4 | Vmin4 | Vmax4 | Vset4;
    atomic: Atom | Red;
    copy_async: Cp;
    stack: Alloca | Stacksave | Stackrestore;
    barrier: Bar | Barrier;
    fence: Membar | Fence;
    shuffle: Shfl;
    poll: Vote | Match | Redux | Elect;
    active_mask: Activemask;
    move_matrix: Ldmatrix | Stmatrix | Movmatrix;
    compress: Spcompress;
    decompress: Spdecompress;
    mma: Mma;
    wmma: Wmma;
    wgmma: Wgmma;
    tensor_core: Tcgen05;
    mbarrier: Mbarrier;
    tensor_map: Tensormap;
    locate: Mapa | Getctarank;
    launch_control: Clusterlaunchcontrol;
    fetch: Tex | Tld4;
    query: Txq | Suq;
    is_handle: Istypep;
    surface_access: Suld | Sust;
    surface_reduction: Sured;
    register_budget: Setmaxnreg;
    hint: Prefetch | Prefetchu | Applypriority | Createpolicy | Nanosleep | Pmevent
        | Griddepcontrol;
}

/// What the names that a body does not declare stand for.
#[derive(Clone, Copy)]
enum Surroundings<'a> {
    Function(&'a Program, SymbolId),
    /// Inline assembly, with the variables of the module that is being interpreted.
    Inline(&'a dyn Fn(&str) -> Option<(Space, u64)>),
}

struct Decoder<'a> {
    body: &'a Body,
    surroundings: Surroundings<'a>,
    dialect: Dialect,
    fuse: bool,
    code: Code,
    /// For each row of the code.
    declared: Vec<Declared>,
    scopes: Scopes<'a>,
    /// For each family of registers, the first row of each member that has been used.
    members: FxHashMap<(u32, u32), Reg>,
    families: u32,
    constants: FxHashMap<(u64, bool), Reg>,
    preloads: FxHashMap<Preload, Reg>,
    /// By the register that holds it, within the current basic block.
    products: FxHashMap<Reg, Product>,
    /// The position of each label in the operations.
    labels: Vec<u32>,
    /// Where `.param` with an address in a register leads.
    parameter_space: Space,
    /// Of the instruction at hand.
    guard: Option<Guard>,
    site: Site,
}

pub(crate) fn function(
    program: &Program,
    id: SymbolId,
    function: &Function,
    body: &Body,
    contraction: Contraction,
) -> Code {
    let mut decoder = Decoder::new(body, Surroundings::Function(program, id), program.dialect);
    decoder.fuse = contraction == Contraction::Fused;
    decoder.site.function = id.0;
    decoder.declare_signature(function);
    decoder.finish()
}

/// A register that is declared for inline assembly.
pub(crate) struct OperandRegister {
    pub(crate) name: String,
    pub(crate) bits: u8,
    pub(crate) direction: Direction,
}

/// Decodes inline assembly, and gives the register of each of `operands`.
pub(crate) fn snippet(
    body: &Body,
    operands: &[OperandRegister],
    dialect: Dialect,
    symbols: &dyn Fn(&str) -> Option<(Space, u64)>,
) -> (Code, Vec<Reg>) {
    let mut decoder = Decoder::new(body, Surroundings::Inline(symbols), dialect);
    let registers = operands.iter().map(|operand| decoder.declare_operand(operand)).collect();
    (decoder.finish(), registers)
}

impl<'a> Decoder<'a> {
    fn new(body: &'a Body, surroundings: Surroundings<'a>, dialect: Dialect) -> Self {
        let statements = body.statements.len();
        let ops = Vec::with_capacity(statements + statements / 4);
        Self {
            body,
            surroundings,
            dialect,
            fuse: false,
            code: Code { ops, rows: Reg::FIXED_ROWS, constants: vec![(Reg::ZERO, 0)], ..Code::default() },
            declared: vec![Declared::Set, Declared::Set, Declared::Carry],
            scopes: Scopes::default(),
            members: FxHashMap::with_capacity_and_hasher(statements, Default::default()),
            families: 0,
            constants: FxHashMap::default(),
            preloads: FxHashMap::default(),
            products: FxHashMap::default(),
            labels: Vec::new(),
            parameter_space: Space::Param,
            guard: None,
            site: Site::NONE,
        }
    }

    fn finish(mut self) -> Code {
        self.statements();
        self.push_implied(Action::Return);
        if self.code.rows > Reg::MAX_ROWS {
            let action = Action::NotModelled("a function with so many registers and parameters".into());
            let ops = vec![Op { ahead: 1, ..Op::new(action, self.site) }];
            return Code { ops, rows: Reg::FIXED_ROWS, ..Code::default() };
        }
        layout::arrange(&mut self.code.ops, &self.labels);
        self.code.list_input_loads();
        self.code.unset = unset::rows(&self.code, &self.declared);
        self.code
    }

    fn statements(&mut self) {
        let body = self.body;
        let mut labels_by_scope = labels_by_scope(body).into_iter();
        self.open_scope(labels_by_scope.next());
        for (position, statement) in body.statements.iter().enumerate() {
            match statement {
                Statement::Instruction(instruction) => self.instruction(instruction, position),
                Statement::Label(name) => {
                    if let Some((Binding::Label(label), _)) = self.scopes.find(Key::name(body.str(*name))) {
                        self.place(label);
                    }
                }
                Statement::Open => self.open_scope(labels_by_scope.next()),
                Statement::Close => self.scopes.close(),
                Statement::Variable(variable) => self.declare(variable, position),
                Statement::BranchTargets(name, targets) => {
                    self.scopes.declare(Key::name(body.str(*name)), Binding::BranchTargets(*targets));
                }
                _ => {}
            }
        }
    }

    fn open_scope(&mut self, labels: Option<Vec<&'a str>>) {
        self.scopes.open();
        for name in labels.into_iter().flatten() {
            let label = self.new_label();
            self.scopes.declare(Key::name(name), Binding::Label(label));
        }
    }

    fn instruction(&mut self, instruction: &Instruction, position: usize) {
        let opcode = self.body.opcode(instruction);
        let (start, labels) = (self.code.ops.len(), self.labels.len());
        self.site.index = position as u32;
        if let Err(refusal) = self.decode(instruction, opcode) {
            self.code.ops.truncate(start);
            self.labels.truncate(labels);
            self.push(Action::NotModelled(match refusal {
                Refusal::Form => format!("`{opcode}`").into(),
                Refusal::Because(reason) => format!("`{opcode}` {reason}").into(),
            }));
        }
        self.guard = None;
    }

    fn decode(&mut self, instruction: &Instruction, opcode: Opcode<'a>) -> Decoded<()> {
        if let Some(ptx::Guard { predicate, negated }) = instruction.guard {
            self.guard = Some(Guard { predicate: self.source(predicate.into(), Ty::PRED)?, negated });
        }
        let mut inst = Inst::new(opcode, self.body.operands(instruction.operands))?;
        self.dispatch(&mut inst)?;
        inst.finish()
    }

    fn push(&mut self, action: Action) {
        self.code.ops.push(Op { guard: self.guard, ..Op::new(action, self.site) });
    }

    fn push_implied(&mut self, action: Action) {
        self.code.ops.push(Op { is_written: false, ..Op::new(action, self.site) });
    }

    fn alu(&mut self, alu: Alu, result: Reg, sources: &[Reg]) {
        self.alu_with_flag(alu, result, None, sources);
    }

    fn alu_with_flag(&mut self, alu: Alu, result: Reg, flag: Option<Reg>, given: &[Reg]) {
        let mut sources = [Reg::ZERO; 4];
        sources[..given.len()].copy_from_slice(given);
        // The constants are in the order of their rows.
        let constants = &self.code.constants;
        let literal = || Some(constants[constants.binary_search_by_key(&sources[1].row(), |it| it.0.row()).ok()?].1);
        let fast = if flag.is_none() { Fast::of(alu, result, sources, literal) } else { None };
        self.push(Action::Arithmetic(Arithmetic { fast, result, sources, flag, alu }));
    }

    /// Copies `bits` bits. A result that is wider gets zeros above a word or a double word.
    fn copy(&mut self, result: Reg, source: Reg, bits: u32) {
        for word in (0..bits.div_ceil(32)).step_by(2) {
            let [result, source] = [result, source].map(|reg| reg.word(word).with_bits(reg.bits().min(64)));
            self.alu(Alu::Bits(BitOp::Move, Int::unsigned(bits.min(64) as u8)), result, &[source]);
        }
    }

    fn copy_of(&mut self, source: Reg) -> Reg {
        let copy = self.temporary(source.bits());
        self.copy(copy, source, source.bits().into());
        copy
    }

    fn list(&mut self, registers: &[Reg]) -> List {
        let start = self.code.lists.len() as u32;
        self.code.lists.extend_from_slice(registers);
        List { start, len: registers.len() as u32 }
    }

    fn new_label(&mut self) -> Target {
        self.labels.push(0);
        self.labels.len() as Target - 1
    }

    /// Starts a basic block here, after ending the one before.
    fn place(&mut self, label: Target) {
        if !self.code.ops.last().is_some_and(layout::ends_block) {
            self.push_implied(Action::Branch { taken: label, next: label });
        }
        self.start_block(label);
    }

    fn start_block(&mut self, label: Target) {
        self.labels[label as usize] = self.code.ops.len() as u32;
        self.products.clear();
    }
}

/// The labels of each scope, in the order in which the scopes open. A label may be used before it stands.
fn labels_by_scope(body: &Body) -> Vec<Vec<&str>> {
    let (mut scopes, mut open) = (vec![Vec::new()], Vec::new());
    for statement in &body.statements {
        match statement {
            Statement::Open => {
                open.push(scopes.len());
                scopes.push(Vec::new());
            }
            Statement::Close => _ = open.pop(),
            Statement::Label(name) => scopes[open.last().copied().unwrap_or(0)].push(body.str(*name)),
            _ => {}
        }
    }
    scopes
}
