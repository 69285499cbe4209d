//! Launches the built worker under the `mpirun` of the library that it was built for.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard};

use ranksweep_protocol::records::{self, ERROR_PREFIX};
use ranksweep_protocol::{Assessment, Candidate, Catalog, Layout, Measurement, MpiFamily, Value};

pub const WORKER: &str = env!("CARGO_BIN_EXE_ranksweep-worker");

/// In seconds. Only a hang takes this long, even on a loaded machine.
const TIMEOUT: &str = "120";

pub const RANKS: [usize; 4] = [1, 2, 3, 5];

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let output = Command::new(WORKER).arg("catalog").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
});

pub fn is_open_mpi() -> bool {
    CATALOG.mpi_family == MpiFamily::OpenMpi
}

pub fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}

pub fn mpirun() -> String {
    mpi_tool("mpirun")
}

/// A tool beside the compiler that built the worker: `mpicc.mpich` has `mpirun.mpich`.
pub fn mpi_tool(name: &str) -> String {
    let compiler = option_env!("MPICC").unwrap_or("mpicc");
    let (before, after) = compiler.rsplit_once("mpicc").expect("MPICC names an mpicc");
    format!("{before}{name}{after}")
}

/// Runs a tool, such as a compiler, that must exit with 0.
#[track_caller]
pub fn succeed(command: &mut Command) {
    Outcome::new(format!("{command:?}"), command.output().unwrap()).expect_status(0);
}

/// Under MPICH, waits until no other test is launching, because its ranks never yield.
pub fn turn() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    (!is_open_mpi()).then(|| TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner()))
}

/// A launch to be made, such as `launch(2, "p2p m=100").passes()`.
pub fn launch(ranks: usize, point: &str) -> Launch {
    let words = point.split_whitespace().map(Into::into).collect();
    Launch {
        ranks,
        words,
        env: Vec::new(),
        two_hosts: false,
        by_hand: false,
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    ranks: usize,
    words: Vec<String>,
    env: Vec<(String, String)>,
    two_hosts: bool,
    by_hand: bool,
}

impl Launch {
    /// One more argument for the worker, which may hold spaces.
    pub fn arg(mut self, word: &str) -> Self {
        self.words.push(word.into());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Injects `NAME@RANK`, or `NAME` on every rank.
    pub fn fault(self, fault: &str) -> Self {
        self.env("RANKSWEEP_FAULT", fault)
    }

    /// Two ranks on host `a`, and the rest on `b`.
    pub fn on_two_hosts(self) -> Self {
        Self {
            two_hosts: true,
            ..self
        }
    }

    /// Leaves `--records` out.
    pub fn by_hand(self) -> Self {
        Self {
            by_hand: true,
            ..self
        }
    }

    /// The command line of `mpirun`, without the program.
    pub fn arguments(&self) -> Vec<String> {
        let settings = if is_open_mpi() {
            // Tests run side by side, so ranks are unbound and always yield.
            "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 \
             --mca pml ob1 --mca osc ^ucx --mca odls_base_sigkill_timeout 0"
        } else {
            ""
        };
        let mut words: Vec<String> = settings.split_whitespace().map(Into::into).collect();
        if self.two_hosts {
            words.extend(["--host".into(), "a:2,b:2".into()]);
            words.extend(
                self.env
                    .iter()
                    .flat_map(|(name, _)| ["-x".into(), name.clone()]),
            );
        }
        words.extend(["-n".into(), self.ranks.to_string(), WORKER.into()]);
        words.extend((!self.by_hand).then(|| "--records".into()));
        words.extend(self.words.iter().cloned());
        words
    }

    pub fn output(&self) -> Outcome {
        let _turn = turn();
        // Open MPI's launchers race to make and remove a shared session folder.
        let session = tempfile::tempdir().unwrap();
        let mut command = Command::new("timeout");
        command.args(["--kill-after=5", TIMEOUT]);
        if self.two_hosts {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/test-hosts");
            command
                .arg(script)
                .arg(session.path())
                .arg(session.path().join("mpirun"));
        } else {
            command.arg(mpirun());
        }
        command.args(self.arguments());
        command
            .env("TMPDIR", session.path())
            .envs(self.env.iter().cloned());
        Outcome::new(
            format!("{self:?}"),
            command.stdin(Stdio::null()).output().unwrap(),
        )
    }

    /// The measurement of a launch that must pass all its checks.
    #[track_caller]
    pub fn passes(&self) -> Measurement {
        let outcome = self.output();
        let measurement = outcome.expect_status(0).measurement();
        assert_eq!(measurement.ranks as usize, self.ranks, "{outcome}");
        assert!(
            measurement.checks.iter().all(|check| check.passed),
            "{outcome}"
        );
        assert!(
            measurement
                .readings
                .iter()
                .all(|reading| reading.value.is_some()),
            "{outcome}"
        );
        assert!(metric(&measurement, "time") > 0.0, "{outcome}");
        measurement
    }

    /// The measurement of a launch in which `check` must fail.
    #[track_caller]
    pub fn fails(&self, check: &str) -> Measurement {
        let outcome = self.output();
        let measurement = outcome.expect_status(1).measurement();
        let failed = measurement
            .checks
            .iter()
            .any(|reported| reported.name == check && !reported.passed);
        assert!(failed, "check `{check}` did not fail: {outcome}");
        measurement
    }

    /// The one message of a launch that must be refused.
    #[track_caller]
    pub fn refused(&self) -> String {
        self.output().refusal()
    }
}

pub struct Outcome {
    label: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn new(label: String, output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            label,
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn expect_status(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    #[track_caller]
    pub fn measurement(&self) -> Measurement {
        let lines = self
            .stdout
            .lines()
            .filter(|line| line.starts_with(records::PREFIX));
        records::decode(lines).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    /// The reasons that the worker gave for giving up.
    pub fn errors(&self) -> Vec<&str> {
        self.stderr
            .lines()
            .filter_map(|line| line.strip_prefix(ERROR_PREFIX))
            .collect()
    }

    #[track_caller]
    pub fn refusal(&self) -> String {
        assert_eq!(self.expect_status(2).errors().len(), 1, "{self}");
        self.errors()[0].into()
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{}\nstatus {:?}\n{}\n{}",
            self.label, self.status, self.stdout, self.stderr
        )
    }
}

#[track_caller]
pub fn metric(measurement: &Measurement, name: &str) -> f64 {
    let reading = measurement
        .readings
        .iter()
        .find(|reading| reading.name == name);
    reading
        .and_then(|reading| reading.value)
        .unwrap_or_else(|| panic!("no metric `{name}`"))
}

/// Asks the worker, without MPI, whether a point such as `p2p m=2` can work on hosts like this one.
pub fn assess(ranks_by_host: &[u32], point: &str) -> Assessment {
    let layout = Layout {
        ranks_by_host: ranks_by_host.into(),
        oversubscribed: false,
        local: true,
    };
    assess_on(layout, point)
}

pub fn assess_on(layout: Layout, point: &str) -> Assessment {
    let mut words = point.split(' ');
    let kernel = words.next().unwrap().into();
    let pairs = words.map(|word| word.split_once('=').unwrap());
    let params = pairs
        .map(|(name, text)| (name.into(), Value::Text(text.into())))
        .collect();
    let input = serde_json::to_vec(&[Candidate {
        kernel,
        params,
        layout,
    }])
    .unwrap();
    let outcome = without_mpirun(&["assess"], &input);
    serde_json::from_str::<Vec<Assessment>>(&outcome.expect_status(0).stdout)
        .unwrap()
        .remove(0)
}

pub fn without_mpirun(words: &[&str], input: &[u8]) -> Outcome {
    let mut command = Command::new(WORKER);
    command
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    Outcome::new(format!("{words:?}"), child.wait_with_output().unwrap())
}
