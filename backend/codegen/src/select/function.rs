//! The walk over one function from its end to its start, and the assembly of what it gave.

use std::ops::Range;

use warpsmith_ir::{Body, Global, Inst, InstData, Layouts, Op};
use warpsmith_ptx::{self as ptx, Directive, Reg, RegClass, Statement};

use super::order::Order;
use super::phi::Incoming;
use super::webs::{Moment, Span};
use super::{Selected, Selector, Shared};
use crate::abi::Abi;
use crate::error::Result;
use crate::loops::forbids_unrolling;
use crate::target::Math;

/// A part of the function's text.
enum Chunk {
    /// The start of the block at this rank, and the statements of the gates that come before it.
    Block(u32, Range<usize>),
    /// Statements, and the instruction that they stand for.
    Code(Range<usize>, Option<Inst>),
}

/// Selects the function `global`.
pub(crate) fn select(shared: &Shared, layouts: &Layouts, global: Global, body: &Body, abi: &Abi) -> Result<Selected> {
    let module = shared.module;
    let order = Order::new(body, shared.edges[global].clone().of(body));
    let attributes = module.globals[global].signature().map(|signature| module.cx.signature(signature).function);
    let size: usize = order.blocks.iter().map(|&block| body[block].insts.len()).sum();
    let selector = Selector {
        shared,
        module,
        cx: &module.cx,
        options: shared.options,
        target: shared.target,
        layouts,
        global,
        body,
        is_kernel: shared.kernels.contains(global),
        math: Math::new(shared.options, &module.cx, attributes.unwrap_or_default()),
        out: ptx::Body::with_capacity(size + size / 4),
        place: module.globals[global].place,
        abi,
        order: &order,
        version: shared.target.least_version(),
        named: Vec::new(),
        inline_ptx: Default::default(),
        insts: body.per_inst(),
        params: Vec::with_capacity(body.params.len()),
        regs: Vec::with_capacity(size),
        next_reg: [0; RegClass::ALL.len()],
        float_registers: None,
        leaf_counts: Default::default(),
        frame: Default::default(),
        labels: vec![None; order.blocks.len()],
        next_label: 0,
        gates: Default::default(),
        defines_undef: !shared.options.optimizes(),
        failure: None,
        webs: Default::default(),
        since_barrier: Default::default(),
        now: Moment::default(),
    };
    selector.run(size)
}

/// What is known of a block's end once its instructions are selected.
#[derive(Clone, Copy)]
struct Ending {
    terminator: Inst,
    tested: Option<(Reg, bool)>,
    /// The chunk that is kept free for its branch.
    chunk: usize,
}

/// When the chunk at `index` reads its operands. It writes its result one later. Chunks are listed from last to first.
fn time_of(index: usize) -> u32 {
    (u32::MAX / 2 - 1 - index as u32) * 2
}

impl Selector<'_> {
    fn run(mut self, size: usize) -> Result<Selected> {
        self.assign_homes()?;
        self.plan_gates();
        let mut incoming = self.incoming_values()?;
        let count = self.order.blocks.len();
        let mut chunks = Vec::with_capacity(size + 2 * count + 1);
        let (mut endings, mut spans) = (Vec::with_capacity(count), vec![Span::default(); count]);
        let mut earlier = &mut incoming[..];
        for rank in (0..count as u32).rev() {
            let own_count = earlier.iter().rev().take_while(|incoming| incoming.from_rank == rank).count();
            let own;
            (earlier, own) = earlier.split_at_mut(earlier.len() - own_count);
            let ending = self.select_block(rank, own, &mut chunks);
            spans[rank as usize] = Span { start: time_of(chunks.len() - 1), end: time_of(ending.chunk) + 1 };
            endings.push(ending);
        }
        self.place = self.module.globals[self.global].place;
        chunks.push(self.chunk(None, |selector| {
            selector.load_params();
            selector.pin_if_needed();
            Ok(())
        }));

        let renaming = (!self.webs.is_empty()).then(|| self.share_registers(&mut incoming, &spans, size));
        let rename = |reg| renaming.as_ref().map_or(reg, |renaming| renaming.apply(reg));
        let (mut later, mut is_rolled) = (&incoming[..], vec![false; count]);
        for (rank, ending) in (0..).zip(endings.into_iter().rev()) {
            let own;
            (own, later) = later.split_at(later.iter().take_while(|incoming| incoming.from_rank == rank).count());
            let data = &self.body[ending.terminator];
            if let Some(header) = self.rolled_header(rank, data) {
                is_rolled[header as usize] = true;
            }
            if !data.blocks.is_empty() {
                let (tested, end) =
                    (ending.tested.map(|(reg, negated)| (rename(reg), negated)), spans[rank as usize].end);
                chunks[ending.chunk] =
                    self.chunk(Some(ending.terminator), |selector| selector.leave_block(rank, data, tested, own, end));
            }
        }
        if renaming.is_some() && self.options.optimizes() {
            self.out.rename_registers(rename);
        }
        match self.failure.take() {
            Some(error) => Err(error),
            None => Ok(self.assemble(&chunks, &is_rolled)),
        }
    }

    /// Runs `emit`. After an error the walk goes on, so that the first one in the text is what the user sees.
    fn chunk(&mut self, inst: Option<Inst>, emit: impl FnOnce(&mut Self) -> Result) -> Chunk {
        let start = self.out.statements.len();
        if let Some(inst) = inst {
            self.place = self.body[inst].place;
        }
        let emitted =
            emit(self).and_then(|()| if self.target.is_tesla() { self.check_for_tesla(start) } else { Ok(()) });
        if let Err(error) = emitted {
            self.failure = Some(error);
        }
        Chunk::Code(start..self.out.statements.len(), inst)
    }

    /// Selects all of a block but its branch, which waits until the phis have their registers.
    fn select_block(&mut self, rank: u32, incoming: &mut [Incoming], chunks: &mut Vec<Chunk>) -> Ending {
        let body = self.body;
        let (&terminator, others) = body[self.block_at(rank)].insts.split_last().expect("a block has a terminator");
        let mut ending = Ending { terminator, tested: None, chunk: chunks.len() };
        self.now = Moment { time: time_of(chunks.len()), rank };
        self.read_incoming(incoming);
        chunks.push(Chunk::Code(0..0, None));
        chunks.push(self.chunk(Some(terminator), |selector| match &body[terminator] {
            data if data.blocks.is_empty() => selector.leave_function(data),
            data => {
                ending.tested = selector.tested_by(data);
                Ok(())
            }
        }));
        let (phis, others) = others.split_at(body.phis(self.block_at(rank)).len());
        for &inst in others.iter().rev() {
            let data = &body[inst];
            if self.is_used(inst) || self.has_effect(data) {
                self.now.time = time_of(chunks.len());
                chunks.push(self.chunk(Some(inst), |selector| selector.dispatch(inst, data)));
                if let Some(web) = self.insts[inst].web {
                    self.webs.note_write(web, Moment { time: self.now.time + u32::from(self.writes_last(data)), rank });
                }
            }
        }
        for web in phis.iter().filter_map(|&phi| self.insts[phi].web) {
            self.webs.note_write(web, Moment { time: time_of(chunks.len()), rank });
        }
        let start = self.out.statements.len();
        if self.gates.precede(rank) {
            self.emit_gates(rank);
        }
        chunks.push(Chunk::Block(rank, start..self.out.statements.len()));
        ending
    }

    /// Whether the code for `data` is done with its operands when it writes its result, so that they may share a register.
    fn writes_last(&self, data: &InstData) -> bool {
        match data.op {
            Op::Call { .. } => self.shared.callees.builtin(self.cx, data).is_some(),
            Op::Load { atomic, .. } => atomic.is_none(),
            op => matches!(
                op,
                Op::Binary(_)
                    | Op::FNeg
                    | Op::Cast(_)
                    | Op::Select
                    | Op::GetElementPtr { .. }
                    | Op::ICmp(_)
                    | Op::FCmp(_)
            ),
        }
    }

    /// The header of the loop that `branch` closes in the block at `rank`, if that loop must not be unrolled.
    fn rolled_header(&self, rank: u32, branch: &InstData) -> Option<u32> {
        if !forbids_unrolling(self.module, branch) {
            return None;
        }
        branch.blocks.iter().filter_map(|&next| self.order.rank[next]).filter(|&next| next <= rank).max()
    }

    /// Puts the declarations first, and then the chunks in the order in which they run.
    fn assemble(mut self, chunks: &[Chunk], is_rolled: &[bool]) -> Selected {
        let room = self.out.statements.len() + self.labels.len() + RegClass::ALL.len();
        let mut selected = std::mem::replace(&mut self.out.statements, Vec::with_capacity(room));
        self.frame_declaration().into_iter().for_each(|frame| self.out.declare(frame));
        for (class, last) in RegClass::ALL.into_iter().zip(self.next_reg).filter(|&(_, last)| last > 0) {
            self.out.declare_registers(class, last + 1);
        }
        let mut recorder = self.begin_debug();
        let mut place = |out: &mut ptx::Body, range: &Range<usize>| {
            let statements = selected[range.clone()].iter_mut();
            out.statements.extend(statements.map(|statement| std::mem::replace(statement, Statement::Close)));
        };
        for chunk in chunks.iter().rev() {
            match chunk {
                &Chunk::Block(rank, ref gates) => {
                    place(&mut self.out, gates);
                    self.out.statements.extend(self.labels[rank as usize].map(Statement::Label));
                    if is_rolled[rank as usize] && self.target.offers(ptx::Needs::new(20, 20)) {
                        self.out.push(Statement::Directive(Box::new(Directive::Pragma(vec!["nounroll".to_owned()]))));
                    }
                }
                Chunk::Code(range, inst) => {
                    if let (Some(recorder), &Some(inst)) = (&mut recorder, inst) {
                        self.describe(recorder, inst, !range.is_empty());
                    }
                    place(&mut self.out, range);
                }
            }
        }
        let debug = recorder.map(|recorder| self.end_debug(recorder));
        Selected { body: self.out, version: self.version, named: self.named, inline_ptx: self.inline_ptx, debug }
    }
}
