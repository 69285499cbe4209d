//! Compiles the profiler and the few MPI constants that exist only as C macros, and links as MPI's
//! libraries need.

use std::path::PathBuf;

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
    compile_profiler(&library.include_paths);

    // The folder is read at run time, because a clone may be moved after this has been compiled.
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    let exported = &format!("{package}/src/comm/exported.list");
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

/// Makes the shared library that `src/profile.rs` embeds. It takes MPI's headers, but not `mpicc`,
/// which would link it to MPI. With an MPI that it does not fit, the kernels still work.
fn compile_profiler(include_paths: &[PathBuf]) {
    println!("cargo:rerun-if-changed=profiler");
    let folder = std::env::var_os("OUT_DIR").expect("cargo sets it");
    let profiler = PathBuf::from(folder).join("profiler.so");
    let mut build = cc::Build::new();
    // A higher level takes longer to compile, and saves no time in a call.
    build.includes(include_paths).opt_level(1).debug(false);
    let output = (build.std("gnu11").pic(true).get_compiler().to_command())
        .args(["-shared", "-s", "-fvisibility=hidden", "-pthread"])
        .args(["profiler/profiler.c", "-ldl", "-o"])
        .arg(&profiler)
        .output()
        .expect("a C compiler");
    if !output.status.success() {
        println!("cargo:warning=This worker gets no profiler, which does not compile:");
        for line in String::from_utf8_lossy(&output.stderr).lines().take(20) {
            println!("cargo:warning={line}");
        }
        std::fs::write(profiler, "").expect("OUT_DIR can be written");
    }
}
