//! Keeps the values of the operator's variables, such as a licence key, out of what people see.
//!
//! New results are stored with them hidden. Earlier releases stored them in full, so the same
//! functions run wherever a provenance or a command is read. Old and new then read alike.

use std::sync::LazyLock;

use regex::Regex;

use super::finished::Outcome;
use super::provenance::{ENV, Provenance, STARTER_ARGUMENTS};
use crate::experiment::plan::Setup;

const HIDDEN: &str = "<hidden>";

/// How the names of variables begin that tune threads, MPI, networks, maths libraries and GPUs.
const TUNING_PREFIXES: &str = "OMP_ GOMP_ KMP_ \
    OMPI_MCA_ PRTE_MCA_ PMIX_MCA_ MPICH_ MPIR_CVAR_ HYDRA_ I_MPI_ MV2_ MVP_ \
    UCX_ UCC_ FI_ PSM2_ PSM3_ HCOLL_ NCCL_ SHMEM_ NVSHMEM_ \
    MKL_ OPENBLAS_ BLIS_ GOTO_ MALLOC_ GLIBC_TUNABLES LD_PRELOAD LD_LIBRARY_PATH \
    CUDA_VISIBLE_DEVICES CUDA_DEVICE_ CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING \
    HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES RANKSWEEP_SIMD";

/// Parts of a name that mark a secret whatever its prefix. The last is Open MPI's key for a job.
const SECRET_WORDS: &str = "KEY TOKEN SECRET PASSW LICEN CREDENTIAL AUTH PRECONDITION_TRANSPORTS";

/// The options with which a starter's `args` set a variable.
const ENV_OPTIONS: [&str; 5] = ["-x", "-env", "-genv", "--env", "--genv"];

/// One word of a shell command, with its quotes.
static SHELL_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^ '"\\])+"#).expect("a valid pattern")
});

/// Whether a variable is known to tune performance, so that its value is recorded and shown.
pub fn is_tuning_variable(name: &str) -> bool {
    let upper_case = name.to_uppercase();
    let is_tuning = TUNING_PREFIXES
        .split(' ')
        .any(|prefix| name.starts_with(prefix));
    is_tuning
        && !SECRET_WORDS
            .split(' ')
            .any(|word| upper_case.contains(word))
}

/// Hides secrets in the provenance and the command of a launch of a point with this set-up.
pub fn hide_in_outcome(outcome: &mut Outcome, setup: &Setup) {
    hide_in_provenance(&mut outcome.provenance, &[setup]);
    outcome.command = hide_in_command(&outcome.command, setup);
}

/// Hides secrets in a provenance. What one of `setups` sets is in the experiment's own text, and
/// stays.
pub fn hide_in_provenance(provenance: &mut Provenance, setups: &[&Setup]) {
    for (name, value) in provenance {
        hide_in_entry(name, value, setups);
    }
}

/// As [`hide_in_provenance`], for the value of one entry.
pub fn hide_in_entry(name: &str, value: &mut String, setups: &[&Setup]) {
    if name == ENV {
        *value = hide_in_assignments(value, setups);
    } else if name == STARTER_ARGUMENTS {
        *value = hide_in_options(value.split(' ')).join(" ");
    }
}

fn is_shown(name: &str, value: &str, setups: &[&Setup]) -> bool {
    let sets_it = |setup: &&Setup| setup.env.get(name).is_some_and(|given| given == value);
    is_tuning_variable(name) || setups.iter().any(sets_it)
}

/// Hides values in `A=1 B=2`. Nothing is quoted there, so a value may go on over several words.
fn hide_in_assignments(text: &str, setups: &[&Setup]) -> String {
    let mut words = Vec::new();
    let mut hidden_name = None;
    for word in text.split(' ') {
        match word.split_once('=') {
            Some((name, value)) if is_shown(name, value, setups) => {
                hidden_name = None;
                words.push(word.to_owned());
            }
            Some((name, value)) if hidden_name.is_none_or(|last| can_follow(last, name, value)) => {
                hidden_name = Some(name);
                words.push(format!("{name}={HIDDEN}"));
            }
            _ if hidden_name.is_some() => {}
            _ => words.push(word.to_owned()),
        }
    }
    words.join(" ")
}

/// Whether `name=value` is another variable rather than more of the secret of the one before.
fn can_follow(name_before: &str, name: &str, value: &str) -> bool {
    let is_name_character = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let is_base64_padding = value.chars().all(|c| c == '=');
    // Variables are listed in the order of their names.
    name > name_before && name.chars().all(is_name_character) && !is_base64_padding
}

/// Hides values in a shell command. It still runs where the caller's shell has the variables.
fn hide_in_command(command: &str, setup: &Setup) -> String {
    let mut words = SHELL_WORD
        .find_iter(command)
        .map(|word| word.as_str())
        .peekable();
    let mut shown = Vec::new();
    let is_assignment = |word: &&str| word.contains('=') && !word.starts_with(['/', '\'', '"']);
    while let Some(word) = words.next_if(is_assignment) {
        let (name, quoted_value) = word.split_once('=').expect("it is an assignment");
        let value = shlex::split(quoted_value).unwrap_or_default().concat();
        shown.push(if is_shown(name, &value, &[setup]) {
            word.into()
        } else {
            format!("{name}=\"${name}\"")
        });
    }
    // The rank count ends the starter's options, and the program's own arguments follow.
    let starter_words = std::iter::from_fn(|| words.next_if(|&word| word != "-n"));
    shown.extend(hide_in_options(starter_words));
    shown.extend(words.map(String::from));
    shown.join(" ")
}

/// Hides the values in a starter's `-x NAME=value` and `-genv NAME value`.
fn hide_in_options<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut words = words.peekable();
    let mut shown = Vec::new();
    while let Some(option) = words.next() {
        shown.push(option.to_owned());
        if !ENV_OPTIONS.contains(&option) {
            continue;
        }
        let setting: Vec<&str> =
            std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-'))).collect();
        let setting = setting.join(" ");
        let name = setting
            .trim_start_matches(['\'', '"'])
            .split(['=', ' '])
            .next();
        let name = name.unwrap_or_default();
        let has_value = setting.contains(['=', ' ']);
        if has_value && !is_tuning_variable(name) {
            shown.push(format!("'{name}={HIDDEN}'"));
        } else if !setting.is_empty() {
            shown.push(setting);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn setting_knob() -> Setup {
        Setup {
            env: [("KNOB".into(), "3".into())].into(),
            ..Setup::default()
        }
    }

    #[test]
    fn only_tuning_variables_and_the_experiments_own_keep_their_values() {
        let setup = setting_knob();
        for (stored, shown) in [
            (
                "KNOB=3 LM=s3cret OMP_PLACES={0, 1}",
                "KNOB=3 LM=<hidden> OMP_PLACES={0, 1}",
            ),
            (
                "KNOB=4 MKL_LICENSE=s3cret",
                "KNOB=<hidden> MKL_LICENSE=<hidden>",
            ),
            (
                "LM=one two pass=three ZZZZ== UCX_TLS=tcp",
                "LM=<hidden> UCX_TLS=tcp",
            ),
        ] {
            assert_eq!(hide_in_assignments(stored, &[&setup]), shown);
            assert_eq!(hide_in_assignments(shown, &[&setup]), shown);
        }
    }

    #[test]
    fn a_command_takes_its_secrets_from_the_shell() {
        let stored =
            r#"KNOB=3 LM='a b='"it's" /mpirun -x 'PIN=1 2' -x LM -genv K v -n 2 /app -x 'a=b'"#;
        let shown = r#"KNOB=3 LM="$LM" /mpirun -x 'PIN=<hidden>' -x LM -genv 'K=<hidden>' -n 2 /app -x 'a=b'"#;
        assert_eq!(hide_in_command(stored, &setting_knob()), shown);
        assert_eq!(hide_in_command(shown, &setting_knob()), shown);
    }
}
