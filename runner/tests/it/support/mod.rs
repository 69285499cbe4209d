//! One data folder, and the commands that work on it.

mod background;
mod installation;
mod meter;
pub mod nightly;
mod ordinary_user;
mod repo;
mod server;
pub mod simulation;
mod table;
mod uneven;
mod world;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

pub use background::Background;
pub use installation::WORKER;
pub use meter::{gate_against, junit_failures, meter_study};
pub use repo::Repo;
use serde_json::Value;
pub use server::Server;
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};

/// A small point of a real kernel.
pub const POISSON: &str = "[sweep]\nkernel = 'poisson2d'\nnx = 64\nny = 64\niterations = 100\n";

/// It prints its `cost` times the number in the file `level`, give or take half a percent.
const CLOCK: &str = r#"awk -v cost="$1" -v seed=$$ '{ srand(seed); print "time=" cost * $1 * (0.995 + rand() / 100) }' "$HERE/level""#;

/// It counts its launches in the file `started`, and ends once there is a file `go`.
const WAITER: &str =
    r#"echo >>"$HERE/started"; until [ -e "$HERE/go" ]; do sleep 0.02; done; echo time=1"#;

pub struct App(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .into()
}

impl App {
    /// It has the programs `clock` and `waiter`.
    pub fn new() -> Self {
        let app = Self(
            tempfile::Builder::new()
                .prefix("ranksweep-test-")
                .tempdir()
                .unwrap(),
        );
        app.write("level", "1\n");
        app.program("clock", CLOCK, "args = ['{cost}']\nparams.cost = 1.0");
        app.program("waiter", WAITER, "");
        app
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path("part"), content).unwrap();
        self.give_to_owner(&self.path("part"));
        fs::rename(self.path("part"), self.path(name)).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// In it, `$HERE` is this test's folder.
    pub fn script(&self, name: &str, body: &str) {
        self.write(
            name,
            format!("#!/bin/sh\nHERE='{}'\n{body}\n", self.0.path().display()),
        );
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Adds to the operator's settings.
    pub fn settings(&self, text: &str) {
        let text = text.replace("$HERE", self.0.path().to_str().unwrap());
        self.write(
            "data/ranksweep.toml",
            self.read("data/ranksweep.toml") + &text + "\n",
        );
    }

    /// Has the local launcher use MPICH, which starts several times as fast as Open MPI.
    ///
    /// Its starter gets an input that never ends. Otherwise it would now and then lose a quick
    /// program's output, and the retry would use up a value that a test has prepared.
    pub fn launch_quickly(&self) {
        let mkfifo = self.process("mkfifo").arg("endless-input").output();
        Ran::from(mkfifo.unwrap()).exits(0);
        self.script(
            "quick-mpirun",
            r#"exec mpirun.mpich "$@" <>"$HERE/endless-input""#,
        );
        self.settings("[launchers.local]\nmpirun = '$HERE/quick-mpirun'\nmachine = 'local'");
    }

    /// Registers a script that prints `time=`.
    pub fn program(&self, name: &str, body: &str, keys: &str) {
        self.script(name, body);
        let time = r"metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }";
        self.settings(&format!(
            "[programs.{name}]\npath = '$HERE/{name}'\n{time}\n{keys}"
        ));
    }

    /// Any program, in this test's folder and environment.
    pub fn process(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("TZ", "UTC");
        command
            .env("RANKSWEEP_DATA", self.path("data"))
            .env("RANKSWEEP_LOCK_DIR", self.path("locks"));
        self.run_as_owner(&mut command);
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.process(self.built("ranksweep"));
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn cli(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// Runs `line` on a file that holds `source`.
    pub fn on(&self, line: &str, source: impl AsRef<[u8]>) -> Ran {
        self.write("study.toml", source);
        self.cli(&format!("{line} study.toml"))
    }

    /// The report of an experiment that must end with `status`.
    #[track_caller]
    pub fn run(&self, source: &str, status: i32) -> Value {
        self.on("run --json", source).exits(status).json()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.cli(&format!("{line} --json")).exits(0).json()
    }

    pub fn wait_for_starts(&self, count: usize) {
        eventually("a launch starts", || {
            (self.read("started").len() >= count).then_some(())
        });
    }

    /// The command lines of what is left of this folder's launches.
    pub fn strays(&self) -> Vec<String> {
        let variable = format!("RANKSWEEP_DATA={}\0", self.path("data").display());
        let read = |process: &Path, name| {
            fs::read(process.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let processes = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.path());
        let launched = processes.filter(|process| {
            read(process, "environ")
                .is_ok_and(|all| all.contains(&variable) && all.contains("RANKSWEEP_LAUNCH="))
        });
        launched
            .filter_map(|process| read(&process, "cmdline").ok())
            .collect()
    }

    /// The one value that a query on a database file gives.
    pub fn sql(&self, file: &str, query: &'static str) -> String {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut connection = SqliteConnectOptions::new()
                .filename(self.path(file))
                .connect()
                .await
                .unwrap();
            sqlx::query_scalar(query)
                .fetch_one(&mut connection)
                .await
                .unwrap()
        })
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            status: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{:.3000}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn refuses(self, message: &str) {
        has(self.exits(2).err, message);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}: {}\n{}", self.out, self.err))
    }
}

/// An experiment of one rank of a program.
pub fn study(program: &str, keys: &str, launches: u32) -> String {
    format!("[sweep]\nkernel = '{program}'\nranks = 1\n{keys}\n[run]\nlaunches = {launches}\n")
}

#[track_caller]
pub fn has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// What `pointer` gives for each item of a list.
#[track_caller]
pub fn column(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap_or_else(|| panic!("no list: {list}"));
    items
        .iter()
        .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = look() {
            return value;
        }
        assert!(
            start.elapsed() < Duration::from_secs(180),
            "it never came to pass that {what}"
        );
        std::thread::sleep(Duration::from_millis(25));
    }
}
