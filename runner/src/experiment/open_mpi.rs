//! How Open MPI's settings depend on each other. It ignores many of them without a word.

use std::collections::BTreeMap;

use super::settings::LauncherSettings;

/// The switch without which Open MPI ignores a choice of collective algorithms.
const DYNAMIC_RULES: &str = "coll_tuned_use_dynamic_rules";

/// The start of an environment variable that holds a setting.
pub const VARIABLE_PREFIX: &str = "OMPI_MCA_";

/// Sets [`DYNAMIC_RULES`] in a point's `mca` if that, or its launcher, chooses an algorithm.
///
/// A point's `mca` is part of its series' identity. Measurements of the chosen algorithm therefore
/// never continue a history that was measured without the switch.
pub fn enable_chosen_algorithms(launcher: &LauncherSettings, mca: &mut BTreeMap<String, String>) {
    if Mca::in_force(launcher, mca)
        .choice_without_switch()
        .is_some()
    {
        mca.insert(DYNAMIC_RULES.into(), "1".into());
    }
}

/// Tells of a launch that ran with a choice of algorithm which Open MPI ignored.
///
/// `recorded_mca` is the `mca` entry of its provenance, which has `key=value` words.
pub fn note_on_ignored_choice(recorded_mca: &str) -> Option<String> {
    let pairs = recorded_mca
        .split(' ')
        .filter_map(|word| word.split_once('='));
    let key = Mca(pairs.collect()).choice_without_switch()?;
    Some(format!(
        "`mca.{key}` had no effect, since `{DYNAMIC_RULES}` was not set: \
         Open MPI chose the algorithm itself. Run the experiment again to measure the one it names."
    ))
}

/// The Open MPI settings of a launch, wherever they were given.
pub struct Mca<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Mca<'a> {
    /// Lays an experiment's `mca` over its launcher's, and that over the launcher's variables.
    pub fn in_force(launcher: &'a LauncherSettings, mca: &'a BTreeMap<String, String>) -> Self {
        let variables = launcher.env.iter().filter_map(|(name, value)| {
            Some((name.strip_prefix(VARIABLE_PREFIX)?, value.as_str()))
        });
        let tables = launcher.mca.iter().chain(mca);
        let tables = tables.map(|(key, value)| (key.as_str(), value.as_str()));
        Self(variables.chain(tables).collect())
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().copied()
    }

    /// Finds a key that chooses collective algorithms while nothing sets [`DYNAMIC_RULES`].
    fn choice_without_switch(&self) -> Option<&'a str> {
        let choice = self.keys().find(|key| self.chooses_algorithm(key));
        choice.filter(|_| !self.0.contains_key(DYNAMIC_RULES))
    }

    fn chooses_algorithm(&self, key: &str) -> bool {
        let is_choice = key.starts_with("coll_tuned_") && key.ends_with("_algorithm")
            || key == "coll_tuned_dynamic_rules_filename";
        let is_default = |value: &&str| *value == "0" || value.eq_ignore_ascii_case("ignore");
        is_choice && self.0.get(key).is_some_and(|value| !is_default(value))
    }

    /// Whether a framework's list, such as `btl = "self,tcp"` or `"^tcp"`, leaves a component out.
    fn excludes(&self, framework: &str, component: &str) -> bool {
        let Some(list) = self.0.get(framework) else {
            return false;
        };
        // Open MPI 5 renamed the shared-memory transport, and takes either name.
        let is_shared_memory = |name: &str| framework == "btl" && ["vader", "sm"].contains(&name);
        let matches =
            |name: &str| name == component || is_shared_memory(name) && is_shared_memory(component);
        let is_listed = list.trim_start_matches('^').split(',').any(matches);
        is_listed == list.starts_with('^')
    }

    /// Whether messages are sure to go through `ob1`, which a launcher without hosts chooses.
    pub fn uses_ob1(&self, launcher: &LauncherSettings) -> bool {
        self.0
            .get("pml")
            .map_or(launcher.is_local(), |pml| *pml == "ob1")
    }

    /// The keys that are known to have no effect, each with a clause that says why.
    ///
    /// `major` is the version of Open MPI, or 0 if that is not known.
    pub fn idle_keys(&self, launcher: &LauncherSettings, major: u32) -> Vec<(&'a str, String)> {
        let with_reason = |&key: &&'a str| Some((key, self.why_idle(key, launcher, major)?));
        self.0.keys().filter_map(with_reason).collect()
    }

    fn why_idle(&self, key: &str, launcher: &LauncherSettings, major: u32) -> Option<String> {
        let is_of_version_5 = key.starts_with("smsc") || key.starts_with("btl_sm_");
        let is_of_version_4 = key == "btl_vader_single_copy_mechanism";
        if major == 4 && is_of_version_5 || major >= 5 && is_of_version_4 {
            return Some(format!("Open MPI {major} has no such setting"));
        }
        let mut parts = key.split('_');
        let framework = parts.next()?;
        let component = parts.next().filter(|component| *component != "base");
        if let Some(component) = component
            && ["btl", "coll", "mtl", "osc", "pml"].contains(&framework)
            && self.excludes(framework, component)
        {
            return Some(format!("`{framework}` leaves `{component}` out"));
        }
        match (framework, component) {
            ("mtl", _) | ("pml", Some("ucx" | "cm")) if self.uses_ob1(launcher) => {
                Some("`pml` is `ob1`".into())
            }
            ("btl", Some("tcp")) if launcher.is_local() && !self.excludes("btl", "vader") => {
                Some("ranks on one host talk through shared memory: set `btl` to self,tcp".into())
            }
            ("coll", Some("tuned")) => self.why_tuning_is_idle(key),
            _ => None,
        }
    }

    fn why_tuning_is_idle(&self, key: &str) -> Option<String> {
        if let Some((collective, _detail)) = key.split_once("_algorithm_") {
            let algorithm = format!("{collective}_algorithm");
            let is_chosen = self.chooses_algorithm(&algorithm);
            return (!is_chosen).then(|| format!("`{algorithm}` chooses no algorithm"));
        }
        let switch = self.0.get(DYNAMIC_RULES)?.to_lowercase();
        let is_off = ["0", "f", "false", "n", "no", "disabled"].contains(&switch.as_str());
        (is_off && self.chooses_algorithm(key)).then(|| format!("`{DYNAMIC_RULES}` is off"))
    }
}
