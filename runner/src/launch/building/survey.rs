//! Asks this host what a build rests on: its compilers before it, and its libraries afterwards.

use std::path::Path;

use futures_util::future::join_all;

use crate::build::{Compilers, LoadedLibraries};
use crate::launch::dependencies::shared_libraries;
use crate::launch::process::{Environment, ask};
use crate::launch::toolchain::EnvChanges;

/// `environment` is that of this process, with the changes of `env`.
pub async fn compilers_for(
    commands: &[Vec<String>],
    env: &EnvChanges,
    environment: &Environment,
) -> Compilers {
    let mut compilers = Compilers::find(commands, environment);
    let questions = compilers
        .wrappers()
        .into_iter()
        .map(|wrapper| async move { ask(env.command(wrapper).arg("-show"), b"").await.ok() });
    let lines = join_all(questions).await.into_iter().flatten().collect();
    compilers.add_libraries(lines, commands, environment);
    compilers
}

/// Finds the shared libraries that an executable in a checkout loads from outside it.
pub async fn libraries_of(checkout: &Path, executable: &Path, env: &EnvChanges) -> LoadedLibraries {
    let paths = shared_libraries(env.command("ldd").arg(checkout.join(executable))).await;
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let checkout = real(checkout);
    let paths = paths.into_iter().flatten();
    LoadedLibraries::at(paths.filter(|path| !real(path).starts_with(&checkout)))
}
