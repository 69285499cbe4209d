//! Every limit on input, each set well above real use. `docs/limits.md` lists them for users.

/// An experiment's or a settings file's text.
pub const SOURCE_BYTES: usize = 1 << 20;
/// The files that the settings include, directly or through others.
pub const INCLUDED_FILES: usize = 100;
/// A text's commas, dots, equals signs and opening brackets: each can cost a parser 2 kB.
pub const SOURCE_MARKS: usize = 50_000;
/// Points in an experiment, and combinations before `exclude`.
pub const POINTS: usize = 20_000;
pub const COMBINATIONS: usize = 200_000;
pub const LAUNCHES_PER_POINT: u32 = 1_000;
pub const LAUNCHES_PER_EXPERIMENT: u64 = 250_000;
pub const LAUNCHES_PER_BISECTION: u32 = 10_000;
pub const RANKS: u32 = 1 << 20;
/// Ranks on one host, as a multiple of its cores.
pub const RANKS_PER_CORE: u32 = 32;
pub const EXPRESSION_DEPTH: usize = 64;
pub const EXPRESSION_BYTES: usize = 4_096;
/// The values and operators in all expressions, times the combinations that they are worked out for.
pub const EXPRESSION_STEPS: usize = 4_000_000;
/// `[[require]]` tables in an experiment.
pub const REQUIREMENTS: usize = 2_000;
/// The values and operators in all their `where`s, times the experiment's points.
pub const REQUIREMENT_STEPS: usize = 40_000_000;
/// Their verdicts: one for each requirement at each point that it covers.
pub const REQUIREMENT_VERDICTS: usize = 100_000;
/// Names, label keys and label values.
pub const NAME_CHARS: usize = 200;
pub const LABELS: usize = 64;
/// An experiment's priority, either way from zero.
pub const PRIORITY: i64 = 1_000;

/// One of a program's templates, which are stored with each experiment that runs it.
pub const TEMPLATE_BYTES: usize = 16 << 20;
/// What is kept of a launch's output: half from its start, half from its end.
pub const LOG_BYTES: usize = 1 << 20;
/// Matches of a pattern that are kept as samples.
pub const SAMPLES: usize = 1_000;
/// Matches of a pattern whose median is taken.
pub const MEDIAN_MATCHES: usize = 4_000_000;
/// The rows of the table that one launch prints, and the distinct rows of a whole experiment.
pub const ROWS_PER_LAUNCH: usize = 10_000;
pub const ROWS_PER_EXPERIMENT: usize = 100_000;
/// The output of a program that has a `verify` command.
pub const VERIFIED_BYTES: u64 = 4 << 30;
/// The folders of failed launches that one spool keeps, and what they take together.
pub const KEPT_FOLDERS: usize = 20;
pub const KEPT_BYTES: u64 = 1 << 30;
/// The files that `keep` stores, and what they take together.
pub const FILES_PER_LAUNCH: usize = 1_024;
pub const FILE_BYTES_PER_LAUNCH: u64 = 64 << 20;
pub const FILES_PER_EXPERIMENT: usize = 20_000;
pub const FILE_BYTES_PER_EXPERIMENT: u64 = 1 << 30;
/// The builds that one spool keeps when no experiment needs them, and what they take together.
pub const KEPT_BUILDS: usize = 100;
pub const KEPT_BUILD_BYTES: u64 = 20 << 30;
/// The copies of repositories that a data folder keeps beyond those in use, and their size together.
pub const KEPT_REPOSITORIES: usize = 20;
pub const KEPT_REPOSITORY_BYTES: u64 = 20 << 30;
/// The commits of one range, along first parents.
pub const COMMITS_PER_RANGE: u64 = 10_000;
/// The commits that one backfill queues, and the points of them all.
pub const COMMITS_PER_BACKFILL: usize = 1_000;
pub const POINTS_PER_BACKFILL: usize = 100_000;
/// Seconds for one git command, which may be the first clone of a large repository.
pub const GIT_SECONDS: f64 = 1800.0;
/// Points that are measured `together` in one launch. More get further launches.
pub const POINTS_PER_LAUNCH: usize = 256;

/// How often a launch is tried again when the cluster, not the launch, failed.
pub const RETRIES: u32 = 3;
/// The hosts of a scheduler's job that works through pairs of them.
pub const HOSTS_PER_JOB_OF_PAIRS: usize = 128;

/// The experiments in one HTML report.
pub const EXPERIMENTS_PER_REPORT: usize = 50;
/// The points of one experiment in an HTML report or a published site.
pub const POINTS_PER_REPORT: u32 = 20_000;
/// The data in an HTML report, and one answer in a published site.
pub const SNAPSHOT_BYTES: usize = 64 << 20;
/// The points of an experiment that have pages of their own in either.
pub const SNAPSHOT_POINTS: usize = 500;
/// The experiments whose reports a published site has.
pub const PUBLISHED_EXPERIMENTS: usize = 500;
/// The points in one figure.
pub const FIGURE_POINTS: usize = 2_000;

/// Rows in one page of a list.
pub const PAGE_ROWS: u32 = 1_000;

/// A file of outside history, and one experiment in an archive.
pub const IMPORT_BYTES: usize = 32 << 20;
pub const ARCHIVE_LINE_BYTES: usize = 64 << 20;
/// What a file of outside history may hold.
pub const IMPORT_VALUES: usize = 3_000_000;
pub const IMPORT_SERIES: usize = 100_000;
pub const IMPORT_MACHINES: usize = 1_000;
pub const IMPORT_COLUMNS: usize = 2_000;
pub const IMPORT_RUNS_PER_DATE: usize = 60_000;
/// Its different sets of labels and of parameters, written out with their names.
pub const IMPORT_NAME_BYTES: usize = 96 << 20;
/// A note, or the reason for an exclusion.
pub const NOTE_CHARS: usize = 2_000;
/// Values in a history that is given to `ranksweep changes`.
pub const HISTORY_VALUES: usize = 1_000_000;
/// Seconds for one launch.
pub const TIMEOUT: f64 = 30.0 * 86_400.0;
/// Any duration in the settings, in seconds.
pub const SETTINGS_SECONDS: f64 = 1e9;
/// The text of all the points of an experiment together.
pub const PLAN_BYTES: usize = 32 << 20;

/// How far back `against` looks among the experiments that have its labels and one of its points.
pub const BASELINE_CONTENDERS: u32 = 100;

/// The earlier definitions of a program among which another program of its name is looked for.
pub const NAMESAKES: u32 = 50;

/// The ranks whose times one profile lists. All ranks count in its totals.
pub const RANKS_IN_PROFILE: usize = 64;
