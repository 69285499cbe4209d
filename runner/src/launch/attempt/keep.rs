//! Takes the files that a launch's program and wrapper want kept.

use super::setback::Setback;
use super::start::{Attempt, unless_stopped};
use crate::experiment::settings::fill;
use crate::launch::outcome::KeptFile;
use crate::launch::process::on_thread;
use crate::launch::workplace::{Workplace, read_kept_files};

pub async fn kept_files(
    attempt: &Attempt<'_>,
    workplace: &Workplace,
) -> Result<Vec<KeptFile>, Setback> {
    let job = attempt.job;
    let of_program = job.program.iter().flat_map(|program| &program.keep);
    let of_wrapper = job.wrapper.iter().flat_map(|wrapper| &wrapper.keep);
    let names: Vec<String> = of_program
        .map(|name| fill(name, &job.order.point))
        .chain(of_wrapper.cloned())
        .collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let folder = workplace.path();
    let reading = on_thread(move |_| read_kept_files(&folder, &names));
    unless_stopped(attempt, reading).await
}
