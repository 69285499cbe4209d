//! What the report says ran, ran: the size of the world, the arguments and the variables.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::{choices, steps};
use crate::support::*;

const LIBRARIES: [&str; 2] = ["openmpi", "mpich"];
const VARIABLES: [&str; 3] = ["OMP_STACKSIZE", "UCX_MAX_RNDV_RAILS", "MKL_NUM_THREADS"];
const SECRET: &str = "s3cret-l1cence";

type Variables = BTreeMap<String, String>;

fn draw_variables(random: &mut ChaCha8Rng) -> Variables {
    let mut variables = Variables::new();
    for name in VARIABLES {
        if random.random_bool(0.4) {
            variables.insert(name.into(), random.random_range(1..4).to_string());
        }
    }
    variables
}

fn as_env_keys(variables: &Variables) -> String {
    let key = |(name, value)| format!("env.{name} = '{value}'\n");
    variables.iter().map(key).collect()
}

/// Picks those of `VARIABLES` out of a text with words such as `NAME=1`.
fn variables_in(text: &str) -> Variables {
    let assignments = text
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    assignments
        .filter(|(name, _)| VARIABLES.contains(name))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn serve_from_shell(app: &App, shell: &Variables) -> Server {
    let mut command = app.command("serve --listen 127.0.0.1:0");
    command.envs(shell).env("SHELL_TOKEN", SECRET);
    Server::start(command)
}

#[test]
fn the_report_tells_what_the_ranks_saw() {
    let mut random = choices();
    let app = App::new();
    for library in LIBRARIES {
        app.world_program(library);
    }
    let witness = r#"env >"$HERE/seen"; echo "$1" >"$HERE/argument"; exec "$HERE/world-$1""#;
    app.script("witness", witness);
    let mut server = serve_from_shell(&app, &draw_variables(&mut random));

    for _ in 0..steps(14) {
        if random.random_bool(0.3) {
            server.stop();
            server = serve_from_shell(&app, &draw_variables(&mut random));
        }
        let starter = *LIBRARIES.choose(&mut random).unwrap();
        let library = *[starter, LIBRARIES[0], LIBRARIES[1]]
            .choose(&mut random)
            .unwrap();
        let ranks = *[1, 2, 2].choose(&mut random).unwrap();
        app.write("data/ranksweep.toml", "");
        app.settings(&format!(
            r"[programs.witness]
            path = '$HERE/witness'
            args = ['{library}']
            metrics.world = {{ pattern = 'world=(\d+)', take = 'min', better = 'higher' }}
            [launchers.local]
            mpirun = 'mpirun.{starter}'
            env.LICENCE = '{SECRET}'
            {}",
            as_env_keys(&draw_variables(&mut random))
        ));
        let id = server.submit(&format!(
            "track = false\n[sweep]\nkernel = 'witness'\nranks = {ranks}\n[run]\nlaunches = 1\n{}",
            as_env_keys(&draw_variables(&mut random))
        ));

        let is_one_world = library == starter || ranks == 1;
        let report = server.ends(id, if is_one_world { "passed" } else { "failed" });
        assert!(!report.to_string().contains(SECRET));
        let world = &report["points"][0]["metrics"]["world"]["median"];
        if !is_one_world {
            assert_eq!(*world, Value::Null);
            has(&report["points"][0]["error"], "built for another MPI");
            continue;
        }
        assert_eq!(*world, f64::from(ranks));
        let entry = |name: &str| report["provenances"][0][name].as_str().unwrap_or_default();
        assert_eq!(entry("program_args"), app.read("argument").trim());
        has(
            entry("starter"),
            if starter == "mpich" { "Hydra" } else { "Open" },
        );
        let recorded = format!("{} {}", entry("env"), entry("inherited_env"));
        assert_eq!(variables_in(&recorded), variables_in(&app.read("seen")));
        has(app.read("seen"), &format!("LICENCE={SECRET}"));
    }
}
