//! Runs `git`, so that it asks no questions and leaves no process behind.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

use super::error::GitError;
use super::remote::Login;
use crate::base::text::{clip, plain};
use crate::base::{limits, units};

/// These would point git at another repository. They are set when ranksweep runs in a git hook.
pub const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

const VARIABLES: [(&str, &str); 6] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    // Without this, `git status` writes to the user's index.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_LITERAL_PATHSPECS", "1"),
];

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "clone.defaultRemoteName=origin",
    // A mirror keeps the commits of rewritten branches, which queued experiments may need.
    "gc.auto=0",
    "maintenance.auto=false",
    // Submodules may be folders. A commit that names them is about to be run anyway.
    "protocol.file.allow=always",
];

/// Hands git a login from the environment, which unlike arguments no other user can read.
const CREDENTIAL_HELPER: &str = r#"!answer() { printf 'username=%s\npassword=%s\n' "$RANKSWEEP_GIT_USER" "$RANKSWEEP_GIT_PASSWORD"; }; answer"#;

/// The way to run git in one folder.
#[derive(Clone, Default)]
pub(super) struct Git {
    pub folder: PathBuf,
    pub login: Option<Login>,
    /// A variable by which its processes are found again after a crash.
    pub mark: Option<(String, String)>,
}

impl Git {
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            ..self.clone()
        }
    }

    /// Gives what a command prints, without the last line break. It must succeed.
    pub async fn run(&self, words: &[impl AsRef<OsStr>]) -> Result<String, GitError> {
        let output = self.output(words).await?;
        if !output.status.success() {
            let complaint = plain(String::from_utf8_lossy(&output.stderr).trim());
            return Err(failure(words, clip(&complaint, 500)));
        }
        Ok(printed(&output))
    }

    /// As [`Self::run`], for a command that says "no" by failing.
    pub async fn ask(&self, words: &[impl AsRef<OsStr>]) -> Result<Option<String>, GitError> {
        let output = self.output(words).await?;
        Ok(output.status.success().then(|| printed(&output)))
    }

    async fn output(&self, words: &[impl AsRef<OsStr>]) -> Result<Output, GitError> {
        let child = self.command().args(words).spawn();
        let child = child.map_err(|error| match error.kind() {
            ErrorKind::NotFound => GitError::NoGit,
            _ => failure(words, error.to_string()),
        })?;
        let mut group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));
        let patience = Duration::from_secs_f64(limits::GIT_SECONDS);
        let Ok(output) = tokio::time::timeout(patience, child.wait_with_output()).await else {
            let limit = units::duration(limits::GIT_SECONDS);
            return Err(failure(words, format!("it took more than {limit}")));
        };
        group.0 = None;
        output.map_err(|error| failure(words, error.to_string()))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder);
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if let Some(login) = &self.login {
            // The empty value drops the user's own helpers, which would store the password.
            let key = format!("credential.{}.helper", login.site);
            command.args(["-c", &format!("{key}=")]);
            command.args(["-c", &format!("{key}={CREDENTIAL_HELPER}")]);
            command.env("RANKSWEEP_GIT_USER", &login.user);
            command.env("RANKSWEEP_GIT_PASSWORD", &login.password);
        }
        command
            .envs(VARIABLES)
            .envs(self.mark.clone())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        command
    }
}

/// Ends a git that nobody waits for any longer, together with its helpers.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // SIGKILL would leave git's lock files, on which each later fetch would fail.
            _ = kill_process_group(leader, Signal::TERM);
            _ = kill_process_group(leader, Signal::CONT);
        }
    }
}

fn printed(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout);
    text.trim_end_matches('\n').into()
}

pub(super) fn failure(words: &[impl AsRef<OsStr>], complaint: String) -> GitError {
    let action = words.first().map(|word| word.as_ref().to_string_lossy());
    GitError::Failed {
        action: action.unwrap_or_default().into(),
        complaint,
    }
}
