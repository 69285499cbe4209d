//! The worker's command line.
//!
//! Imports go one way: `main` → `kernels` → `harness`, `cuda` → `simd` → `comm`.

mod comm;
mod cuda;
mod harness;
mod kernels;
mod profile;
mod random;
mod simd;

use std::io::Write;

use ranksweep_protocol::Candidate;
use ranksweep_protocol::profile::FLAG as PROFILE_FLAG;

fn main() {
    // Unwinding would leave the other ranks waiting for this one for ever.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(|place| format!(" ({place})"))
            .unwrap_or_default();
        let message = panic.payload_as_str().unwrap_or("panic");
        comm::give_up(format_args!("{message}{place}"))
    }));

    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == PROFILE_FLAG) {
        let Err(error) = profile::start(arguments);
        comm::print_error(error);
        std::process::exit(harness::BAD_INPUT)
    }

    let kernels = kernels::all();
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into())
        .collect();
    let has_option = |options: [&str; 2]| words.iter().any(|word| options.contains(&word.as_str()));
    let answer = match words.first().map(String::as_str) {
        _ if has_option(["--help", "-h"]) => harness::help(&kernels, &words),
        _ if has_option(["--version", "-V"]) => {
            format!(
                "ranksweep-worker {} for {}\n",
                env!("CARGO_PKG_VERSION"),
                comm::mpi_library()
            )
        }
        Some("catalog") => json_line(&harness::catalog(&kernels)),
        Some("assess") => {
            let candidates = read_candidates();
            let assess = |candidate| harness::assess(&kernels, candidate);
            json_line(&candidates.iter().map(assess).collect::<Vec<_>>())
        }
        _ => harness::run(&kernels, &words),
    };
    // A reader that has seen enough, such as `head`, is no error.
    _ = std::io::stdout().write_all(answer.as_bytes());
}

fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("the protocol has only string keys") + "\n"
}

fn read_candidates() -> Vec<Candidate> {
    let text = std::io::read_to_string(std::io::stdin());
    text.and_then(|text| Ok(serde_json::from_str(&text)?))
        .unwrap_or_else(|error| {
            comm::print_error(format_args!(
                "`assess` reads a JSON list of candidates from stdin: {error}"
            ));
            std::process::exit(harness::BAD_INPUT)
        })
}
