//! Whether two working trees belong to one project.

use std::collections::HashSet;
use std::path::Path;

use super::command::Git;

/// Tells whether two folders lie in working trees whose histories have no commit in common.
///
/// It is false wherever git cannot tell, as outside a working tree or in a shallow clone.
pub async fn are_other_projects(first: &Path, second: &Path) -> bool {
    match (root_commits(first).await, root_commits(second).await) {
        (Some(first), Some(second)) => first.is_disjoint(&second),
        _ => false,
    }
}

async fn root_commits(folder: &Path) -> Option<HashSet<String>> {
    let git = Git::default().in_folder(folder);
    let is_shallow = git
        .run(&["rev-parse", "--is-shallow-repository"])
        .await
        .ok()?;
    if is_shallow != "false" {
        return None;
    }
    let roots = git
        .run(&["rev-list", "--max-parents=0", "HEAD", "--"])
        .await
        .ok()?;
    Some(roots.lines().map(String::from).collect())
}
