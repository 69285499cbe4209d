//! The words that start each rank through a wrapper.

use itertools::{Itertools, chain};

use super::executables;
use super::job::Job;
use crate::experiment::settings::Wrapper;

/// Sets `rank` from whichever variable the starter gives. An MPI's own comes before the scheduler's,
/// which an `mpirun` inside a job only inherits. The process id is the last resort.
const FIND_RANK: &str =
    "rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${PMIX_RANK:-${PALS_RANKID:-${SLURM_PROCID:-$$}}}}}";

#[derive(Debug, thiserror::Error)]
#[error("its wrapper {0} was not found, or is not executable")]
pub struct WrapperMissing(String);

/// Gives the words that go between the starter's arguments and the executable. There are none
/// without a wrapper.
pub fn wrapper_words(job: &Job) -> Result<Vec<String>, WrapperMissing> {
    let Some(wrapper) = &job.wrapper else {
        return Ok(Vec::new());
    };
    let file = executables::locate(&wrapper.path, &job.env)
        .ok_or_else(|| WrapperMissing(wrapper.path.display().to_string()))?;
    Ok(words(&file.to_string_lossy(), &wrapper.args))
}

/// A wrapper's command as the settings have it, for the provenance.
pub fn describe(wrapper: &Wrapper) -> String {
    let path = wrapper.path.display().to_string();
    chain!([&path], &wrapper.args).join(" ")
}

/// Only the rank itself learns its number, so a shell fills in `{rank}` and then makes way.
///
/// Its script holds the operator's words alone. The program's arguments, which hold submitted
/// values, pass through `"$@"` unread.
fn words(file: &str, arguments: &[String]) -> Vec<String> {
    let command = chain!([file], arguments.iter().map(String::as_str));
    if !arguments.iter().any(|word| word.contains(Wrapper::RANK)) {
        return command.map(String::from).collect();
    }
    let command = command.map(quoted_with_rank).join(" ");
    let script = format!(r#"{FIND_RANK}; exec {command} "$@""#);
    vec!["/bin/sh".into(), "-c".into(), script, "sh".into()]
}

fn quoted_with_rank(word: &str) -> String {
    // Only a NUL cannot be quoted, and a command that holds one is refused when it is started.
    let quoted = |part: &str| shlex::try_quote(part).map_or_else(|_| part.into(), String::from);
    word.split(Wrapper::RANK).map(quoted).join(r#""$rank""#)
}
