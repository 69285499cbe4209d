//! The launch of a user's program: its folder, its result files and its `verify`.

use std::time::Duration;

use super::keep::kept_files;
use super::setback::Setback;
use super::start::{Attempt, Ran, unless_stopped};
use crate::experiment::settings::{Program, fill};
use crate::launch::outcome::{
    Exit, FileFault, Findings, Outcome, Scanner, Tap, judge, result_file_names, shows_full_disk,
};
use crate::launch::process::{on_thread, sleep_awake};
use crate::launch::starters::Tripwire;
use crate::launch::workplace::{OutputCopy, VerifyError, Workplace, verify};

/// All that needs the whole of a program's output.
struct OutputReaders {
    scanner: Scanner,
    /// Only a program with `verify` has one.
    copy: Option<OutputCopy>,
}

impl Tap for OutputReaders {
    fn take(&mut self, bytes: &[u8]) {
        self.scanner.push(bytes);
        if let Some(copy) = &mut self.copy {
            copy.take(bytes);
        }
    }
}

/// Runs a program in a fresh folder, and judges it by all that it wrote.
pub async fn launch_program(attempt: &Attempt<'_>, program: &Program) -> Result<Outcome, Setback> {
    let job = attempt.job;
    let workplace = prepare_workplace(attempt, program).await?;
    let words: Vec<String> = (program.args.iter())
        .map(|word| fill(word, &job.order.point))
        .collect();
    let (mut ran, copy) = start(attempt, program, &workplace, &words).await?;

    // A full disk cuts files short, and a program need not notice.
    let rests_on_files = copy.is_some() || !result_file_names(program).is_empty();
    let copied_bytes = copy.as_ref().map_or(0, |copy| copy.written_bytes);
    if rests_on_files && workplace.is_on_full_disk() {
        return Err(Setback::DiskFull(workplace.give_up(0)));
    }
    // A launch that has used up its time gets no more for its files.
    let mut has_file_in_doubt = false;
    if !matches!(ran.evidence.exit, Exit::TimedOut(_)) {
        has_file_in_doubt = read_result_files(attempt, program, &workplace, &mut ran).await?;
    }
    if let Some(copy) = copy.filter(|_| ran.evidence.exit.is_success()) {
        let folder = workplace.path();
        match verify(
            &program.verify,
            job,
            attempt.tag,
            &folder,
            copy,
            attempt.signals,
        )
        .await
        {
            Ok(check) => ran.evidence.verified = Some(check),
            Err(VerifyError::Stopped) => return Err(Setback::Stopped),
            Err(VerifyError::DiskFull) => {
                return Err(Setback::DiskFull(workplace.give_up(copied_bytes)));
            }
        }
    }

    let judgement = judge(Some(program), &ran.evidence, &ran.log);
    let has_failed = judgement.failure.is_some();
    // Libraries print the same words when they lack shared memory or inotify watches, and go on.
    let is_in_doubt = has_failed || has_file_in_doubt;
    if is_in_doubt && shows_full_disk(&ran.log) || has_failed && workplace.is_on_full_disk() {
        return Err(Setback::DiskFull(workplace.give_up(0)));
    }
    let mut outcome = attempt.outcome(ran, judgement, &words);
    outcome.kept_files = kept_files(attempt, &workplace).await?;
    if has_failed {
        outcome.note_folder(workplace.keep(&job.experiment).as_deref());
    }
    Ok(outcome)
}

async fn prepare_workplace(attempt: &Attempt<'_>, program: &Program) -> Result<Workplace, Setback> {
    let job = attempt.job;
    let program = program.clone();
    let point = job.order.point.clone();
    let mut workplace = Workplace::of(&job.spool, attempt.tag);
    let filling = on_thread(move |_| {
        let filled = workplace.fill(&program, &point);
        (workplace, filled)
    });
    match unless_stopped(attempt, filling).await {
        Ok((workplace, Ok(()))) => Ok(workplace),
        Ok((workplace, Err(error))) if error.is_disk_full() => {
            Err(Setback::DiskFull(workplace.give_up(0)))
        }
        Ok((_, Err(error))) => Err(Setback::Refused(error.to_string())),
        Err(stopped) => {
            // The process may end before the thread has finished a large copy.
            Workplace::of(&job.spool, attempt.tag).remove();
            Err(stopped)
        }
    }
}

/// Runs the program and searches its output. It also gives the copy of that for `verify`.
async fn start(
    attempt: &Attempt<'_>,
    program: &Program,
    workplace: &Workplace,
    words: &[String],
) -> Result<(Ran, Option<OutputCopy>), Setback> {
    let tripwire = attempt.job.tripwire();
    let mut command = attempt.job.command(attempt.tag, tripwire);
    command.args(&attempt.wrapper_words);
    attempt.add_executable(&mut command);
    command.args(words);
    command.current_dir(workplace.path());

    let mut scanner = Scanner::new(program, None);
    let signs = tripwire.map_or(&[][..], |tripwire| tripwire.signs);
    for sign in signs {
        scanner.look_for_phrase(sign);
    }
    let has_verify = !program.verify.is_empty();
    let copy = has_verify.then(|| OutputCopy::create(workplace.output_path()));
    let (mut ran, readers) = attempt
        .start(command, OutputReaders { scanner, copy })
        .await?;

    let output = unless_stopped(attempt, on_thread(|_| readers.scanner.finish())).await?;
    if let Some(tripwire) = tripwire
        && signs.iter().any(|sign| output.has_phrase(sign))
    {
        ran.evidence.lasting_failure = Some(other_mpi(attempt, tripwire));
    }
    ran.evidence.findings = Some(Findings {
        output,
        ..Findings::default()
    });
    Ok((ran, readers.copy))
}

fn other_mpi(attempt: &Attempt, tripwire: &Tripwire) -> String {
    let job = attempt.job;
    format!(
        "it was built for another MPI ({}) than its launcher starts, and would run as {} worlds \
         of one rank: {}",
        tripwire.library, job.order.point.placement.ranks, tripwire.remedy
    )
}

/// Adds the program's result files to the evidence. Each may take as long as the launch's timeout.
///
/// It tells whether one of them ends where a full disk could have cut it off.
async fn read_result_files(
    attempt: &Attempt<'_>,
    program: &Program,
    workplace: &Workplace,
    ran: &mut Ran,
) -> Result<bool, Setback> {
    let mut has_file_in_doubt = false;
    let order = &attempt.job.order;
    let evidence = &mut ran.evidence;
    for name in result_file_names(program) {
        let file = workplace.result_file(name, program, &order.point);
        let reading_in_time = async {
            tokio::select! {
                reading = on_thread(|is_awaited| file.read(is_awaited)) => reading,
                () = sleep_awake(Duration::from_secs_f64(order.timeout)) => Err(FileFault::TooSlow),
            }
        };
        let findings = match unless_stopped(attempt, reading_in_time).await? {
            Ok(reading) => {
                evidence.files.insert(name.into(), reading.excerpt);
                has_file_in_doubt |= reading.ends_with_a_block;
                Ok(reading.findings)
            }
            Err(fault) => Err(fault),
        };
        let all_findings = evidence.findings.get_or_insert_default();
        all_findings.files.insert(name.into(), findings);
    }
    Ok(has_file_in_doubt)
}
