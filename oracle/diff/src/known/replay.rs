//! Takes instructions out of a module, and keeps their results: each thread reads from a tape what they gave it in the
//! interpreter. The compiler can fold none of that, so the code around them is compiled much as before.

use std::collections::{HashMap, HashSet};

use warpsmith_emu::InlineAssembly;
use warpsmith_interp::{Interpreter, Observer, Options, Scalar};
use warpsmith_ir::{
    Align, Builder, Context, Global, GlobalKind, Inst, Module, Op, Replacements, Type, TypeKind, Value,
};
use warpsmith_launch::{Launch, ThreadId};

/// Defines [`NEXT`], which gives the address of a thread's next result, and moves on by its size.
const PLAYER: &str = include_str!("replay.ll");
const NEXT: &str = "warpsmith_replay_next";
/// Of each result on the tape.
const ALIGN: u64 = 16;
/// In bytes, with four for each thread. A longer one would take a compiler too long.
const LONGEST_TAPE: u64 = 1 << 18;

/// `module` with none of the instructions that are `doomed`. `None` if one has a result that a tape cannot hold.
pub(super) fn replay(
    module: &Module,
    launch: &Launch,
    options: &Options,
    doomed: &HashSet<(Global, Inst)>,
) -> Option<Module> {
    let mut sizes = HashMap::new();
    for &(function, inst) in doomed {
        let data = &module.bodies[function].as_ref()?[inst];
        let size = size_on_tape(&module.cx, data.ty).filter(|_| data.op != Op::Phi && !data.op.is_terminator())?;
        sizes.insert((function, inst), size);
    }
    let mut recorder = Recorder { sizes: &sizes, tapes: HashMap::new(), length: 0 };
    if !doomed.is_empty() {
        let mut inline = InlineAssembly::default();
        Interpreter::new(module, options).with_inline_ptx(&mut inline).observe(launch, &mut recorder).ok()?;
    }
    let player = recorder.player(launch)?;
    let mut module = module.clone();
    module.make_pointers_opaque();
    read_from_tape(&mut module, &sizes)?;
    warpsmith_ir::link(&mut module, &[&player], Default::default()).ok()?;
    Some(module)
}

/// For nothing, a number, or a vector of numbers of whole bytes.
fn size_on_tape(cx: &Context, ty: Type) -> Option<u64> {
    let (element, lanes) = cx.as_vector(ty).unwrap_or((ty, 1));
    let bits = match *cx.kind(element) {
        TypeKind::Void => 0,
        TypeKind::Int(bits @ ..=128) if lanes == 1 || bits % 8 == 0 => bits,
        TypeKind::Float(kind) => kind.bits(),
        _ => return None,
    };
    Some((u64::from(bits.div_ceil(8)) * u64::from(lanes)).next_multiple_of(ALIGN))
}

fn read_from_tape(module: &mut Module, sizes: &HashMap<(Global, Inst), u64>) -> Option<()> {
    let next = module.declare_function(NEXT, Type::PTR, &[Type::I32]);
    let signature = module.globals[next].signature()?;
    let next = module.address_of(next);
    for function in module.order.clone() {
        let Module { cx, bodies, globals, .. } = &mut *module;
        let (Some(body), GlobalKind::Function(header)) = (&mut bodies[function], &mut globals[function].kind) else {
            continue;
        };
        // It may have promised to leave memory alone.
        header.signature = cx.with_any_memory_effects(header.signature);
        let mut replacements = Replacements::default();
        for block in body.order.clone() {
            for inst in std::mem::take(&mut body[block].insts) {
                match sizes.get(&(function, inst)) {
                    None => body[block].insts.push(inst),
                    Some(0) => {}
                    Some(&size) => {
                        let ty = body[inst].ty;
                        let mut builder = Builder::new(cx, body, block);
                        let size = builder.int(Type::I32, size.into());
                        let address = builder.call(signature, next, &[size]);
                        replacements.insert(inst, builder.load(ty, address, Align::new(ALIGN)?));
                    }
                }
            }
        }
        replacements.apply(body);
    }
    Some(())
}

struct Recorder<'a> {
    sizes: &'a HashMap<(Global, Inst), u64>,
    tapes: HashMap<ThreadId, Vec<u8>>,
    /// Of all tapes, with what was too much to keep.
    length: u64,
}

impl Observer for Recorder<'_> {
    fn start(&mut self) {
        self.tapes.clear();
        self.length = 0;
    }

    fn value(&mut self, thread: ThreadId, function: Global, value: Value, held: &[Scalar]) {
        let Some(&size) = value.as_inst().and_then(|inst| self.sizes.get(&(function, inst))) else { return };
        self.length += size;
        if self.length <= LONGEST_TAPE {
            let bytes = |it: &Scalar| it.bits().to_le_bytes().into_iter().take(it.width().div_ceil(8) as usize);
            let padded = held.iter().flat_map(bytes).chain(std::iter::repeat(0)).take(size as usize);
            self.tapes.entry(thread).or_default().extend(padded);
        }
    }
}

impl Recorder<'_> {
    /// [`PLAYER`], with the tapes of all threads end to end, and where each starts.
    fn player(&self, launch: &Launch) -> Option<String> {
        let threads = launch.blocks().saturating_mul(launch.threads_per_block());
        if self.length.saturating_add(threads.saturating_mul(4)) > LONGEST_TAPE {
            return None;
        }
        let points = |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |at| [at % x, at / x % y, at / x / y]);
        let mut tape = Vec::new();
        let mut starts = Vec::new();
        for block in points(launch.grid) {
            for thread in points(launch.block) {
                starts.push(format!("i32 {}", tape.len()));
                tape.extend(self.tapes.get(&ThreadId { block, thread }).into_iter().flatten());
            }
        }
        let bytes: String = tape.iter().map(|byte: &u8| format!("\\{byte:02X}")).collect();
        Some(format!(
            "@tape = internal addrspace(1) global [{} x i8] c\"{bytes}\", align {ALIGN}
             @positions = internal addrspace(1) global [{threads} x i32] [{}]
             {PLAYER}",
            tape.len(),
            starts.join(", ")
        ))
    }
}
