//! Keeps libFuzzer from recording the comparisons that the `differential` target makes, which takes half of its time.
//! They help a fuzzer to guess the bytes that a parser looks for, but this target's bytes are only random choices.
//! cargo-fuzz's `--no-trace-compares` does the same, for those who think of it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        let sized =
            ["cmp", "const_cmp"].into_iter().flat_map(|kind| [1, 2, 4, 8].map(|bytes| format!("{kind}{bytes}")));
        for hook in sized.chain(["switch".to_owned()]).map(|name| format!("__sanitizer_cov_trace_{name}")) {
            println!(
                "cargo::rustc-link-arg-bin=differential=-Wl,--wrap={hook},--defsym=__wrap_{hook}=ignore_comparison"
            );
        }
    }
}
