//! Shortens the start of the programs on Linux, which otherwise takes longer than compiling a small kernel.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key, value: &str| env::var(key).is_ok_and(|found| found == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        // With the unwinder linked in, as by `-static-libgcc`, it has no libgcc_s to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
        // See `src/math.rs`.
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=pow,--wrap=log2");
    }
}
