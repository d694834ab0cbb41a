//! `ldmatrix` and `stmatrix`: matrices of 8 by 8 halves, between rows in shared memory and the layout of `mma`.

use warpsmith_ir::{Type, Value};

use crate::build::{Smith, Val};
use crate::number::Ty;
use crate::steps::group::{Group, WARP};

const SIDE: usize = 8;
/// One row, which each thread has in shared memory.
const ROW: Ty = Ty { len: Some(SIDE as u32), ..Ty::I16 };

/// How many matrices are moved, which rows they have, and how they lie in registers.
struct Transfer {
    count: usize,
    is_transposed: bool,
    /// Lane `8 × matrix + row` names that row. It names the one of the lane so many after it.
    rotation: usize,
}

impl Transfer {
    /// The lane whose row has the element that is in this `half` of a lane's register, and the element's column.
    fn place(&self, lane: usize, matrix: usize, half: usize) -> (usize, usize) {
        let (across, along) = (lane / 4, lane % 4 * 2 + half);
        let (row, column) = if self.is_transposed { (along, across) } else { (across, along) };
        ((SIDE * matrix + row + self.rotation) % WARP, column)
    }
}

impl Smith<'_> {
    pub(in crate::steps) fn matrix_transfer(&mut self) {
        if !self.has_full_warps() || !self.has_shared_room() || !self.target.meets([75, 65, 16]) {
            return self.arithmetic();
        }
        let transfer = Transfer {
            count: self.draw.pick(&[1, 2, 4]),
            is_transposed: self.draw.coin(),
            rotation: self.draw.below(WARP),
        };
        let before = self.input_with(ROW, &mut |draw, _| draw.bits());
        let rows = self.shared_cells(ROW);
        let block = self.block_threads();
        let named =
            self.thread_input(&|thread| thread % block / WARP * WARP + (thread % block + transfer.rotation) % WARP);
        let mut address = self.cell(&rows, named);
        if self.draw.percent(30) {
            address = self.cast_pointer(address, 0);
        }
        let own = self.block_index();
        self.store_cell(&rows, own, before.value);
        self.meet_in_warp();

        let transposed = if transfer.is_transposed { ".trans" } else { "" };
        let form = format!("sync.aligned.m8n8.x{}{transposed}.b16.p{}", transfer.count, self.space_of(address));
        if self.target.meets([90, 78, 22]) && self.draw.coin() {
            let known = self.store_matrices(&transfer, &form, address, &before);
            self.meet_in_warp();
            let value = self.load_cell(&rows, own);
            self.keep(Val::exact(value, ROW, Some(known.into())));
        } else {
            self.load_matrices(&transfer, &form, address, &before);
        }
        if self.reach.repeats {
            self.meet_in_warp();
        }
    }

    fn meet_in_warp(&mut self) {
        let all = self.int(Type::I32, -1);
        self.convergent("bar.warp.sync", Type::VOID, &[all]);
    }

    fn load_matrices(&mut self, transfer: &Transfer, form: &str, address: Value, rows: &Val) {
        let registers = self.call_for_registers(&format!("ldmatrix.{form}"), Ty::I32, transfer.count, &[address]);
        for (matrix, value) in registers.into_iter().enumerate() {
            let known = self.tabulate(Ty::I32, &mut |thread, _| {
                let warp = self.extent(thread, Group::Warp).0;
                let half = |half: usize| {
                    let (owner, column) = transfer.place(thread - warp, matrix, half);
                    Some(rows.of_thread(warp + owner)?[column] << (16 * half))
                };
                Some(half(0)? | half(1)?)
            });
            self.keep(Val::exact(value, Ty::I32, known));
        }
    }

    /// Gives the elements that the `rows` then have.
    fn store_matrices(&mut self, transfer: &Transfer, form: &str, address: Value, rows: &Val) -> Vec<u128> {
        let mut after = rows.known.as_deref().expect("the rows are inputs").to_vec();
        let mut arguments = vec![address];
        for matrix in 0..transfer.count {
            let register = self.operand_where(Ty::I32, &|_, _| true);
            let known = register.known.as_ref().expect("the operand is known");
            for (thread, half) in self.active().flat_map(|thread| [(thread, 0), (thread, 1)]) {
                let warp = self.extent(thread, Group::Warp).0;
                let (owner, column) = transfer.place(thread - warp, matrix, half);
                after[(warp + owner) * SIDE + column] = known[thread] >> (16 * half) & 0xffff;
            }
            arguments.push(register.value);
        }
        self.convergent(&format!("stmatrix.{form}"), Type::VOID, &arguments);
        after
    }
}
