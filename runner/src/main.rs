/// glibc's allocator keeps each thread's peak for good, so that a few large reports add up.
///
/// This one serves SQLite and the C library too. glibc's would set 64 MiB of addresses aside for
/// each thread, which soon exhausts the `ulimit -v` of a login node.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ranksweep::cli::main()
}
