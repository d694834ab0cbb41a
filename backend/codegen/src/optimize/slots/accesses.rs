//! Which slots can be promoted, and their pieces.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpsmith_ir::{Block, CastOp, Context, Inst, InstData, Layouts, Op, Type, TypeKind, Value};

use crate::builtin::Builtin;
use crate::legalize::Transfer;
use crate::optimize::aliases::is_read_only;
use crate::optimize::effects::Effect;
use crate::pass::Function;

/// The most bytes of one access that are worth taking apart.
const LARGEST_ACCESS: u64 = 512;

/// The largest slots that are worth registers as a [`Role::Buffer`] and a [`Role::Relay`].
const LARGEST_BUFFER: u64 = 64;
const LARGEST_RELAY: u64 = 160;

/// A byte of a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    slot: u32,
    pub offset: u64,
}

impl Address {
    pub(super) fn plus(self, bytes: u64) -> Address {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// The offsets and types of scalars and vectors.
pub(super) type Leaves = SmallVec<[(u64, Type); 4]>;

/// The most that is asked of a slot. The first three only carry bytes between other places in memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Unwritten,
    /// It is filled once, from what cannot change, so ptxas may load each part just before it is stored.
    Relay,
    /// All of it would be in registers at once.
    Buffer,
    Variable,
}

struct Slot {
    ty: Type,
    size: u64,
    escapes: bool,
    role: Role,
    /// Where its pieces are among all.
    pieces: Range<usize>,
}

/// A load or store of one leaf.
struct Access {
    address: Address,
    ty: Type,
    block: Block,
    writes: bool,
}

/// A part of a slot that is only ever read or written whole.
pub(super) struct Piece {
    pub address: Address,
    pub size: u64,
    pub ty: Type,
    /// Whether some access joins it with others in one value, where an unset register could spoil the rest.
    pub is_joined: bool,
    /// The blocks that write it, each after those that dominate it.
    pub writers: SmallVec<[Block; 2]>,
    /// The blocks that read it before they write it.
    pub readers: SmallVec<[Block; 2]>,
}

#[derive(Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    addresses: SecondaryMap<Inst, Option<Address>>,
    /// In the order of their addresses.
    pub pieces: Vec<Piece>,
    pub address_was_stored: bool,
}

pub(super) fn as_transfer(function: &Function, data: &InstData) -> Option<Transfer> {
    let cx = &function.unit.module.cx;
    Transfer::read(cx, function.unit.callees.builtin(cx, data)?, data)
}

/// Appends the leaves of a `ty` at `offset` that lie within `wanted`. Arrays of bytes only count where `has_bytes`.
fn collect_leaves(
    function: &Function,
    ty: Type,
    offset: u64,
    wanted: &Range<u64>,
    has_bytes: bool,
    leaves: &mut Leaves,
) {
    let (cx, layouts) = (&function.unit.module.cx, &function.unit.layouts);
    let size = layouts.store_size(cx, ty);
    let end = offset.saturating_add(size);
    if size == 0 || end <= wanted.start || offset >= wanted.end {
        return;
    }
    let members = match *cx.kind(ty) {
        TypeKind::Array { element: Type::I8, .. } if !has_bytes => 0..0,
        TypeKind::Array { element, len } => {
            let stride = layouts.size(cx, element);
            wanted.start.saturating_sub(offset) / stride..len.min((wanted.end - offset).div_ceil(stride))
        }
        TypeKind::Struct(_) => 0..cx.member_count(ty),
        _ => return leaves.extend((wanted.start <= offset && end <= wanted.end).then_some((offset, ty))),
    };
    for (index, member) in members.filter_map(|index| Some((index, cx.member_type(ty, index)?))) {
        collect_leaves(function, member, offset + layouts.member_offset(cx, ty, index), wanted, has_bytes, leaves);
    }
}

/// The bytes that a `getelementptr` adds, if they are constant.
fn constant_offset(cx: &Context, layouts: &Layouts, source: Type, indices: &[Value]) -> Option<u64> {
    let (first, rest) = indices.split_first()?;
    let (mut ty, mut offset) = (source, layouts.size(cx, source).wrapping_mul(cx.as_sint(*first)? as u64));
    for &index in rest {
        let index = cx.as_sint(index)? as u64;
        offset = offset.wrapping_add(match cx.kind(ty) {
            TypeKind::Struct(_) => layouts.member_offset(cx, ty, index),
            _ => layouts.member_offset(cx, ty, 1).wrapping_mul(index),
        });
        ty = cx.member_type(ty, index)?;
    }
    Some(offset)
}

impl Slots {
    /// `None` where no slot can be promoted. `order` has each block after those that dominate it.
    pub(super) fn find(function: &mut Function, order: &[Block]) -> Option<Slots> {
        let mut slots = Slots::default();
        let (mut users, mut phis) = (Vec::new(), Vec::new());
        for &block in order {
            for &inst in &function.body[block].insts {
                let data = &function.body[inst];
                match data.op {
                    Op::Alloca { allocated, .. } if block == order[0] => slots.add(function, inst, allocated),
                    Op::Phi => phis.push(inst),
                    _ if data.operands.iter().any(|&operand| slots.find_address(operand).is_some()) => {
                        users.extend(slots.follow(function, inst).then_some((block, inst)));
                    }
                    _ => {}
                }
            }
        }
        phis.iter().flat_map(|&phi| &function.body[phi].operands).for_each(|&operand| slots.escape(operand));
        for slot in &mut slots.slots {
            slot.escapes |= match slot.role {
                Role::Unwritten | Role::Variable => false,
                Role::Relay => slot.size > LARGEST_RELAY,
                Role::Buffer => slot.size > LARGEST_BUFFER,
            };
        }
        if slots.slots.iter().all(|slot| slot.escapes) {
            return None;
        }
        let mut accesses = Vec::with_capacity(users.len());
        users.into_iter().for_each(|(block, inst)| slots.collect_accesses(function, block, inst, &mut accesses));
        slots.cut(function, &accesses);
        Some(slots)
    }

    fn add(&mut self, function: &Function, inst: Inst, ty: Type) {
        let cx = &function.unit.module.cx;
        if let Some(count) = function.body[inst].operands.first().map_or(Some(1), |&count| cx.as_uint(count)) {
            let size = function.unit.layouts.size(cx, ty).saturating_mul(count as u64);
            self.addresses[inst] = Some(Address { slot: self.slots.len() as u32, offset: 0 });
            self.slots.push(Slot { ty, size, escapes: size > u32::MAX.into(), role: Role::Unwritten, pieces: 0..0 });
        }
    }

    fn find_address(&self, value: Value) -> Option<Address> {
        self.addresses[value.as_inst()?]
    }

    /// Where `value` points, if that is into a slot that is promoted.
    pub(super) fn address(&self, value: Value) -> Option<Address> {
        self.find_address(value).filter(|address| !self.slots[address.slot as usize].escapes)
    }

    fn escape(&mut self, value: Value) {
        if let Some(address) = self.find_address(value) {
            self.slots[address.slot as usize].escapes = true;
        }
    }

    /// Notes an access of `size` bytes through `pointer`, which keeps its slot in memory unless it is small and inside.
    fn touch(&mut self, pointer: Value, size: u64) {
        let fits = |address: Address| address.offset.saturating_add(size) <= self.slots[address.slot as usize].size;
        if size > LARGEST_ACCESS || !self.find_address(pointer).is_some_and(fits) {
            self.escape(pointer);
        }
    }

    /// Notes what `inst` does with the address of a slot, and says whether it accesses one.
    fn follow(&mut self, function: &Function, inst: Inst) -> bool {
        let (unit, data) = (&*function.unit, &function.body[inst]);
        let (cx, first) = (&unit.module.cx, data.operands[0]);
        let offset = match data.op {
            Op::GetElementPtr { source } => constant_offset(cx, &unit.layouts, source, &data.operands[1..]),
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => Some(0),
            _ => None,
        };
        if let Some(offset) = offset.filter(|_| cx.pointer_space(data.ty).is_some()) {
            self.addresses[inst] = self.find_address(first).map(|address| address.plus(offset));
            return false;
        }
        let transfer = as_transfer(function, data).filter(|transfer| transfer.flags.is_empty());
        self.note_roles(function, data, transfer.as_ref());
        match (data.op, Effect::of(cx, &unit.callees, data), transfer) {
            (Op::Load { .. }, Effect::Reads, _) => self.touch(first, unit.layouts.store_size(cx, data.ty)),
            (_, Effect::Stores, _) => {
                self.address_was_stored |= self.find_address(first).is_some();
                self.escape(first);
                self.touch(data.operands[1], unit.layouts.store_size(cx, function.type_of(first)));
            }
            (_, _, Some(transfer)) => {
                let size = cx.as_uint(transfer.length).map_or(u64::MAX, |length| length as u64);
                [transfer.target, transfer.source].into_iter().for_each(|pointer| self.touch(pointer, size));
            }
            _ => {
                data.operands.iter().for_each(|&operand| self.escape(operand));
                return false;
            }
        }
        true
    }

    fn note_roles(&mut self, function: &Function, data: &InstData, transfer: Option<&Transfer>) {
        let ends = transfer.map(|it| (self.find_address(it.target), self.find_address(it.source), it));
        match ends {
            Some((None, _, _)) => {}
            Some((Some(target), None, transfer)) => {
                let is_fixed = transfer.builtin == Builtin::Memset || is_read_only(function, transfer.source);
                let role = &mut self.slots[target.slot as usize].role;
                *role = if *role == Role::Unwritten && is_fixed { Role::Relay } else { Role::Buffer.max(*role) };
            }
            _ => {
                for &operand in &data.operands {
                    if let Some(address) = self.find_address(operand) {
                        self.slots[address.slot as usize].role = Role::Variable;
                    }
                }
            }
        }
    }

    /// What a copy to or from a promoted slot moves: the members of that slot's type, and integers between them.
    pub(super) fn transferred(&self, function: &mut Function, transfer: &Transfer) -> Option<Leaves> {
        let Address { slot, offset: start } = self.address(transfer.target).or(self.address(transfer.source))?;
        let end = start + function.unit.module.cx.as_uint(transfer.length)? as u64;
        let mut typed = Leaves::new();
        collect_leaves(function, self.slots[slot as usize].ty, 0, &(start..end), false, &mut typed);
        let (cx, layouts) = (&mut function.unit.module.cx, &function.unit.layouts);
        // A type with spare bits, such as `i1`, would not carry them.
        typed.retain(|&mut (_, ty)| layouts.bits(cx, ty).is_multiple_of(8));
        let (mut leaves, mut position) = (Leaves::new(), start);
        for (offset, ty) in typed.into_iter().chain([(end, Type::VOID)]) {
            while position < offset {
                let size = 1u64 << (offset - position).ilog2().min(position.trailing_zeros()).min(3);
                leaves.push((position - start, cx.int_type(8 * size as u32)));
                position += size;
            }
            leaves.extend((offset < end).then_some((offset - start, ty)));
            position += layouts.store_size(cx, ty);
        }
        Some(leaves)
    }

    fn collect_accesses(&self, function: &mut Function, block: Block, inst: Inst, accesses: &mut Vec<Access>) {
        let data = &function.body[inst];
        let leaves_of = |ty: Type| {
            let mut leaves = Leaves::new();
            collect_leaves(function, ty, 0, &(0..LARGEST_ACCESS), true, &mut leaves);
            leaves
        };
        let (source, target, leaves) = match (data.op, as_transfer(function, data)) {
            (_, Some(transfer)) => (
                Some(transfer.source),
                Some(transfer.target),
                self.transferred(function, &transfer).unwrap_or_default(),
            ),
            (Op::Load { .. }, _) => (Some(data.operands[0]), None, leaves_of(data.ty)),
            _ => (None, Some(data.operands[1]), leaves_of(function.type_of(data.operands[0]))),
        };
        for (pointer, writes) in [(source, false), (target, true)] {
            if let Some(address) = pointer.and_then(|pointer| self.address(pointer)) {
                accesses.extend(leaves.iter().map(|&(offset, ty)| Access {
                    address: address.plus(offset),
                    ty,
                    block,
                    writes,
                }));
            }
        }
    }

    fn cut(&mut self, function: &mut Function, accesses: &[Access]) {
        let (cx, layouts) = (&mut function.unit.module.cx, &function.unit.layouts);
        let ends = |access: &Access| [access.address, access.address.plus(layouts.store_size(cx, access.ty))];
        let mut cuts: Vec<Address> = accesses.iter().flat_map(ends).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let piece = |pair: &[Address]| Piece {
            address: pair[0],
            size: pair[1].offset - pair[0].offset,
            ty: Type::VOID,
            is_joined: false,
            writers: SmallVec::new(),
            readers: SmallVec::new(),
        };
        self.pieces = cuts.windows(2).filter(|pair| pair[0].slot == pair[1].slot).map(piece).collect();
        let mut first = 0;
        for own in self.pieces.chunk_by(|one, next| one.address.slot == next.address.slot) {
            self.slots[own[0].address.slot as usize].pieces = first..first + own.len();
            first += own.len();
        }
        for access in accesses {
            let covered = self.covered(access.address, layouts.store_size(cx, access.ty));
            let is_whole = covered.len() == 1 && layouts.bits(cx, access.ty).is_multiple_of(8);
            for piece in &mut self.pieces[covered] {
                if piece.ty == Type::VOID || (is_whole && cx.int_bits(piece.ty).is_some()) {
                    piece.ty = if is_whole { access.ty } else { cx.int_type(8 * piece.size as u32) };
                }
                piece.is_joined |= !is_whole;
                let is_written = piece.writers.last() == Some(&access.block);
                let blocks = if access.writes { &mut piece.writers } else { &mut piece.readers };
                if !is_written && blocks.last() != Some(&access.block) {
                    blocks.push(access.block);
                }
            }
        }
    }

    /// The pieces that make up `size` bytes at `address`.
    pub(super) fn covered(&self, address: Address, size: u64) -> Range<usize> {
        let own = self.slots[address.slot as usize].pieces.clone();
        let first = own.start + self.pieces[own.clone()].partition_point(|piece| piece.address < address);
        first..first + self.pieces[first..own.end].iter().take_while(|piece| piece.address < address.plus(size)).count()
    }
}
