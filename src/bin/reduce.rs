//! The `reduce` program, which is `warpsmith reduce` under its own name.

fn main() -> std::process::ExitCode {
    warpsmith::reduce_main()
}
