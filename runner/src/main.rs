/// glibc's keeps each thread's peak for good, so that a few large reports add up.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ranksweep::cli::main()
}
