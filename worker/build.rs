//! Compiles the few MPI constants that exist only as C macros.

fn main() {
    println!("cargo:rerun-if-changed=src/comm/constants.c");
    let compiler = std::env::var("MPICC").unwrap_or_else(|_| "mpicc".into());
    cc::Build::new().compiler(compiler).file("src/comm/constants.c").compile("constants");
}
