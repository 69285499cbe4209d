//! A real git repository, with a program that is built from it.

use super::{App, Ran};

/// It notes each build in the file `builds`, and makes `solver`, which prints its `cost` as its time.
const BUILD: &str = r#"echo "$1" >>"$HERE/builds"
echo "compiling with $1"
[ -e hook ] && . ./hook
printf '#!/bin/sh\necho time=%s\n' "$(cat cost)" >solver
chmod +x solver"#;

pub struct Repo<'a> {
    app: &'a App,
    folder: String,
}

impl<'a> Repo<'a> {
    /// An empty repository on the branch `main`.
    pub fn new(app: &'a App, folder: &str) -> Self {
        let mut init = app.process("git");
        init.args(["init", "--quiet", "--initial-branch=main", folder]);
        Ran::from(init.output().unwrap()).exits(0);
        Self {
            app,
            folder: folder.into(),
        }
    }

    /// The repository `repo`, and the program `solver` in the settings. `keys` are added to its `source`.
    pub fn with_solver(app: &'a App, keys: &str) -> Self {
        app.settings(&Self::solver_from("$HERE/repo", keys));
        let repo = Self::new(app, "repo");
        app.script("repo/build", BUILD);
        repo
    }

    /// The definition of `solver`, with its source at `git`.
    pub fn solver_from(git: &str, keys: &str) -> String {
        let time = r"metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }";
        format!(
            "[programs.solver]\npath = 'solver'\nargs = ['{{size}}']\nparams.size = 1\n{time}\n\
             params.cflags = {{ default = '-O2', values = ['-O2', '-O3'] }}\nparams.extra = '-g'\n\
             [programs.solver.source]\ngit = '{git}'\n\
             commands = [['./build', '{{cflags}}', '{{extra}}']]\n{keys}\n"
        )
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut git = self.app.process("git");
        git.args(["-C", &self.folder, "-c", "protocol.file.allow=always"]);
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
        git.args(shlex::split(line).unwrap());
        Ran::from(git.output().unwrap()).exits(0).out.trim().into()
    }

    /// Commits a file with all else that has changed, and gives the hash.
    pub fn commit(&self, file: &str, text: &str) -> String {
        self.app.write(&format!("{}/{file}", self.folder), text);
        self.git("add --all");
        self.git(&format!("commit --quiet --allow-empty -m 'Change {file}'"));
        self.git("rev-parse HEAD")
    }

    pub fn commit_cost(&self, cost: u32) -> String {
        self.commit("cost", &cost.to_string())
    }

    /// How many builds have begun.
    pub fn builds(&self) -> usize {
        self.app.read("builds").lines().count()
    }
}
