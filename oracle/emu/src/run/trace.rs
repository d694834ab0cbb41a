//! Follows one thread: what each of its instructions gave, and which instruction computed each value that it holds.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use warpsmith_launch::BufferKey;
use warpsmith_machine::{Machine, Space};

use crate::alu::{Alu, BitOp, Ty, low_bits};
use crate::code::{Access, Action, Code, Matrix, Op, Reg};
use crate::rows::Rows;

/// The registers that `op` sets.
fn results(code: &Code, op: &Op) -> SmallVec<[Reg; 4]> {
    let both = |result: Reg, flag: Option<Reg>| [Some(result), flag].into_iter().flatten().collect();
    match &op.action {
        Action::Arithmetic(arithmetic) => both(arithmetic.result, arithmetic.flag),
        Action::Collective(collective) => both(collective.result, collective.flag),
        Action::Load(access) => code.list(access.values).into(),
        Action::Atomic(atomic) => code.list(atomic.access.values).into(),
        Action::Barrier(barrier) => barrier.reduction.iter().map(|&(_, result, _)| result).collect(),
        Action::Matrix(matrix) => match **matrix {
            Matrix::Load { values, .. } | Matrix::Multiply(_, [values, ..]) => code.list(values).into(),
            Matrix::Transpose { result, .. } => smallvec![result],
            Matrix::Store { .. } => SmallVec::new(),
        },
        &(Action::InWindow { result, .. } | Action::Alloca { result, .. }) => smallvec![result],
        &(Action::SaveStack(result) | Action::Clock(result) | Action::ActiveMask(result)) => smallvec![result],
        _ => SmallVec::new(),
    }
}

fn hex(rows: &Rows<'_>, reg: Reg, bits: u8, lane: usize) -> String {
    let high = if bits > 64 { rows.get(reg.word(2).with_bits(64), lane) } else { 0 };
    match (bits, rows.get(reg, lane) & low_bits(bits.min(64).into())) {
        (1, value) => (value == 1).to_string(),
        (_, low) => format!("{:#x}", u128::from(high) << 64 | u128::from(low)),
    }
}

/// Adds `op` to the trace if it moves the thread, or might have.
pub(super) fn before(machine: &mut Machine<'_>, op: &Op, passes_guard: bool) {
    match op.action {
        Action::Branch { .. } if !passes_guard => machine.trace(op.line, "not taken".to_owned()),
        Action::Branch { .. } | Action::Switch { .. } | Action::Call(_) | Action::Return | Action::Exit
            if passes_guard && op.is_written =>
        {
            machine.trace(op.line, String::new());
        }
        _ => {}
    }
}

/// Adds `op`, which `lane` has just run, to the trace. A step that only sets a register of the decoder's is left out.
pub(super) fn after(machine: &mut Machine<'_>, code: &Code, op: &Op, rows: &Rows<'_>, lane: usize) {
    let named = |reg: Reg| Some(format!("{} = {}", code.name(reg)?, hex(rows, reg, reg.bits(), lane)));
    let mut parts: Vec<String> = results(code, op).into_iter().filter_map(named).collect();
    match &op.action {
        Action::Store(access) => {
            let values: Vec<_> =
                code.list(access.values).iter().map(|&reg| hex(rows, reg, access.element.bits, lane)).collect();
            let address = rows.values(access.address.base)[lane].wrapping_add_signed(access.address.offset);
            parts.push(format!("[{address:#x}] = {}", values.join(", ")));
        }
        Action::Arithmetic(_) | Action::Clock(_) if parts.is_empty() => return,
        _ => {}
    }
    machine.trace(op.line, parts.join(", "));
}

/// Where the values of the traced thread came from, as lines; 0 is no line.
pub(super) struct Provenance<'p> {
    wanted: Option<(&'p BufferKey, usize)>,
    /// The generic address of the wanted byte.
    watched: Option<u64>,
    /// By generic address: the bytes of the stack that the thread has stored to, and the watched byte.
    stored: FxHashMap<u64, u32>,
}

impl<'p> Provenance<'p> {
    pub(super) fn new(wanted: Option<(&'p BufferKey, usize)>) -> Self {
        Self { wanted, watched: None, stored: FxHashMap::default() }
    }

    pub(super) fn find_watched(&mut self, machine: &Machine<'_>) {
        self.watched =
            self.wanted.and_then(|(buffer, offset)| machine.buffer_address(buffer).checked_add(offset as u64));
    }

    pub(super) fn origin(&self) -> Option<u32> {
        self.stored.get(&self.watched?).copied()
    }

    /// Notes what `lane` is about to do. `origins` has a line for each row of its frame.
    pub(super) fn note(
        &mut self,
        machine: &Machine<'_>,
        origins: &mut Vec<u32>,
        code: &Code,
        op: &Op,
        rows: &Rows<'_>,
        lane: usize,
    ) {
        if self.watched.is_none() {
            return;
        }
        origins.resize(rows.rows.len(), 0);
        let or_here = |line: u32| if line == 0 { op.line } else { line };
        let addressing = machine.addressing();
        let element = |access: &Access, index: usize| {
            let first = rows.values(access.address.base)[lane].wrapping_add_signed(access.address.offset);
            let size = u64::from(access.element.bits / 8);
            let start = first.wrapping_add(addressing.window(access.address.space)).wrapping_add(index as u64 * size);
            (0..size).map(move |byte| start.wrapping_add(byte) & addressing.mask())
        };
        let mut note_store = |bytes: &mut dyn Iterator<Item = u64>, line: u32| {
            let kept = |&byte: &u64| Some(byte) == self.watched || addressing.space_of(byte) == Space::Local;
            self.stored.extend(bytes.filter(kept).map(|byte| (byte, line)));
        };
        match &op.action {
            Action::Store(access) => {
                for (index, reg) in code.list(access.values).iter().enumerate() {
                    note_store(&mut element(access, index), or_here(origins[reg.row()]));
                }
            }
            Action::Atomic(atomic) => {
                (0..atomic.access.values.len as usize)
                    .for_each(|index| note_store(&mut element(&atomic.access, index), op.line));
            }
            _ => {}
        }
        for (index, result) in results(code, op).into_iter().enumerate() {
            let copied = match &op.action {
                Action::Arithmetic(arithmetic) if only_copies(arithmetic.alu) => origins[arithmetic.sources[0].row()],
                Action::Load(access) => {
                    element(access, index).next().and_then(|byte| self.stored.get(&byte).copied()).unwrap_or(0)
                }
                _ => 0,
            };
            origins[result.row()..][..result.words() as usize].fill(or_here(copied));
        }
    }
}

fn only_copies(alu: Alu) -> bool {
    match alu {
        Alu::Bits(op, _) => op == BitOp::Move,
        Alu::Convert(convert) => convert.to == convert.from && matches!(convert.to, Ty::Int(_)),
        _ => false,
    }
}
