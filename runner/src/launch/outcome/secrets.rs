//! Keeps the values of the operator's variables, such as a licence key, out of what people see.
//!
//! New results are stored with them hidden. Earlier releases stored them in full, so the same
//! functions run wherever a provenance or a command is read. Old and new then read alike.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::finished::Outcome;
use super::provenance::{ENV, MCA, MCA_FILES, PROBE, Provenance, STARTER_ARGUMENTS};
use crate::experiment::plan::Setup;

const HIDDEN: &str = "<hidden>";

/// How the names of variables begin that tune threads, MPI, networks, maths libraries and GPUs.
const TUNING_PREFIXES: &str = "OMP_ GOMP_ KMP_ \
    OMPI_MCA_ PRTE_MCA_ PMIX_MCA_ MPICH_ MPIR_CVAR_ HYDRA_ I_MPI_ MV2_ MVP_ \
    UCX_ UCC_ FI_ PSM2_ PSM3_ HCOLL_ NCCL_ SHMEM_ NVSHMEM_ \
    MKL_ OPENBLAS_ BLIS_ GOTO_ MALLOC_ GLIBC_TUNABLES LD_PRELOAD LD_LIBRARY_PATH \
    CUDA_VISIBLE_DEVICES CUDA_DEVICE_ CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING \
    HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES RANKSWEEP_SIMD";

/// Parts of a name that mark a secret whatever its prefix. The last two are Open MPI's key for a
/// job, and its list of variables to set.
const SECRET_WORDS: &str =
    "KEY TOKEN SECRET PASSW LICEN CREDENTIAL AUTH PRECONDITION_TRANSPORTS ENV_LIST";

/// The Open MPI setting whose value sets variables, as in `A=1;B=2`.
const MCA_ENV_LIST: &str = "mca_base_env_list";

/// How `srun`'s option begins that sets variables, as in `--export=ALL,A=1`.
const SRUN_EXPORT: &str = "--export";

/// A shorter value could stand in a program's output by chance.
const SHORTEST_PRINTED_SECRET: usize = 8;

/// The options with which a starter's `args` set a variable.
const ENV_OPTIONS: [&str; 5] = ["-x", "-env", "-genv", "--env", "--genv"];

/// That setting in a provenance. Its value goes on up to the next key, which is in lower case.
static MCA_ENV_LIST_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?s)\b(?<key>{MCA_ENV_LIST})=.*?(?<next> [a-z0-9_]+=|$)");
    Regex::new(&pattern).expect("a valid pattern")
});

/// One word of a shell command, with its quotes.
static SHELL_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^ '"\\])+"#).expect("a valid pattern")
});

/// Whether a variable is known to tune performance, so that its value is recorded and shown.
pub fn is_tuning_variable(name: &str) -> bool {
    static PREFIXES: LazyLock<Vec<&str>> = LazyLock::new(|| TUNING_PREFIXES.split(' ').collect());
    let is_tuning = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    is_tuning && !has_secret_word(name)
}

fn has_secret_word(name: &str) -> bool {
    let upper_case = name.to_uppercase();
    SECRET_WORDS
        .split(' ')
        .any(|word| upper_case.contains(word))
}

/// Hides the values of those `variables` whose names mark a secret, wherever a launch printed them.
///
/// Numbers stay, since `reread` must find in the stored texts what the launch measured.
pub fn hide_printed(outcome: &mut Outcome, variables: &BTreeMap<String, String>) {
    let mut texts = vec![&mut outcome.log];
    texts.extend(&mut outcome.failure);
    texts.extend(&mut outcome.notes);
    texts.extend(outcome.provenance.get_mut(PROBE));
    texts.extend(outcome.rows.iter_mut().flat_map(|row| &mut row.failure));
    let checks = outcome.measurement.checks.iter_mut();
    texts.extend(checks.filter_map(|check| check.detail.as_mut()));
    if let Some(evidence) = &mut outcome.evidence {
        texts.extend(evidence.files.values_mut());
        texts.extend(
            evidence
                .findings
                .iter_mut()
                .flat_map(|all| all.quotes_mut()),
        );
        texts.extend(
            evidence
                .verified
                .iter_mut()
                .flat_map(|check| &mut check.detail),
        );
    }
    hide_in_texts(&mut texts, variables);
}

/// As [`hide_printed`], for any texts.
pub fn hide_in_texts(texts: &mut [&mut String], variables: &BTreeMap<String, String>) {
    for (name, value) in variables {
        let is_long = value.len() >= SHORTEST_PRINTED_SECRET;
        if is_long && has_secret_word(name) && value.parse::<f64>().is_err() {
            for text in &mut *texts {
                **text = text.replace(value, HIDDEN);
            }
        }
    }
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
    } else if name == MCA || name == MCA_FILES {
        *value = hide_in_mca(value);
    }
}

/// Hides the list of variables among Open MPI's `key=value` settings.
fn hide_in_mca(text: &str) -> String {
    let hidden = format!("$key={HIDDEN}$next");
    MCA_ENV_LIST_SETTING.replace(text, hidden).into()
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

/// Puts the starter's own `arguments`, each quoted, back into a command in which they were hidden.
pub fn with_arguments_shown(command: &str, arguments: &[String]) -> String {
    let hidden = hide_in_options(arguments.iter().map(String::as_str)).join(" ");
    command.replacen(&hidden, &arguments.join(" "), 1)
}

/// Hides the values in a starter's `-x NAME=value`, `-genv NAME value` and lists of variables.
fn hide_in_options<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut words = words.peekable();
    let mut shown = Vec::new();
    while let Some(option) = words.next() {
        if let Some((SRUN_EXPORT, list)) = unquoted(option).split_once('=')
            && lists_a_secret(list)
        {
            while words
                .next_if(|word| !unquoted(word).starts_with('-'))
                .is_some()
            {}
            shown.push(format!("'{SRUN_EXPORT}={HIDDEN}'"));
            continue;
        }
        shown.push(option.to_owned());
        if option == SRUN_EXPORT || option == MCA_ENV_LIST {
            let list: Vec<&str> =
                std::iter::from_fn(|| words.next_if(|word| !unquoted(word).starts_with('-')))
                    .collect();
            if lists_a_secret(&list.join(" ")) {
                shown.push(format!("'{HIDDEN}'"));
            } else {
                shown.extend(list.into_iter().map(String::from));
            }
        }
        if !ENV_OPTIONS.contains(&option) {
            continue;
        }
        let setting: Vec<&str> =
            std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-'))).collect();
        let setting = setting.join(" ");
        let name = unquoted(&setting).split(['=', ' ']).next();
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

/// Whether a list such as `ALL,A=1` or `A=1;B` gives a value to any but a tuning variable.
fn lists_a_secret(list: &str) -> bool {
    let items = unquoted(list).split([',', ';']);
    let mut assignments = items.filter_map(|item| item.split_once('='));
    assignments.any(|(name, _)| !is_tuning_variable(name))
}

/// The start of a shell's word, without the quote that opens it.
fn unquoted(word: &str) -> &str {
    word.trim_start_matches(['\'', '"'])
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
    fn lists_of_variables_are_hidden_if_they_set_a_secret() {
        for (entry, stored, shown) in [
            (
                STARTER_ARGUMENTS,
                "--export=ALL,LM=a b -v",
                "'--export=<hidden>' -v",
            ),
            (
                STARTER_ARGUMENTS,
                "--export ALL,LM=a -v",
                "--export '<hidden>' -v",
            ),
            (
                STARTER_ARGUMENTS,
                "--export=ALL,UCX_TLS=tcp",
                "--export=ALL,UCX_TLS=tcp",
            ),
            (
                STARTER_ARGUMENTS,
                "--mca mca_base_env_list LM=a;B",
                "--mca mca_base_env_list '<hidden>'",
            ),
            (
                MCA,
                "btl=self mca_base_env_list=LM=a b pml=ob1",
                "btl=self mca_base_env_list=<hidden> pml=ob1",
            ),
        ] {
            let mut value = stored.to_owned();
            for _ in 0..2 {
                hide_in_entry(entry, &mut value, &[]);
                assert_eq!(value, shown);
            }
        }
        let command = "/srun '--export=ALL,LM=a' --mca mca_base_env_list 'LM=a b' -n 2 /app";
        assert_eq!(
            hide_in_command(command, &Setup::default()),
            "/srun '--export=<hidden>' --mca mca_base_env_list '<hidden>' -n 2 /app"
        );
        assert!(!is_tuning_variable("OMPI_MCA_mca_base_env_list"));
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
