//! The registers that describe the launch, and a thread's place in it.

use warpsmith_ir::Type;

use super::group::WARP;
use crate::Feature;
use crate::build::{Smith, Val};
use crate::number::Ty;

/// What a register holds in a lane.
type OfLane = fn(u32) -> u32;

pub(super) const LANE_REGISTERS: [(&str, OfLane); 7] = [
    ("laneid", |lane| lane),
    ("warpsize", |_| WARP as u32),
    ("lanemask.eq", |lane| 1 << lane),
    ("lanemask.ge", |lane| u32::MAX << lane),
    ("lanemask.gt", |lane| u32::MAX << lane << 1),
    ("lanemask.lt", |lane| !(u32::MAX << lane)),
    ("lanemask.le", |lane| !(u32::MAX << lane << 1)),
];

impl Smith<'_> {
    pub(super) fn read_register(&mut self, name: &str, of_thread: &dyn Fn(usize) -> u32) {
        let known = self.tabulate(Ty::I32, &mut |thread, _| Some(of_thread(thread).into()));
        let value = self.intrinsic(&format!("nvvm.read.ptx.sreg.{name}"), Type::I32, &[]);
        self.keep(Val::exact(value, Ty::I32, known));
    }

    /// Reads the places or the sizes on all three axes of the grid or of the block.
    pub(super) fn axis_registers(&mut self) {
        let (axes, first, reads_sizes) = (self.axes(), self.draw.pick(&[0, 3]), self.draw.percent(60));
        for (index, axis) in axes.iter().enumerate().skip(first).take(3) {
            if reads_sizes {
                self.read_register(axis.count, &|_| axis.size);
            } else {
                let stride: u32 = axes[index + 1..].iter().map(|faster| faster.size).product();
                self.read_register(axis.place, &|thread| thread as u32 / stride % axis.size);
            }
        }
    }

    pub(super) fn lane_register(&mut self) {
        let ((name, of_lane), block) = (self.draw.pick(&LANE_REGISTERS), self.block_threads());
        let of_thread = |thread: usize| of_lane((thread % block % WARP) as u32);
        if name == "warpsize" || !self.has(Feature::Nvvm) || self.draw.coin() {
            return self.read_register(name, &of_thread);
        }
        // CUDA's headers read these in assembly, again at each use.
        let text = format!("mov.u32 $0, %{};", name.replace('.', "_"));
        for _ in 0..2 {
            let known = self.tabulate(Ty::I32, &mut |thread, _| Some(of_thread(thread).into()));
            let value = self.assembly(&text, "=r", Ty::I32, Vec::new());
            self.keep(Val::exact(value, Ty::I32, known));
        }
    }
}
