//! A block's shared memory is gone once it exits, whichever block happens to run first.

use warpsmith_launch::Launch;
use warpsmith_reducer::{Candidate, Error, reduce};

use crate::{Checked, with_jobs};

/// Both blocks read the word of the one whose rank is `owner`.
fn reading(owner: u32, last: &str) -> Checked<Candidate> {
    let module = warpsmith_ir::parse(&format!(
        "@word = internal addrspace(3) global i32 undef
        define ptx_kernel void @k() {{
            store i32 1, ptr addrspace(3) @word
            call void @llvm.nvvm.barrier.cluster.arrive()
            call void @llvm.nvvm.barrier.cluster.wait()
            %theirs = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @word to ptr), i32 {owner})
            %word = load volatile i32, ptr %theirs
            {last}
            ret void
        }}"
    ))?;
    Ok(Candidate::with_launch(module, Launch::parse("grid = 2\ncluster = 2")?))
}

pub(crate) fn a_peer_must_outlive_its_readers_in_each_order() -> Checked {
    let barrier = "call void @llvm.nvvm.barrier.cluster.arrive()\ncall void @llvm.nvvm.barrier.cluster.wait()";
    for owner in [0, 1] {
        let reads_a_peer = |candidate: &Candidate| {
            let has_peers = candidate.launch().is_some_and(|launch| launch.cluster.is_some());
            has_peers && candidate.text().contains("load volatile i32, ptr %theirs")
        };
        let refusal = reduce(reading(owner, "")?, &reads_a_peer, &with_jobs(1));
        assert!(matches!(refusal, Err(Error::NotDefined(_))), "the block of rank {owner} may exit first");
        reduce(reading(owner, barrier)?, &reads_a_peer, &with_jobs(1))?;
    }
    Ok(())
}
