//! Who talks to whom, and the memory that they talk through.

use warpsmith_ir::{BinaryOp, Type, Value, address_space};
use warpsmith_launch::{Buffer, Expect};

use crate::build::{Cells, Smith, Val, element_type};
use crate::number::Ty;
use crate::number::int::mask;
use crate::steps::group::Group;

/// How far apart the threads of one team may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Span {
    Block,
    Grid,
}

/// The active threads, in teams.
pub(super) struct Channel {
    pub(super) span: Span,
    /// For each thread its team, of which the first is the leader. One that is not active is alone.
    teams: Vec<Vec<usize>>,
}

impl Channel {
    /// For a protocol that needs no teams.
    pub(super) fn of_grid() -> Self {
        Channel { span: Span::Grid, teams: Vec::new() }
    }

    pub(super) fn team(&self, thread: usize) -> &[usize] {
        &self.teams[thread]
    }

    pub(super) fn leads(&self, thread: usize) -> bool {
        self.teams[thread][0] == thread
    }

    pub(super) fn next_in_team(&self, thread: usize) -> usize {
        let team = self.team(thread);
        team.iter().position(|&member| member == thread).map_or(thread, |place| team[(place + 1) % team.len()])
    }
}

impl Smith<'_> {
    /// Teams of at most `size`. `None` unless it is known which threads come, and each comes once.
    pub(super) fn channel(&mut self, size: usize) -> Option<Channel> {
        if !self.reach.certain {
            return None;
        }
        let block = self.block_threads();
        let span = if self.threads > block && self.draw.percent(60) { Span::Grid } else { Span::Block };
        let extent = if span == Span::Grid { self.threads } else { block };
        let mut draw = self.draw.fork();
        let mut teams: Vec<Vec<usize>> = (0..self.threads).map(|thread| vec![thread]).collect();
        for first in (0..self.threads).step_by(extent) {
            let mut threads: Vec<usize> = (first..first + extent).filter(|&thread| self.reach.has(thread)).collect();
            draw.shuffle(&mut threads);
            for team in threads.chunks(size) {
                team.iter().for_each(|&member| teams[member] = team.to_vec());
            }
        }
        Some(Channel { span, teams })
    }

    /// Cells for plain data. Each is written before it is read.
    pub(super) fn mailboxes(&mut self, channel: &Channel, ty: Ty) -> Cells {
        let is_shared = channel.span == Span::Block && self.has_shared_room() && self.draw.coin();
        let space = if is_shared { address_space::SHARED } else { address_space::GLOBAL };
        self.cells_in(space, ty, ty.bytes())
    }

    /// Cells for atomic operations, which start as zero.
    pub(super) fn flags(&mut self, channel: &Channel) -> Cells {
        let bits = self.draw.weighted(&[(10, 32), (4, 64), (1, 16), (1, 8)]);
        self.zeroed_cells(channel, Ty::int(bits))
    }

    /// As [`flags`](Self::flags), and seldom narrow, since many threads contend for one.
    pub(super) fn counters(&mut self, channel: &Channel) -> Cells {
        let bits = self.draw.weighted(&[(12, 32), (5, 64), (1, 16)]);
        self.zeroed_cells(channel, Ty::int(bits))
    }

    fn zeroed_cells(&mut self, channel: &Channel, ty: Ty) -> Cells {
        // A narrow atomic may be done on the whole word around it, under a scope that its neighbour is not in.
        let stride = ty.bytes().max(4);
        let may_be_shared = channel.span == Span::Block && self.has_shared_room() && self.comes_whole(Group::Block);
        if !may_be_shared || self.draw.coin() {
            return self.cells_in(address_space::GLOBAL, ty, stride);
        }
        let cells = self.cells_in(address_space::SHARED, ty, stride);
        let own = self.grid_index();
        let cell = self.cell(&cells, own);
        let zero = self.splat(Ty::int(8 * stride as u32), 0);
        self.store(zero.value, cell, stride as u64);
        self.convergent("barrier0", Type::VOID, &[]);
        cells
    }

    /// In global memory, the cells start as zero.
    fn cells_in(&mut self, space: u32, ty: Ty, stride: usize) -> Cells {
        let bytes = (self.threads * stride) as u64;
        let mut start = if space == address_space::GLOBAL && self.draw.coin() {
            let element = element_type(ty.with_bits(ty.bits()));
            self.buffer_parameter(&Buffer::zeros(element, bytes / element.size() as u64))
        } else {
            let array = self.module.cx.array_type(Type::I8, bytes);
            let cx = &mut self.module.cx;
            let contents = if space == address_space::SHARED { cx.undef(array) } else { cx.zero(array) };
            let variable = self.variable(space, contents, stride as u64);
            self.module.address_of(variable).into()
        };
        if self.draw.percent(40) {
            start = self.cast_pointer(start, address_space::GENERIC);
        }
        Cells { start, ty, stride }
    }

    /// An output. The cell of an active thread must end as the sum of `val` over the threads that `terms` gives for it.
    pub(super) fn results(&mut self, val: &Val, terms: &dyn Fn(usize) -> Vec<usize>) -> Cells {
        let sum = |thread: usize| {
            let terms = if self.reach.has(thread) { terms(thread) } else { Vec::new() };
            let sum: Option<u128> = terms.into_iter().map(|term| Some(val.of_thread(term)?[0])).sum();
            sum.map(|sum| (sum & mask(val.ty.bits())) as u64)
        };
        let expect = Some(Expect { elements: (0..self.threads).map(sum).collect(), tolerance: None });
        let buffer = Buffer { expect, ..Buffer::zeros(element_type(val.ty), self.threads as u64) };
        Cells { start: self.buffer_parameter(&buffer), ty: val.ty, stride: val.ty.bytes() }
    }

    pub(super) fn sum_of_cells(&mut self, cells: &Cells, indices: &[Value]) -> Value {
        let first = self.load_cell(cells, indices[0]);
        indices[1..].iter().fold(first, |sum, &index| {
            let term = self.load_cell(cells, index);
            self.plain(BinaryOp::Add, sum, term)
        })
    }
}
