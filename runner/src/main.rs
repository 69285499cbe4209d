use mimalloc::sys::{mi_option_arena_max_object_size, mi_option_arena_reserve};
use rustix::process::{Resource, getrlimit};

/// glibc's allocator keeps each thread's peak for good, so that a few large reports add up.
///
/// This one serves SQLite and the C library too. glibc's would set 64 MiB of addresses aside for
/// each thread, which soon exhausts the `ulimit -v` of a login node.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spare_addresses_if_limited();
    ranksweep::cli::main()
}

/// Under `ulimit -v` or `-d`, addresses count whether or not they are used, and the allocator never
/// gives an arena's back. So it gets small arenas, and keeps large lists out of them.
fn spare_addresses_if_limited() {
    const KIB_IN_MIB: std::ffi::c_long = 1024;
    let is_limited = |resource| getrlimit(resource).current.is_some();
    if is_limited(Resource::As) || is_limited(Resource::Data) {
        mimalloc::option_set(mi_option_arena_reserve, 32 * KIB_IN_MIB);
        // Its largest pages take 4.5 MiB. If they were mapped one by one, each at a new address,
        // its map of pages would grow without end.
        mimalloc::option_set(mi_option_arena_max_object_size, 8 * KIB_IN_MIB);
    }
}
