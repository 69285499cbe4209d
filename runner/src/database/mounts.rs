//! Which kind of file system a data folder is on, and whether all hosts see its locks.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use crate::base::diagnostic::Diagnostic;

const NETWORK_FILE_SYSTEMS: [&str; 9] = [
    "nfs",
    "nfs4",
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "cifs",
    "panfs",
    "fuse.glusterfs",
];

/// The mount options under which a lock holds on one host only.
const LOCAL_LOCKS: [&str; 7] = [
    "nolock",
    "local_lock=all",
    "local_lock=flock",
    "local_lock=posix",
    "localflock",
    "noflock",
    "nobrl",
];

/// One line of `/proc/self/mounts`.
struct Mount<'a> {
    point: String,
    file_system: &'a str,
    options: &'a str,
}

/// Tells whether a path is on a network file system, and refuses one whose locks other hosts miss.
///
/// `proc_folder` is where the kernel describes its mounts, which is `/proc`.
pub fn is_on_network(proc_folder: &Path, path: &Path) -> Result<bool, Diagnostic> {
    let mounts = fs::read_to_string(proc_folder.join("self/mounts")).unwrap_or_default();
    let innermost = mounts
        .lines()
        .filter_map(Mount::parse)
        .filter(|mount| path.starts_with(&mount.point))
        .max_by_key(|mount| mount.point.len());
    let Some(mount) = innermost.filter(|mount| NETWORK_FILE_SYSTEMS.contains(&mount.file_system))
    else {
        return Ok(false);
    };
    let Some(cause) = mount.cause_of_local_locks(proc_folder) else {
        return Ok(true);
    };
    Err(Diagnostic::new(format!(
        "{} is on {}, {cause}, so two hosts could both write to it: \
         put the data folder on a local disk with --data, and share only the launcher's `spool`",
        path.display(),
        mount.file_system
    )))
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split(' ').skip(1);
        Some(Self {
            point: fields.next()?.replace("\\040", " "),
            file_system: fields.next()?,
            options: fields.next()?,
        })
    }

    fn cause_of_local_locks(&self, proc_folder: &Path) -> Option<String> {
        if self.file_system == "beegfs" && !self.has_global_beegfs_locks(proc_folder) {
            return Some("whose client does not show `tuneUseGlobalFileLocks` as on".into());
        }
        let mut options = self.options.split(',');
        let option = options.find(|option| LOCAL_LOCKS.contains(option))?;
        Some(format!("mounted with `{option}`"))
    }

    /// Asks the BeeGFS clients that use this mount's file of settings, or all if it names none.
    fn has_global_beegfs_locks(&self, proc_folder: &Path) -> bool {
        let mut options = self.options.split(',');
        let settings_file = options.find_map(|option| option.strip_prefix("cfgFile="));
        let clients = fs::read_dir(proc_folder.join("fs/beegfs"));
        let configs = (clients.into_iter().flatten().flatten())
            .filter_map(|client| fs::read_to_string(client.path().join("config")).ok())
            .filter(|config| settings_file.is_none() || value(config, "cfgFile") == settings_file)
            .collect_vec();
        let is_global = |config: &String| value(config, "tuneUseGlobalFileLocks") == Some("1");
        !configs.is_empty() && configs.iter().all(is_global)
    }
}

/// Finds the line `key = value` in what a BeeGFS client shows of its settings.
fn value<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    let mut assignments = config.lines().filter_map(|line| line.split_once('='));
    let (_, value) = assignments.find(|(name, _)| name.trim() == key)?;
    Some(value.trim())
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn proc_with(files: &[(&str, &str)]) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    #[test]
    fn a_network_file_system_needs_locks_that_all_hosts_see() {
        let mounts = "/dev/a / ext4 rw 0 0\n\
                      h:/x /home nfs4 rw,local_lock=none 0 0\n\
                      m:/y /scratch\\040a lustre rw,localflock 0 0\n\
                      t /home/fast tmpfs rw 0 0";
        let proc_folder = proc_with(&[("self/mounts", mounts)]);
        let ask = |path: &str| is_on_network(proc_folder.path(), path.as_ref());
        assert_eq!(
            ["/homer", "/home/u", "/home/fast/u"].map(ask),
            [Ok(false), Ok(true), Ok(false)]
        );
        let refusal = ask("/scratch a/u").unwrap_err();
        assert!(refusal.message.contains("local disk"));
    }

    #[test]
    fn beegfs_is_refused_unless_its_own_client_shows_global_locks() {
        let mounts = "beegfs_nodev /global beegfs rw,cfgFile=/etc/a.conf 0 0\n\
                      beegfs_nodev /local beegfs rw,cfgFile=/etc/b.conf 0 0\n\
                      beegfs_nodev /unknown beegfs rw,cfgFile=/etc/c.conf 0 0\n\
                      beegfs_nodev /either beegfs rw 0 0";
        let global = "cfgFile = /etc/a.conf\ntuneUseGlobalFileLocks = 1\n";
        let local = "cfgFile = /etc/b.conf\ntuneUseGlobalFileLocks = 0\n";
        let proc_folder = proc_with(&[
            ("self/mounts", mounts),
            ("fs/beegfs/1-login/config", global),
            ("fs/beegfs/2-login/config", local),
        ]);
        let ask = |path: &str| is_on_network(proc_folder.path(), path.as_ref());
        assert_eq!(ask("/global/u"), Ok(true));
        for path in ["/local/u", "/unknown/u", "/either/u"] {
            let refusal = ask(path).unwrap_err();
            assert!(refusal.message.contains("tuneUseGlobalFileLocks"), "{path}");
        }
    }
}
