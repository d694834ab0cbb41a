//! The registers that each operation reads and sets.

use crate::code::{Action, Code, Exchange, Formal, Matrix, Packet, Reg};

/// What an operation does with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Its bits go into a result, or into memory.
    Data,
    Address,
    /// It decides where the thread goes, or how the operation is done.
    Control,
    Result,
}

impl Action {
    /// Whether it is a load, a store or an atomic.
    pub(crate) fn is_access(&self) -> bool {
        matches!(self, Self::Load(_) | Self::Store(_) | Self::Atomic(_))
    }
}

impl Packet {
    pub(crate) fn words(self) -> impl Iterator<Item = Reg> {
        (0..self.size.div_ceil(4)).map(move |index| self.first.word(index))
    }
}

impl Code {
    /// Calls `visit` with each register that `action` reads, and then with each that it sets.
    #[inline]
    pub(crate) fn operands(&self, action: &Action, mut visit: impl FnMut(Role, Reg)) {
        use Role::{Address, Control, Data, Result};
        let mut each = |role: Role, registers: &[Reg]| registers.iter().for_each(|&reg| visit(role, reg));
        match action {
            Action::Arithmetic(arithmetic) => {
                each(Data, &arithmetic.sources);
                each(Result, &[arithmetic.result]);
                each(Result, arithmetic.flag.as_slice());
            }
            Action::Load(access) => {
                each(Address, &[access.address.base]);
                each(Result, self.list(access.values));
            }
            Action::Store(access) => {
                each(Address, &[access.address.base]);
                each(Data, self.list(access.values));
            }
            Action::Atomic(atomic) => {
                each(Address, &[atomic.access.address.base]);
                each(Data, self.list(atomic.operands));
                each(Data, &[atomic.replacement]);
                each(Result, self.list(atomic.access.values));
            }
            Action::CopyAsync(copy) => {
                each(Address, &[copy.to.base, copy.from.base]);
                each(Control, &[copy.read]);
            }
            Action::Switch { index: reg, .. } | Action::RestoreStack(reg) | Action::Uniform(reg) => {
                each(Control, &[*reg])
            }
            Action::Call(call) => {
                each(Control, &[call.callee]);
                call.arguments.iter().flat_map(|packet| packet.words()).for_each(|word| each(Data, &[word]));
                call.results.iter().flat_map(|packet| packet.words()).for_each(|word| each(Result, &[word]));
            }
            Action::Return => {
                let in_rows = |formal: &Formal| if let Formal::Rows(packet) = *formal { Some(packet) } else { None };
                self.returns.iter().filter_map(in_rows).flat_map(Packet::words).for_each(|word| each(Data, &[word]));
            }
            Action::InWindow { result, source, .. } => {
                each(Control, &[*source]);
                each(Result, &[*result]);
            }
            Action::Alloca { result, size, .. } => {
                each(Control, &[*size]);
                each(Result, &[*result]);
            }
            Action::SaveStack(result) | Action::Clock(result) | Action::ActiveMask(result) => each(Result, &[*result]),
            Action::Barrier(barrier) => {
                each(Control, &[barrier.id]);
                each(Control, barrier.threads.as_slice());
                if let Some((_, result, predicate)) = barrier.reduction {
                    each(Control, &[predicate]);
                    each(Result, &[result]);
                }
            }
            Action::Collective(collective) => {
                each(Control, collective.members.as_slice());
                match collective.exchange {
                    Exchange::Match { .. } => each(Control, &[collective.value]),
                    Exchange::Shuffle { lane, bounds, .. } => each(Data, &[collective.value, lane, bounds]),
                    _ => each(Data, &[collective.value]),
                }
                each(Result, &[collective.result]);
                each(Result, collective.flag.as_slice());
            }
            Action::Matrix(matrix) => match **matrix {
                Matrix::Load { address, values, .. } => {
                    each(Address, &[address.base]);
                    each(Result, self.list(values));
                }
                Matrix::Store { address, values, .. } => {
                    each(Address, &[address.base]);
                    each(Data, self.list(values));
                }
                Matrix::Transpose { result, source } => {
                    each(Data, &[source]);
                    each(Result, &[result]);
                }
            },
            Action::Async(action) => action.operands(&mut each),
            Action::Texture(action) => action.operands(&mut each),
            Action::Tensor(action) => action.operands(&mut each),
            Action::Branch { .. } | Action::Exit | Action::Fence(_) | Action::Nothing => {}
            Action::CommitCopies | Action::WaitForCopies { .. } | Action::Fault(..) | Action::NotModelled(_) => {}
        }
    }
}
