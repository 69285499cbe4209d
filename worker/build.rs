//! Compiles the few MPI constants that exist only as C macros, and links as MPI's libraries need.

fn main() {
    println!("cargo:rerun-if-changed=src/comm/constants.c");
    // The bindings choose their MPI with this probe too. It prefers `MPI_PKG_CONFIG` and Cray's
    // `CRAY_MPICH_DIR` to any `mpicc`, which may then belong to another library.
    let library = build_probe_mpi::probe().expect("an MPI library");
    let mut build = cc::Build::new();
    match &library.mpicc {
        Some(mpicc) => build.compiler(mpicc),
        None => build.includes(&library.include_paths),
    };
    build.file("src/comm/constants.c").compile("constants");

    let exported = concat!(env!("CARGO_MANIFEST_DIR"), "/src/comm/exported.list");
    println!("cargo:rerun-if-changed={exported}");
    for word in ["-Wl,--undefined=_end,--dynamic-list", "-Xlinker", exported] {
        println!("cargo:rustc-link-arg={word}");
    }

    // Open MPI 4 and 5 share a library name, so the loader would take the system's.
    // With the new tags, LD_LIBRARY_PATH still goes first.
    for folder in library.lib_paths {
        println!(
            "cargo:rustc-link-arg=-Wl,--enable-new-dtags,-rpath,{}",
            folder.display()
        );
    }
}
