//! The words in which tables say how a run ended.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunState {
    Passed,
    Failed,
    /// It has not run, or not to its end yet, so it says nothing of its benchmark.
    NotRun,
}

impl RunState {
    /// Reads the words of people, test runners and schedulers. Any other is never taken as good.
    pub fn parse(cell: &str) -> Option<Self> {
        let words = cell.to_lowercase().replace(['_', '-', ' '], "");
        // Slurm writes `CANCELLED by 1000`, and `CANCELLED+` in a narrow column.
        if words.starts_with("cancel") {
            return Some(Self::Failed);
        }
        match words.as_str() {
            "" | "pass" | "passed" | "ok" | "good" | "success" | "successful" | "succeeded"
            | "complete" | "completed" | "done" | "finished" | "valid" | "true" | "yes" => {
                Some(Self::Passed)
            }
            "fail" | "failed" | "failure" | "xfail" | "error" | "err" | "errored" | "timeout"
            | "timedout" | "timelimit" | "deadline" | "oom" | "outofmemory" | "nodefail"
            | "bootfail" | "preempted" | "killed" | "crash" | "crashed" | "segfault" | "abort"
            | "aborted" | "dnf" | "invalid" | "false" | "no" => Some(Self::Failed),
            "skip" | "skipped" | "notrun" | "pending" | "queued" | "running" | "dropped" => {
                Some(Self::NotRun)
            }
            _ => None,
        }
    }
}
