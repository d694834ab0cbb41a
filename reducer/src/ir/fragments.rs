//! Finds where a module looks into a `wmma` fragment, whose layout is not specified (PTX ISA 9.7.14.4.1).
//!
//! A run under another layout shows only that this input gives the same result there, and a search would find such
//! inputs. So the rule is about the code: a fragment's registers go, all and in order, to the `wmma` that takes such a
//! fragment. They may pass through phis. One constant may fill a fragment.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Body, ConstKind, Inst, InstData, Module, Op, Value};

/// Which matrix a fragment is, with all that its layout may depend on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role<'a> {
    /// `a` or `b`, and `row` or `col`.
    Factor(&'a str, &'a str),
    Accumulator,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Fragment<'a> {
    shape: &'a str,
    role: Role<'a>,
    registers: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content<'a> {
    Whole(Fragment<'a>),
    Register(Fragment<'a>, usize),
}

/// A call of a `wmma` intrinsic.
struct Call<'a> {
    shape: &'a str,
    takes: Vec<Role<'a>>,
    gives: Option<Role<'a>>,
    /// The arguments that are registers of fragments.
    registers: &'a [Value],
    /// How many of those the accumulator has, if it is like the result.
    accumulator: usize,
}

fn register_count(module: &Module, data: &InstData) -> usize {
    if module.cx.is_aggregate(data.ty) { module.cx.member_count(data.ty) as usize } else { 1 }
}

fn call<'a>(module: &'a Module, data: &'a InstData) -> Option<Call<'a>> {
    let callee = data.op.signature().and_then(|_| module.cx.as_global(data.operands[0]))?;
    let words: Vec<&str> = module.name(callee).strip_prefix("llvm.nvvm.wmma.")?.split('.').collect();
    let arguments = data.arguments(&module.cx);
    let (takes, gives, registers) = match *words.get(1..)? {
        ["load", "c", ..] => (Vec::new(), Some(Role::Accumulator), &[][..]),
        ["load", matrix, layout, ..] => (Vec::new(), Some(Role::Factor(matrix, layout)), &[][..]),
        ["store", ..] => {
            let end = arguments.len().checked_sub(words.contains(&"stride").into())?;
            (vec![Role::Accumulator], None, arguments.get(1..end)?)
        }
        _ => {
            let layouts = words.iter().filter(|word| ["row", "col"].contains(word));
            let factors = ["a", "b"].into_iter().zip(layouts).map(|(matrix, layout)| Role::Factor(matrix, layout));
            (factors.chain([Role::Accumulator]).collect(), Some(Role::Accumulator), arguments)
        }
    };
    let accumulator = if gives.is_some() { register_count(module, data) } else { registers.len() };
    Some(Call { shape: words[0], takes, gives, registers, accumulator })
}

struct Function<'a> {
    module: &'a Module,
    body: &'a Body,
    contents: FxHashMap<Inst, Content<'a>>,
}

impl<'a> Function<'a> {
    fn new(module: &'a Module, body: &'a Body) -> Self {
        let mut function = Function { module, body, contents: FxHashMap::default() };
        // The second round reaches the phis whose registers come round a loop.
        for inst in body.all_insts().chain(body.all_insts()) {
            if let Some(content) = function.result(&body[inst]) {
                function.contents.insert(inst, content);
            }
        }
        function
    }

    fn content(&self, value: Value) -> Option<Content<'a>> {
        self.contents.get(&value.as_inst()?).copied()
    }

    fn result(&self, data: &'a InstData) -> Option<Content<'a>> {
        let cx = &self.module.cx;
        match data.op {
            Op::Phi => data.operands.iter().find_map(|&operand| self.content(operand)),
            Op::ExtractValue => match self.content(data.operands[0])? {
                Content::Whole(fragment) => Some(Content::Register(fragment, cx.as_uint(data.operands[1])? as usize)),
                Content::Register(..) => None,
            },
            _ => {
                let call = call(self.module, data)?;
                let registers = register_count(self.module, data);
                let fragment = Fragment { shape: call.shape, role: call.gives?, registers };
                Some(if cx.is_aggregate(data.ty) { Content::Whole(fragment) } else { Content::Register(fragment, 0) })
            }
        }
    }

    /// Whether each of its elements is zero, also where it is taken from a constant aggregate.
    fn is_zero(&self, value: Value) -> bool {
        let cx = &self.module.cx;
        match value.as_inst().map(|inst| &self.body[inst]) {
            Some(data) => data.op == Op::ExtractValue && self.is_zero(data.operands[0]),
            None => value.as_const().is_some_and(|constant| cx.is_zero(constant)),
        }
    }

    /// Whether these registers give each element of an accumulator the same constant.
    fn is_filled(&self, registers: &[Value]) -> bool {
        let is_splat = match self.module.cx.const_kind(registers[0]) {
            Some(ConstKind::Aggregate(elements)) => elements.iter().all(|element| *element == elements[0]),
            kind => kind.is_some(),
        };
        is_splat && registers.iter().all(|&register| register == registers[0])
    }

    fn takes_whole_fragments(&self, call: &Call<'a>) -> bool {
        let mut rest = call.registers;
        let mut roles = call.takes.iter();
        while let Some(&first) = rest.first() {
            let taken = match self.content(first) {
                Some(Content::Register(fragment, 0)) => {
                    let is_in_place = |index: usize| {
                        rest.get(index).and_then(|&it| self.content(it)) == Some(Content::Register(fragment, index))
                    };
                    let is_wanted = fragment.shape == call.shape && roles.any(|&role| role == fragment.role);
                    if !is_wanted || !(0..fragment.registers).all(is_in_place) {
                        return false;
                    }
                    fragment.registers
                }
                None if self.is_zero(first) => 1,
                _ => return self.is_filled(rest) && rest.len() == call.accumulator,
            };
            rest = &rest[taken..];
        }
        true
    }

    fn depends_on_layout(&self, inst: Inst) -> bool {
        let data = &self.body[inst];
        let holds_fragment = |&operand: &Value| self.content(operand).is_some();
        match (call(self.module, data), data.op) {
            (Some(call), _) => {
                let count = |values: &[Value]| values.iter().filter(|&value| holds_fragment(value)).count();
                !self.takes_whole_fragments(&call) || count(&data.operands) != count(call.registers)
            }
            (None, Op::ExtractValue) => false,
            (None, Op::Phi) => {
                let own = self.contents.get(&inst).copied();
                own.is_some() && !data.operands.iter().all(|&it| self.content(it) == own || self.is_zero(it))
            }
            (None, _) => data.operands.iter().any(holds_fragment),
        }
    }
}

/// How many instructions of `module` may depend on the layout of a fragment.
pub(super) fn layout_dependences(module: &Module) -> usize {
    if !module.order.iter().any(|&global| module.name(global).starts_with("llvm.nvvm.wmma.")) {
        return 0;
    }
    let count = |(_, body): (_, &Body)| {
        let function = Function::new(module, body);
        body.all_insts().filter(|&inst| function.depends_on_layout(inst)).count()
    };
    module.definitions().map(count).sum()
}
