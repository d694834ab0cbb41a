//! Decodes the semantics, scope and proxy of accesses and fences (ISA 8.4 to 8.6), and the hints about caches.

use warpsmith_machine::{Fence, Ordering, Scope, Semantics};
use warpsmith_ptx::isa::{self, Mnemonic, Modifier};
use warpsmith_ptx::{Operand, Space};

use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::asynchronous::Async;
use crate::code::Action;
use crate::variable::memory_space;

/// The eviction priorities and prefetch sizes, which bear only on speed (ISA 9.7.9.2).
pub(super) const CACHE_HINTS: [&str; 12] = [
    "L1::evict_normal",
    "L1::evict_unchanged",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
    "L2::evict_normal",
    "L2::evict_unchanged",
    "L2::evict_first",
    "L2::evict_last",
    "L2::64B",
    "L2::128B",
    "L2::256B",
];

/// The words that say which part of a tensor a prefetch or a priority is for.
#[rustfmt::skip]
pub(super) const TILE_OF_A_HINT: [&str; 14] = [
    "tensor", "1d", "2d", "3d", "4d", "5d", "tile", "tile::gather4", "im2col", "im2col::w", "im2col::w::128",
    "override::global_address", "override::global_dim", "override::global_dim_stride",
];

impl Inst<'_> {
    pub(super) fn scope(&mut self) -> Option<Scope> {
        self.pick(|modifier| match modifier {
            Modifier::Scope(isa::Scope::Cta) => Some(Scope::Block),
            Modifier::Scope(isa::Scope::Cluster) => Some(Scope::Cluster),
            Modifier::Scope(isa::Scope::Gpu) => Some(Scope::Gpu),
            Modifier::Scope(isa::Scope::Sys) => Some(Scope::System),
            _ => None,
        })
    }

    /// Any but `.weak` and `.volatile`, which have no scope.
    pub(super) fn semantics(&mut self) -> Option<Semantics> {
        self.pick(|modifier| match modifier {
            Modifier::Semantics(isa::Semantics::Relaxed) => Some(Semantics::Relaxed),
            Modifier::Semantics(isa::Semantics::Acquire) => Some(Semantics::Acquire),
            Modifier::Semantics(isa::Semantics::Release) => Some(Semantics::Release),
            Modifier::Semantics(isa::Semantics::AcqRel) => Some(Semantics::AcqRel),
            Modifier::Semantics(isa::Semantics::Sc) => Some(Semantics::SeqCst),
            _ => None,
        })
    }

    /// Takes the hints about caches, and the operand that `.L2::cache_hint` adds.
    pub(super) fn take_cache_hints(&mut self) {
        if self.has("L2::cache_hint")
            && let [rest @ .., _] = self.operands
        {
            self.operands = rest;
        }
        self.ignore(&CACHE_HINTS);
        self.ignore(&["ca", "cg", "cs", "lu", "wb", "wt"]);
    }

    /// Of `ld` or `st`. `strongest` is the one semantics that it may have beyond `.relaxed`.
    pub(super) fn access_ordering(&mut self, strongest: Semantics) -> Decoded<Ordering> {
        if self.is_bare() {
            return Ok(Ordering::WEAK);
        }
        self.take_cache_hints();
        // `ld.cv` fetches again each time, and code from before the memory model polls with it.
        if self.take(Modifier::Semantics(isa::Semantics::Volatile)) || self.has("cv") {
            return Ok(Ordering::VOLATILE);
        }
        match (self.semantics(), self.scope()) {
            (None, None) => {
                self.take(Modifier::Semantics(isa::Semantics::Weak));
                Ok(Ordering::WEAK)
            }
            // To the memory model, `.mmio` is a strong access like any other (ISA 8.4.1).
            (Some(Semantics::Relaxed), Some(Scope::System)) if self.has("mmio") => Ok(Ordering::VOLATILE),
            (Some(semantics), Some(scope)) if [Semantics::Relaxed, strongest].contains(&semantics) => {
                Ok(Ordering { semantics, scope })
            }
            _ => Err(Refusal::Form),
        }
    }

    /// Of `atom` or `red`, with the defaults of ISA 9.7.13.5.
    pub(super) fn atomic_ordering(&mut self) -> Decoded<Ordering> {
        self.take_cache_hints();
        match self.semantics().unwrap_or(Semantics::Relaxed) {
            Semantics::SeqCst => Err(Refusal::Form),
            semantics => Ok(Ordering { semantics, scope: self.scope().unwrap_or(Scope::Gpu) }),
        }
    }

    fn proxy_fence(&mut self) -> Decoded<Fence> {
        let fence = if self.has("async") {
            Fence::AsyncProxy(self.space().and_then(memory_space))
        } else if self.has("async::generic") {
            self.ignore(&["sync_restrict::shared::cta", "sync_restrict::shared::cluster"]);
            let (Some(Semantics::Acquire | Semantics::Release), Some(_)) = (self.semantics(), self.scope()) else {
                return Err(Refusal::Form);
            };
            Fence::AsyncProxy(memory_space(Space::Shared))
        } else {
            self.require(&[("alias", Fence::Proxy)])?
        };
        self.exactly().map(|[]| fence)
    }

    fn thread_fence(&mut self) -> Decoded<Fence> {
        let [] = self.exactly()?;
        // These narrow a fence to some accesses. To take it for a whole one can hide a race, and makes none up.
        self.ignore(&["sync_restrict::shared::cta", "sync_restrict::shared::cluster", "mbarrier_init"]);
        match (self.semantics().unwrap_or(Semantics::AcqRel), self.scope()) {
            (Semantics::Relaxed, _) | (_, None) => Err(Refusal::Form),
            (semantics, Some(scope)) => Ok(Fence::Ordered(Ordering { semantics, scope })),
        }
    }
}

impl Decoder<'_> {
    /// `fence` and `membar` (ISA 9.7.13.4).
    pub(super) fn fence(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let action = if inst.has("proxy") {
            if inst.has("tensormap::generic") {
                return self.tensor_map_fence(inst);
            }
            // Triton follows this fence with a relaxed arrival, and then has the other block of a pair read the stores.
            if inst.take(Modifier::Space(isa::StateSpace::SharedCluster)) {
                self.push(Action::Fence(Fence::Ordered(Ordering {
                    semantics: Semantics::Release,
                    scope: Scope::Cluster,
                })));
            }
            Action::Fence(inst.proxy_fence()?)
        } else if inst.mnemonic == Mnemonic::Membar {
            Action::Fence(Fence::Membar(inst.scope().ok_or(Refusal::Form)?))
        } else {
            Action::Fence(inst.thread_fence()?)
        };
        self.push(action);
        Ok(())
    }

    fn tensor_map_fence(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let action = match (inst.semantics(), inst.scope(), inst.operands) {
            (Some(Semantics::Release), Some(_), []) => Async::ReleaseMaps,
            (Some(Semantics::Acquire), Some(_), &[map, Operand::Int(_)]) => Async::AcquireMap(self.address(map, None)?),
            _ => return Err(Refusal::Form),
        };
        self.push_async(action)
    }
}
