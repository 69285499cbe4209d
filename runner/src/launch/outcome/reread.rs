//! Judges a stored launch again, by other patterns than it ran with.

use itertools::Itertools;

use super::evidence::Evidence;
use super::excerpt;
use super::findings::{FileFault, Findings, NumberFault, TextFindings};
use super::finished::Outcome;
use super::judge::judge;
use super::provenance::{PROGRAM_PATTERNS, patterns};
use super::scanner::{Scanner, result_file_names};
use crate::experiment::settings::{Program, Take};

/// Format 2 marked a binary that changed by nothing but the end of the launch's failure.
const CHANGED_BINARY_IN_FORMAT_2: &str = " changed while it ran";

/// How much of a launch's output a second reading had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Whole,
    /// A text was cut. Its values are those of the first reading, or are certain from its ends.
    Part,
}

/// Why what is stored of a launch cannot tell what the settings now ask.
#[derive(Debug, thiserror::Error)]
pub enum RereadError {
    #[error(
        "only the start and the end of {place} are stored, not the whole, \
         and '{wanted}' may be in what was cut"
    )]
    Cut { place: String, wanted: String },
    #[error("its file `{0}` was not stored, since the settings did not name it then")]
    FileNotStored(String),
    #[error("it ran without `verify`, which needs the launch's folder")]
    NotVerified,
}

/// Judges a program's launch again by `program`. After an error, the outcome is as it was.
///
/// A failure that lies outside the output stands, such as a crash or a binary that changed.
pub fn reread(program: &Program, outcome: &mut Outcome) -> Result<Basis, RereadError> {
    let Some(evidence) = &outcome.evidence else {
        return Ok(Basis::Whole);
    };
    let mut basis = Basis::Whole;
    if !has_lasting_failure(outcome, evidence) {
        if !program.verify.is_empty() && evidence.verified.is_none() {
            return Err(RereadError::NotVerified);
        }
        let mut rereader = Rereader { program, basis };
        let evidence = Evidence {
            findings: Some(rereader.findings(outcome, evidence)?),
            ..evidence.clone()
        };
        basis = rereader.basis;
        let mut judgement = judge(Some(program), &evidence, outcome.output());
        judgement.measurement.hosts = std::mem::take(&mut outcome.measurement.hosts);
        outcome.measurement = judgement.measurement;
        outcome.rows = judgement.rows;
        outcome.notes = judgement.notes;
        outcome.failure = judgement.failure;
    }
    outcome
        .provenance
        .insert(PROGRAM_PATTERNS.into(), patterns(program));
    Ok(basis)
}

fn has_lasting_failure(outcome: &Outcome, evidence: &Evidence) -> bool {
    let failure = outcome.failure.as_deref().unwrap_or_default();
    let is_format_2 = evidence.findings.is_none();
    !evidence.exit.is_success()
        || evidence
            .verified
            .as_ref()
            .is_some_and(|check| !check.passed)
        || evidence.lasting_failure.is_some()
        || is_format_2 && failure.ends_with(CHANGED_BINARY_IN_FORMAT_2)
}

struct Rereader<'a> {
    program: &'a Program,
    basis: Basis,
}

impl Rereader<'_> {
    /// Searches the stored output and files for all that the program now asks.
    fn findings(
        &mut self,
        outcome: &Outcome,
        evidence: &Evidence,
    ) -> Result<Findings, RereadError> {
        let first_reading = evidence.findings.as_ref();
        let first_of = |file| first_reading.map(|findings| findings.of(file));
        let mut findings = Findings {
            output: self.search(None, outcome.output(), first_of(None).and_then(Result::ok))?,
            ..Findings::default()
        };
        for name in result_file_names(self.program) {
            let first = first_of(Some(name));
            let reading = match (evidence.files.get(name), first) {
                (Some(text), _) => Ok(self.search(Some(name), text, first.and_then(Result::ok))?),
                (None, Some(Err(fault))) if *fault != FileFault::NotStored => Err(fault.clone()),
                // Format 2 does not tell a file that was missing from one that was not asked for.
                (None, None) if outcome.failure.is_some() => Err(FileFault::NotStored),
                (None, _) => return Err(RereadError::FileNotStored(name.into())),
            };
            findings.files.insert(name.into(), reading);
        }
        Ok(findings)
    }

    /// Searches one stored text. `first_reading` is what was found in the whole of it.
    fn search(
        &mut self,
        file: Option<&str>,
        stored: &str,
        first_reading: Option<&TextFindings>,
    ) -> Result<TextFindings, RereadError> {
        let scan = |text: &str| {
            let mut scanner = Scanner::new(self.program, file);
            scanner.push(text.as_bytes());
            scanner.finish()
        };
        let Some(ends) = excerpt::ends(stored) else {
            return Ok(scan(stored));
        };
        let unread = TextFindings::default();
        let pieces = Pieces {
            head: scan(ends.head),
            tail: scan(ends.tail),
            whole: first_reading.unwrap_or(&unread),
        };
        let findings = pieces.certain(file.unwrap_or("its output"))?;
        if findings != unread {
            self.basis = Basis::Part;
        }
        Ok(findings)
    }
}

/// What is known of a text that was cut.
struct Pieces<'a> {
    /// What today's patterns find before the cut.
    head: TextFindings,
    /// What they find after it.
    tail: TextFindings,
    /// What the patterns of the time found in all of it.
    whole: &'a TextFindings,
}

impl Pieces<'_> {
    /// Gives the findings for the whole text, unless the part that was cut could change one.
    fn certain(self, place: &str) -> Result<TextFindings, RereadError> {
        let cut = |wanted: &str| RereadError::Cut {
            place: place.into(),
            wanted: wanted.into(),
        };
        let mut findings = TextFindings::default();
        for (in_head, in_tail) in self.head.numbers.iter().zip(&self.tail.numbers) {
            let query = &in_head.query;
            let at_its_end = match query.take {
                Take::First => Some(in_head),
                Take::Last => Some(in_tail),
                Take::Median | Take::Min | Take::Max | Take::Only => None,
            };
            let at_its_end = at_its_end.filter(|end| end.matches != Err(NumberFault::NoMatch));
            let finding = self.whole.number(query).or(at_its_end);
            findings
                .numbers
                .push(finding.ok_or_else(|| cut(&query.pattern))?.clone());
        }
        if let Some(in_head) = &self.head.rows {
            let in_whole = self.whole.rows.clone();
            let in_whole = in_whole.filter(|finding| finding.source == in_head.source);
            findings.rows =
                Some(in_whole.ok_or_else(|| cut(&in_head.source.all_patterns().join("|")))?);
        }
        for (in_head, in_tail) in self.head.statements.iter().zip(&self.tail.statements) {
            let statement = &in_head.statement;
            let in_an_end = [in_head, in_tail]
                .into_iter()
                .find(|end| end.quote.is_some());
            let in_an_end = in_an_end.filter(|_| statement.count.is_none());
            let finding = self.whole.statement(statement).or(in_an_end);
            findings
                .statements
                .push(finding.ok_or_else(|| cut(&statement.pattern))?.clone());
        }
        for (phrase, &is_in_head) in &self.head.phrases {
            let is_in_ends = is_in_head || self.tail.has_phrase(phrase);
            let in_whole = self.whole.phrases.get(phrase).copied();
            let is_present = in_whole.or(is_in_ends.then_some(true));
            findings
                .phrases
                .insert(phrase.clone(), is_present.ok_or_else(|| cut(phrase))?);
        }
        Ok(findings)
    }
}
