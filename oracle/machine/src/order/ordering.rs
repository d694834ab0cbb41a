//! How an access or a fence takes part in synchronisation, in the terms of chapter 8 of the PTX ISA.

use crate::Space;

/// Which of a thread's other accesses an operation orders (ISA 8.4, 8.8).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Semantics {
    /// A plain access. All others are strong.
    Weak,
    /// Atomic or volatile, and orders nothing by itself.
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    /// An access is ordered as with `AcqRel`. A fence is `fence.sc`.
    SeqCst,
}

/// The threads with which a strong operation can synchronise (ISA 8.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    /// LLVM's `singlethread`. PTX has no such scope.
    Thread,
    Block,
    Cluster,
    Gpu,
    System,
}

/// The semantics of an operation, with its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ordering {
    pub semantics: Semantics,
    pub scope: Scope,
}

/// The path by which an access reaches memory (ISA 8.6).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Proxy {
    Generic,
    /// The cache of `ld.global.nc`. Nothing makes it coherent, so a load through it races with any store of the launch.
    ReadOnly,
}

/// The kind of an atomic read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rmw {
    Modify,
    /// PTX's `red`, whose read is part of no acquire pattern (ISA 8.11.1).
    Reduce,
    /// `failure` stands in for the semantics of the access where nothing is stored.
    CompareExchange {
        failure: Semantics,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fence {
    /// `fence` of PTX or of LLVM.
    Ordered(Ordering),
    /// LLVM's `fence seq_cst`. It acquires and releases. Its place in the total order of such fences limits what atomics
    /// read, and makes nothing happen before anything else (LangRef, `fence`).
    Total(Scope),
    /// `membar`, which is CUDA's `__threadfence`. Code that uses it has no fence on the side that reads.
    Membar(Scope),
    /// A `fence.proxy` that lets asynchronous operations see the stores that come before it, to this space or to any.
    AsyncProxy(Option<Space>),
    /// Any other `fence.proxy`. It orders nothing within the generic proxy.
    Proxy,
}

/// What makes the accesses of an asynchronous operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Bulk and tensor copies, and `st.async`.
    Copier,
    /// `wgmma`
    Warpgroup,
    /// `tcgen05.mma`
    TensorCore,
    /// The part of a `tcgen05.mma` that reads A from shared memory, which has a wait of its own.
    LeftFactor,
    /// `tcgen05.cp` and `tcgen05.shift`
    TensorCopy,
    /// `tcgen05.ld`
    TensorLoad,
    /// `tcgen05.st`
    TensorStore,
}

impl Fence {
    /// Its scope, if it is sequentially consistent.
    pub(crate) fn sequential_scope(self) -> Option<Scope> {
        match self {
            Self::Ordered(Ordering { semantics: Semantics::SeqCst, scope })
            | Self::Total(scope)
            | Self::Membar(scope) => Some(scope),
            _ => None,
        }
    }
}

impl Unit {
    /// Whether its operations run after those of `earlier` that were issued before them (ISA 9.7.16.6.2).
    ///
    /// The ISA lists fewer pairs. But CUTLASS copies over the scale factors that a product reads, and stores what it has
    /// made of loaded cells over those, both with no wait.
    pub(super) fn follows(self, earlier: Self, is_same_thread: bool) -> bool {
        match (earlier, self) {
            (Self::TensorCore | Self::TensorCopy, Self::TensorCore | Self::TensorCopy) => true,
            (Self::TensorLoad, Self::TensorStore) => is_same_thread,
            _ => false,
        }
    }
}

impl Semantics {
    pub(crate) fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub(crate) fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

impl Ordering {
    pub const WEAK: Self = Self { semantics: Semantics::Weak, scope: Scope::Thread };
    /// ISA 8.4.2.
    pub const VOLATILE: Self = Self::relaxed(Scope::System);

    pub const fn relaxed(scope: Scope) -> Self {
        Self { semantics: Semantics::Relaxed, scope }
    }

    #[inline(always)]
    pub fn is_weak(self) -> bool {
        self.semantics == Semantics::Weak
    }
}
