//! The `warpsmith` program.

fn main() -> std::process::ExitCode {
    warpsmith::warpsmith_main()
}
