//! The entries of a launch's provenance that other code looks for.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::text::digest;
use crate::experiment::settings::{MetricSource, Program, RowSource};

/// Settings and surroundings that could explain a difference, by name.
pub type Provenance = BTreeMap<String, String>;

/// The path of the launched binary.
pub const BINARY: &str = "binary";
/// The SHA-256 of the launched binary.
pub const BINARY_HASH: &str = "binary_sha256";
/// Fingerprints of the binary's shared libraries, and of what is put in a program's folder.
pub const LIBRARIES_HASH: &str = "libraries_hash";
pub const INPUTS_HASH: &str = "inputs_hash";
/// The value of [`LIBRARIES_HASH`] for a script, which may start anything.
pub const OF_A_SCRIPT: &str = "not known of a script";
/// A program's arguments, with their placeholders.
pub const PROGRAM_ARGUMENTS: &str = "program_args";
/// How a program's metrics and `expect` are read.
pub const PROGRAM_PATTERNS: &str = "program_patterns";
/// The variables that the launcher and the experiment set.
pub const ENV: &str = "env";
/// The tuning variables that came from ranksweep's own environment, or from a module.
pub const INHERITED_ENV: &str = "inherited_env";
/// The Open MPI settings that ranksweep gave.
pub const MCA: &str = "mca";
/// The Open MPI settings that came from the site's file and the user's.
pub const MCA_FILES: &str = "mca_files";
/// What the hosts answered to the launcher's `probe`.
pub const PROBE: &str = "probe";
/// How the ranks' hosts and cores differed from the plan. It is absent if they did not.
pub const PLACEMENT: &str = "placement";
/// It is `together` for a point that shared its launch, and absent for one that had its own.
pub const LAUNCHED: &str = "launched";
/// The launcher's `args`.
pub const STARTER_ARGUMENTS: &str = "starter_args";

/// The full hash of the commit that a program was built from, and the first line of its message.
pub const COMMIT: &str = "commit";
pub const COMMIT_SUBJECT: &str = "commit_subject";
/// The page of its repository, where that is known.
pub const REPOSITORY: &str = "repository";
/// How long the build took, and the end of its log.
pub const BUILD_TIME: &str = "build_time";
pub const BUILD_LOG: &str = "build_log";
/// Why the build failed. It is absent if it did not.
pub const BUILD_FAILURE: &str = "build_failure";
/// The commands of a build, with their flags.
pub const BUILD_COMMANDS: &str = "build_commands";
/// The variables that chose a build's compilers and flags, and the versions of those compilers.
pub const BUILD_ENV: &str = "build_env";
pub const COMPILER: &str = "compiler";

/// Whether an entry differs between any two builds, and so explains nothing.
pub fn is_incidental(name: &str) -> bool {
    [BUILD_TIME, BUILD_LOG].contains(&name)
}

/// Whether the absence of an entry means "not known" rather than "not set".
///
/// Results of earlier releases lack these entries, and later ones always have them. An entry of
/// this kind that only one side has is therefore no difference.
pub fn is_unknown_when_absent(name: &str) -> bool {
    [
        PROGRAM_ARGUMENTS,
        PROGRAM_PATTERNS,
        INHERITED_ENV,
        MCA_FILES,
        LIBRARIES_HASH,
        INPUTS_HASH,
    ]
    .contains(&name)
}

/// The entries that say how a program is called and read. They are the same for all its points.
pub fn program_provenance(program: &Program) -> Provenance {
    let arguments = shlex::try_join(program.args.iter().map(String::as_str))
        .unwrap_or_else(|_| program.args.join(" "));
    Provenance::from([
        (PROGRAM_ARGUMENTS.into(), or_nothing(arguments)),
        (PROGRAM_PATTERNS.into(), patterns(program)),
    ])
}

/// The value of [`PROGRAM_PATTERNS`].
pub fn patterns(program: &Program) -> String {
    let Some(reader) = &program.reader else {
        return own_patterns(program);
    };
    // Its patterns fill a page, and all that matters here is whether they have changed.
    format!("reader {reader} #{}", digest(&own_patterns(program), 6))
}

fn own_patterns(program: &Program) -> String {
    let expectation = program.expect.iter().map(|text| {
        let place = program.expect_file.as_deref().unwrap_or("the output");
        format!("expect: '{text}' in {place}")
    });
    let of_rows = program.rows.as_ref().map_or(&[][..], |rows| &rows.metrics);
    let sources = program.metrics.iter();
    let metrics = sources
        .filter(|source| !of_rows.contains(&source.name))
        .map(describe_source);
    let rows = program.rows.iter().map(describe_rows);
    let rejections = program.self_report.reject.iter();
    let rejections = rejections.map(|rule| format!("reject: '{}'", rule.statement.pattern));
    let results = program
        .results
        .iter()
        .map(|name| format!("results: {name}"));
    let scales = program.metrics.iter().flat_map(describe_scale);
    let parts = rows.chain(metrics).chain(expectation).chain(rejections);
    or_nothing(parts.chain(results).chain(scales).join("; "))
}

/// Gives an entry that is always recorded a value even when there is nothing to say.
pub fn or_nothing(value: String) -> String {
    if value.is_empty() {
        "none".into()
    } else {
        value
    }
}

fn describe_rows(source: &RowSource) -> String {
    let layouts = source.layouts.iter();
    let of_layouts = layouts.filter_map(|layout| {
        Some(format!(
            "{}' below '{}",
            layout.pattern.as_ref()?,
            layout.header
        ))
    });
    let patterns = source
        .patterns
        .iter()
        .cloned()
        .chain(of_layouts)
        .join("' or '");
    let sections = source.sections.iter();
    let sections = sections
        .map(|section| format!(" under '{section}'"))
        .join("");
    let place = source.file.as_deref().unwrap_or("the output");
    let keys = source.keys.join(", ");
    format!("rows: '{patterns}'{sections} in {place}, by {keys}")
}

fn describe_scale(source: &MetricSource) -> impl Iterator<Item = String> {
    let name = &source.name;
    let exceptions = source.scale.exceptions.iter();
    let exceptions = exceptions.map(move |(statement, factor)| {
        format!("{name}: times {factor} if '{}'", statement.pattern)
    });
    exceptions.chain(
        source
            .scale
            .factor
            .map(|factor| format!("{name}: times {factor}")),
    )
}

fn describe_source(source: &MetricSource) -> String {
    let name = &source.name;
    let Some(pattern) = &source.pattern else {
        return format!("{name}: its record");
    };
    let take = format!("{:?}", source.take).to_lowercase();
    let place = source.file.as_deref().unwrap_or("the output");
    format!("{name}: {take} of '{pattern}' in {place}")
}
