//! Reads the options among a launcher's `sbatch_args` that ranksweep has to reckon with.

/// The short forms of those options.
const SHORT_FORMS: [(&str, &str); 12] = [
    ("chdir", "-D"),
    ("clusters", "-M"),
    ("constraint", "-C"),
    ("core-spec", "-S"),
    ("exclude", "-x"),
    ("extra-node-info", "-B"),
    ("job-name", "-J"),
    ("nodes", "-N"),
    ("output", "-o"),
    ("partition", "-p"),
    ("qos", "-q"),
    ("time", "-t"),
];

/// The options that ranksweep gives itself, since it could not follow or size a job otherwise.
pub const OVERRIDDEN_OPTIONS: [&str; 4] = ["job-name", "nodes", "chdir", "output"];

/// The options of `sbatch` and `srun` that say how a core's hardware threads are used. Slurm takes
/// only one of them.
pub const THREAD_OPTIONS: [&str; 4] = [
    "threads-per-core",
    "hint",
    "ntasks-per-core",
    "extra-node-info",
];

/// Finds the last value of an option, as `--name=value`, `--name value`, `-n value` or `-nvalue`.
pub fn option_value<'a>(words: &'a [String], name: &str) -> Option<&'a str> {
    let long = format!("--{name}");
    let short = SHORT_FORMS.iter().find(|&&(known, _)| known == name);
    let short = short.map(|&(_, short)| short);
    words.iter().enumerate().rev().find_map(|(index, word)| {
        if *word == long || Some(word.as_str()) == short {
            return words.get(index + 1).map(String::as_str);
        }
        match word.strip_prefix(&long) {
            Some(rest) => rest.strip_prefix('='),
            None => word.strip_prefix(short?),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_found_in_each_form_and_the_last_wins() {
        for line in [
            "--time=5",
            "--time 5",
            "-t 5",
            "-t5",
            "-t9 --time=5 --time-min=1",
        ] {
            let words: Vec<String> = line.split(' ').map(Into::into).collect();
            assert_eq!(option_value(&words, "time"), Some("5"), "{line}");
            assert_eq!(option_value(&words, "mem"), None);
        }
    }
}
