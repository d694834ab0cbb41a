//! The `warpsmith` program.

#[global_allocator]
static ALLOCATOR: warpsmith::Allocator = warpsmith::Allocator;

fn main() -> std::process::ExitCode {
    warpsmith::warpsmith_main()
}
