//! The special registers, such as `%tid.x` (ISA chapter 10).

use warpsmith_ptx::isa::SpecialRegister as Register;

use super::Decoder;
use crate::alu::{Alu, Int, IntOp};
use crate::code::{Action, Preload, Reg, Special};

const WARPS_PER_MULTIPROCESSOR: u64 = 64;
/// The component `.w` of a vector of sizes or indices, which is always 0.
const UNUSED_AXIS: u8 = 3;

impl Decoder<'_> {
    pub(super) fn special(&mut self, name: &str) -> Option<Reg> {
        let (register, axis) = Register::from_name(name)?;
        let special = match (register, axis) {
            (_, Some(UNUSED_AXIS)) => return Some(Reg::ZERO),
            (Register::Tid, Some(axis)) => Special::Thread(axis),
            (Register::Ntid, Some(axis)) => Special::Threads(axis),
            (Register::Ctaid, Some(axis)) => Special::Block(axis),
            (Register::Nctaid, Some(axis)) => Special::Blocks(axis),
            (Register::Laneid, _) => Special::Lane,
            (Register::DynamicSmemSize, _) => Special::DynamicShared,
            (Register::ReservedSmemOffset(1), _) => Special::ReservedShared,
            (Register::LanemaskEq, _) => Special::LaneMask([false, true, false]),
            (Register::LanemaskLe, _) => Special::LaneMask([true, true, false]),
            (Register::LanemaskLt, _) => Special::LaneMask([true, false, false]),
            (Register::LanemaskGe, _) => Special::LaneMask([false, true, true]),
            (Register::LanemaskGt, _) => Special::LaneMask([false, false, true]),
            (Register::Clusterid, Some(axis)) => Special::Cluster(axis),
            (Register::Nclusterid, Some(axis)) => Special::Clusters(axis),
            (Register::ClusterCtaid, Some(axis)) => Special::BlockInCluster(axis),
            (Register::ClusterNctaid, Some(axis)) => Special::BlocksInCluster(axis),
            (Register::ClusterCtarank, _) => Special::ClusterRank,
            (Register::ClusterNctarank, _) => Special::ClusterSize,
            (Register::IsExplicitCluster, _) => Special::IsExplicitCluster,
            (Register::Envreg(number), _) => Special::Environment(number),
            _ => return self.hardware_register(register),
        };
        Some(self.preload(Preload::Special(special)))
    }

    /// What the hardware alone decides gets one value that a GPU could give.
    fn hardware_register(&mut self, register: Register) -> Option<Reg> {
        let reg = match register {
            Register::Smid => Reg::ZERO,
            Register::Nsmid | Register::Gridid => self.constant(1, 64),
            Register::Warpid => self.preload(Preload::Special(Special::Warp)),
            Register::Nwarpid => self.constant(WARPS_PER_MULTIPROCESSOR, 64),
            Register::Clock | Register::Clock64 | Register::Globaltimer | Register::GlobaltimerLo => self.read_clock(),
            Register::ClockHi | Register::GlobaltimerHi => self.read_clock().word(1),
            Register::ReservedSmemOffset(_) | Register::ReservedSmemOffsetBegin => {
                self.preload(Preload::Special(Special::ReservedShared))
            }
            Register::ReservedSmemOffsetCap => self.preload(Preload::Special(Special::ReservedSharedSize)),
            Register::ReservedSmemOffsetEnd => self.plus_reserved_size(Special::ReservedShared),
            Register::TotalSmemSize => self.preload(Preload::Special(self.all_shared())),
            Register::AggrSmemSize => self.plus_reserved_size(self.all_shared()),
            _ => return None,
        };
        self.code.facts.reads_clock = true;
        Some(reg)
    }

    /// ISA 10.30.
    fn all_shared(&self) -> Special {
        Special::AllShared(if (30..80).contains(&self.dialect.sm) { 256 } else { 128 })
    }

    fn plus_reserved_size(&mut self, special: Special) -> Reg {
        let terms = [special, Special::ReservedSharedSize].map(|term| self.preload(Preload::Special(term)));
        let sum = self.temporary(32);
        self.alu(Alu::Int(IntOp::Add, Int::U32), sum, &terms);
        sum
    }

    fn read_clock(&mut self) -> Reg {
        let time = self.temporary(64);
        self.push(Action::Clock(time));
        time
    }
}
