//! Gives each column of a table its role.

use itertools::Itertools;

use super::roles::{Dialect, Role, common_spelling};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};
use crate::tracking::imports::row::plain_spelling;

/// One `--column ROLE=NAME`.
pub struct Assignment {
    role: Role,
    /// In lower case.
    name: String,
}

impl Assignment {
    pub fn parse(option: &str) -> Result<Self, Diagnostic> {
        let (role, name) = option.split_once('=').ok_or_else(|| {
            Diagnostic::new(format!(
                "`column` must be ROLE=NAME, not `{}`",
                clip(option, 40)
            ))
            .help("write it as --column value=seconds")
        })?;
        let name = plain_spelling(name).to_lowercase();
        Ok(Self {
            role: Role::parse(role, &name)?,
            name,
        })
    }
}

pub struct Column {
    /// In lower case.
    pub name: String,
    pub role: Role,
    /// Whether it is a parameter only because nothing says what else it is.
    pub is_presumed: bool,
}

/// A column of values.
pub struct ValueColumn {
    pub place: usize,
    pub metric: String,
    /// The unit that its name gives in brackets, as in `time (ms)`.
    pub unit_in_name: Option<String>,
    /// The place of the column that has its units.
    pub unit: Option<usize>,
}

pub struct Columns {
    pub all: Vec<Column>,
    pub dialect: Dialect,
    /// Whether the user has given any column its role.
    pub has_assignments: bool,
}

impl Columns {
    /// Gives the columns that the user names their roles, and the others those of their names.
    pub fn assign(header: &[String], assignments: &[Assignment]) -> Self {
        let names = header.iter().map(|name| name.to_lowercase()).collect_vec();
        let dialect = Dialect::of(&names);
        let assigned_role = |name: &String| {
            let assignment = assignments.iter().find(|each| each.name == *name)?;
            Some(assignment.role.clone())
        };
        let mut roles = names.iter().map(assigned_role).collect_vec();
        if dialect == Dialect::Reframe {
            assign_reframe_values(&names, &mut roles);
        }
        for (role, known_names) in dialect.named_roles() {
            let free_column = |known: &&str| {
                (0..names.len()).find(|&place| {
                    roles[place].is_none()
                        && common_spelling(bare_name(&names[place], &role)) == *known
                })
            };
            if !roles.contains(&Some(role.clone()))
                && let Some(place) = known_names.iter().find_map(free_column)
            {
                roles[place] = Some(role);
            }
        }
        assign_units_of_values(&names, &mut roles);
        let column = |(place, role): (usize, Option<Role>)| {
            let name = names[place].clone();
            let role = role.or_else(|| dialect.other_role(&names, place));
            Column {
                is_presumed: role.is_none(),
                role: role.unwrap_or_else(|| Role::Param(name.clone())),
                name,
            }
        };
        let all = roles.into_iter().enumerate().map(column).collect();
        Self {
            all,
            dialect,
            has_assignments: !assignments.is_empty(),
        }
    }

    pub fn places<'a>(&'a self, role: &'a Role) -> impl Iterator<Item = usize> + 'a {
        self.all
            .iter()
            .positions(move |column| column.role == *role)
    }

    pub fn place(&self, role: &Role) -> Option<usize> {
        self.places(role).next()
    }

    pub fn has_name(&self, assignment: &Assignment) -> bool {
        self.all.iter().any(|column| column.name == assignment.name)
    }

    /// Describes the columns of values. `header` has their names as they are written.
    pub fn values(&self, header: &[String]) -> Vec<ValueColumn> {
        let places = self.places(&Role::Value).collect_vec();
        let namesakes = (places.iter()).counts_by(|&place| metric_of(&self.all[place].name));
        let describe = |&place: &usize| {
            let name = self.all[place].name.as_str();
            // Brackets that alone tell columns apart, as in `time (min)` and `time (max)`, hold no unit.
            let (metric, unit_in_name) = match namesakes[metric_of(name)] {
                1 => (metric_of(name), split_unit(&header[place]).1),
                _ => (name, None),
            };
            let own_unit = self.place(&Role::UnitOf(metric_of(name).into()));
            // Among several columns of values, that of the units is for those that name none.
            let shared_unit =
                (self.place(&Role::Unit)).filter(|_| unit_in_name.is_none() || places.len() == 1);
            ValueColumn {
                place,
                metric: metric.into(),
                unit_in_name: unit_in_name.map(String::from),
                unit: own_unit.or(shared_unit),
            }
        };
        places.iter().map(describe).collect()
    }

    /// Names the columns that are ignored only because ranksweep's own CSV has their names, though
    /// in this table they may well say what was measured.
    pub fn ignored_subjects(&self, assignments: &[Assignment]) -> Vec<&'static str> {
        let is_ignored_unasked = |name: &&str| {
            self.dialect == Dialect::General
                && self.all.iter().any(|column| column.name == *name)
                && assignments
                    .iter()
                    .all(|assignment| assignment.name != *name)
        };
        ["experiment", "key"]
            .into_iter()
            .filter(is_ignored_unasked)
            .collect()
    }

    /// Refuses assignments that cannot all take effect, and a table that lacks a `required` role.
    pub fn check(&self, assignments: &[Assignment], required: &[Role]) -> Result<(), Diagnostic> {
        for assignment in assignments {
            self.check_assignment(assignment)?;
        }
        self.check_required(required)?;
        let used = self.all.iter().filter(|column| column.role != Role::Ignore);
        if let Some(name) = used.clone().map(|column| &column.name).duplicates().next() {
            let problem = format!("two columns are called `{}`", clip(name, 40));
            return Err(Diagnostic::new(problem).help("rename one of them"));
        }
        let unshared = used.filter(|column| !column.role.can_be_shared());
        if let Some(role) = unshared
            .map(|column| column.role.to_string())
            .duplicates()
            .next()
        {
            let problem = Diagnostic::new(format!("only one column can be the `{role}`"));
            return Err(match role.as_str() {
                "unit" => problem.help("give each value its own with --column unit.METRIC=NAME"),
                _ => problem,
            });
        }
        Ok(())
    }

    fn check_assignment(&self, assignment: &Assignment) -> Result<(), Diagnostic> {
        let shown = clip(&assignment.name, 40);
        let Some(column) = self
            .all
            .iter()
            .find(|column| column.name == assignment.name)
        else {
            let problem = format!("there is no column `{shown}`; {}", self.listing());
            let names = self.all.iter().map(|column| column.name.as_str());
            return Err(Diagnostic::new(problem).help(suggest(&assignment.name, names)));
        };
        if column.role != assignment.role {
            return Err(Diagnostic::new(format!(
                "the column `{shown}` cannot be both `{}` and `{}`",
                column.role, assignment.role
            )));
        }
        let metrics = self
            .places(&Role::Value)
            .map(|place| metric_of(&self.all[place].name));
        let metrics = metrics.collect_vec();
        match &assignment.role {
            Role::UnitOf(metric) if !metrics.contains(&metric.as_str()) => {
                let problem = format!(
                    "no column of values gives the metric `{}`",
                    clip(metric, 40)
                );
                Err(Diagnostic::new(problem).help(suggest(metric, metrics)))
            }
            _ => Ok(()),
        }
    }

    fn check_required(&self, required: &[Role]) -> Result<(), Diagnostic> {
        let missing = required
            .iter()
            .filter(|role| self.place(role).is_none())
            .collect_vec();
        if missing.is_empty() {
            return Ok(());
        }
        let roles = missing.iter().map(|role| format!("`{role}`")).join(" or ");
        let options = missing
            .iter()
            .map(|role| format!("--column {role}=NAME"))
            .join(" ");
        let mut help = format!("say which it is with {options}");
        for role in missing.iter().filter(|role| ***role != Role::Value) {
            help += &format!("; if all rows have one {role}, pass --{role} instead");
        }
        let problem = format!("there is no {roles} column; {}", self.listing());
        Err(Diagnostic::new(problem).help(help))
    }

    fn listing(&self) -> String {
        let names = self.all.iter().map(|column| &column.name);
        let names = names.filter(|name| !name.is_empty()).join(", ");
        format!("the columns are {}", clip(&names, 1000))
    }
}

/// ReFrame logs each metric as `METRIC_value`. All are read, unless the user has chosen.
fn assign_reframe_values(names: &[String], roles: &mut [Option<Role>]) {
    if roles.contains(&Some(Role::Value)) {
        return;
    }
    for (name, role) in names.iter().zip(roles) {
        if role.is_none() && name.ends_with("_value") {
            *role = Some(Role::Value);
        }
    }
}

/// Makes `METRIC_unit` the unit of the value column that gives that metric.
fn assign_units_of_values(names: &[String], roles: &mut [Option<Role>]) {
    let value_places = roles.iter().positions(|role| *role == Some(Role::Value));
    for metric in value_places
        .map(|place| metric_of(&names[place]))
        .collect_vec()
    {
        let role = Some(Role::UnitOf(metric.into()));
        let unit_name = format!("{metric}_unit");
        if !roles.contains(&role)
            && let Some(place) = names.iter().position(|name| *name == unit_name)
            && roles[place].is_none()
        {
            roles[place] = role;
        }
    }
}

/// Gives the name by which a column gets a role. That of the values may have their unit behind it.
fn bare_name<'a>(name: &'a str, role: &Role) -> &'a str {
    match role {
        Role::Value => split_unit(name).0,
        _ => name,
    }
}

/// Gives the metric that a column of values is named for.
fn metric_of(name: &str) -> &str {
    let (name, _) = split_unit(name);
    name.strip_suffix("_value").unwrap_or(name)
}

/// Splits `time (ms)` or `time [ms]` into its name and its unit.
fn split_unit(name: &str) -> (&str, Option<&str>) {
    let parts = name
        .strip_suffix([')', ']'])
        .and_then(|name| name.rsplit_once(['(', '[']));
    match parts {
        Some((bare, unit)) if !bare.is_empty() => (bare.trim_end(), Some(unit.trim())),
        _ => (name, None),
    }
}
