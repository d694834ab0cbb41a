//! Checked memory, lane masks, scheduler and race detection for warp executors.
