//! Decides whether a launch passed.

use ranksweep_protocol::records::{self, DecodeError};
use ranksweep_protocol::{Check, Measurement};

use super::cause::stop_cause;
use super::evidence::{Evidence, Exit};
use super::findings::Findings;
use super::results::as_it_reads;
use super::startup::rejected_algorithm;
use super::table::{Row, read_table};
use super::{metrics, self_report};
use crate::experiment::settings::Program;

pub struct JudgedLaunch {
    /// As much as the launch reported.
    pub measurement: Measurement,
    /// The rows of its table, if its program prints one. One that ended early has none,
    /// since its last line may be cut off.
    pub rows: Vec<Row>,
    /// What the reader of the report should know of it.
    pub notes: Vec<String>,
    /// Why it failed, if it did. Of several reasons, this is the one that explains the others.
    pub failure: Option<String>,
}

/// Judges a launch of a program, or with `None` of a kernel of the worker.
pub fn judge(program: Option<&Program>, evidence: &Evidence, log: &str) -> JudgedLaunch {
    let nothing = Findings::default();
    let findings = evidence.findings.as_ref().unwrap_or(&nothing);
    let program = program.map(|program| as_it_reads(program, findings));
    let program = program.as_deref();
    let decoded = records::decode(evidence.records.iter().map(String::as_str));
    let bad_records = match &decoded {
        Err(DecodeError::Nothing) if program.is_some() => None,
        _ => fault_in_records(&decoded, evidence.ranks),
    };
    let has_whole_result = program.is_none() && decoded.is_ok();
    let mut measurement = decoded.unwrap_or_default();
    if let Some(program) = program {
        measurement
            .checks
            .extend(self_report::rejections(program, findings));
    }
    let missing_metric =
        program.and_then(|program| metrics::complete(&mut measurement, program, evidence).err());
    let table = program.map_or(Ok(Vec::new()), |program| read_table(program, findings));
    let notes = program.map(|program| {
        let mut notes = metrics::notes_on_many_matches(program, &measurement);
        notes.extend(self_report::notes(program, findings, evidence.ranks));
        notes
    });
    let failed_check = measurement.checks.iter().find(|check| !check.passed);
    let failed_check = failed_check.map(describe_failed);
    let mut early_stop = stop_cause(evidence.exit, log);
    if let (Some(cause), Exit::TimedOut(_)) = (&mut early_stop, evidence.exit)
        && has_whole_result
    {
        *cause += ", although it had given its whole result: MPI may have hung as it ended";
    }

    // The worker exits with 1 after a failed check, while a crashed program merely fails `expect`.
    let wrong_ending = match program {
        Some(_) => early_stop.or(failed_check),
        None => failed_check.or(early_stop),
    };
    let failure = (evidence.lasting_failure.clone())
        .or(wrong_ending)
        .or(bad_records)
        .or_else(|| rejected_algorithm(log))
        .or(table.as_ref().err().map(ToString::to_string))
        .or(missing_metric.map(|missing| missing.to_string()))
        .or_else(|| reading_without_value(&measurement));
    JudgedLaunch {
        measurement,
        rows: table
            .ok()
            .filter(|_| evidence.exit.is_success())
            .unwrap_or_default(),
        notes: notes.unwrap_or_default(),
        failure,
    }
}

fn fault_in_records(decoded: &Result<Measurement, DecodeError>, ranks: u32) -> Option<String> {
    match decoded {
        Ok(measurement) if measurement.ranks == ranks => None,
        Ok(measurement) => Some(format!(
            "it ran on {} ranks where {ranks} were asked for",
            measurement.ranks
        )),
        Err(error @ DecodeError::SeveralWorlds) => Some(format!(
            "{error}: it was built for another MPI than its launcher's"
        )),
        Err(error) => Some(error.to_string()),
    }
}

fn reading_without_value(measurement: &Measurement) -> Option<String> {
    let mut readings = measurement.readings.iter();
    let name = &readings
        .find(|reading| !reading.value.is_some_and(f64::is_finite))?
        .name;
    Some(format!("its metric `{name}` is not a finite number"))
}

fn describe_failed(check: &Check) -> String {
    let detail = check.detail.as_deref().unwrap_or("no detail");
    let figures = match (check.expected, check.observed) {
        (Some(expected), Some(observed)) => format!(" (expected {expected}, observed {observed})"),
        (Some(expected), None) => format!(" (expected {expected}, observed no finite number)"),
        (None, _) => String::new(),
    };
    format!("check `{}` failed: {detail}{figures}", check.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_hangs_after_its_result_fails_and_says_so() {
        let failure_of = |records| {
            let evidence = Evidence {
                exit: Exit::TimedOut(5.0),
                ranks: 0,
                wall: 5.0,
                records,
                files: Default::default(),
                verified: None,
                lasting_failure: None,
                findings: None,
            };
            judge(None, &evidence, "").failure.unwrap()
        };
        let whole = records::encode(&Measurement::default());
        assert_eq!(failure_of(whole[..1].to_vec()), "it timed out after 5 s");
        assert!(failure_of(whole).ends_with("MPI may have hung as it ended"));
    }
}
