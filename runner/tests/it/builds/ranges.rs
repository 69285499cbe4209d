//! The commits between two revisions.

use ranksweep::build::git::{Commit, GitError, Repository};
use ranksweep::experiment::settings::GitPlace;

use crate::support::*;

fn range(app: &App, folder: &str, from: &str, to: &str) -> Result<Vec<Commit>, GitError> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let place = GitPlace::Folder(app.path(folder));
        let repository = Repository::open(&place, &app.path("data")).await?;
        repository.range(from, to).await
    })
}

#[test]
fn a_range_follows_first_parents_or_says_why_there_is_none() {
    let app = App::new();
    let repo = Repo::new(&app, "repo");
    let first = repo.commit_cost(1);
    repo.git("checkout --quiet -b side");
    repo.commit("side", "");
    repo.git("checkout --quiet main");
    let second = repo.commit_cost(2);
    let refusal = |folder, from: &str, to| range(&app, folder, from, to).unwrap_err().to_string();
    has(
        refusal("repo", "side", "main"),
        &format!("start from {}", &first[..10]),
    );

    repo.git("merge --quiet side -m Merge");
    let commits = range(&app, "repo", &first, "main").unwrap();
    let described = commits
        .iter()
        .map(|commit| (commit.subject.as_str(), commit.position));
    assert_eq!(
        Vec::from_iter(described),
        [("Change cost", Some(2)), ("Merge", Some(3))]
    );
    assert_eq!(commits[0].hash, second);
    has(refusal("repo", "main", &first), "give the older one first");
    has(refusal("repo", "main", "HEAD"), "the same commit");
    has(refusal("repo", "--all", "main"), "no dash first");

    let dropped = repo.commit_cost(3);
    repo.git("commit --quiet --amend -m Rewritten");
    has(refusal("repo", &dropped, "main"), "a branch is rewritten");
    let origin = app.path("repo").display().to_string();
    repo.git(&format!(
        "clone --quiet --depth 1 --no-single-branch file://{origin} ../shallow"
    ));
    has(refusal("shallow", &first, "main"), "--unshallow");
    has(refusal("shallow", "side", "main"), "--unshallow");
}

#[test]
fn a_range_past_the_limit_is_refused() {
    let app = App::new();
    Repo::new(&app, "repo");
    let commit = "commit refs/heads/main\ncommitter Test <test@example.org> 1 +0000\ndata 0\n";
    app.write("commits", commit.repeat(10_002));
    let mut import = app.process("sh");
    import.args(["-c", "git -C repo fast-import --quiet <commits"]);
    Ran::from(import.output().unwrap()).exits(0);
    assert_eq!(
        range(&app, "repo", "main~10000", "main").unwrap().len(),
        10_000
    );
    let refusal = range(&app, "repo", "main~10001", "main");
    assert!(matches!(refusal, Err(GitError::TooManyCommits(10_001))));
}
