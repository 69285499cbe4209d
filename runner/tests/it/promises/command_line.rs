//! Lists the commands, arguments and flags that `-h` shows, one in each line.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::App;

pub fn of(app: &App) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    add_command(app, "", &mut lines);
    lines
}

/// `words` lead to the command, as in ` alerts show`.
fn add_command(app: &App, words: &str, lines: &mut BTreeSet<String>) {
    let command = format!("ranksweep{words}");
    let help = app.cli(&format!("{words} -h")).exits(0).out;
    lines.insert(command.clone());
    add_usage(&command, &help, lines);
    add_flags(&command, &help, lines);

    let listing = help.split_once("Commands:\n").map_or("", |(_, rest)| rest);
    let entries = listing.lines().take_while(|line| !line.is_empty());
    let names = entries.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        add_command(app, &format!("{words} {name}"), lines);
    }
}

/// Arguments count by their place, since their names are only for people.
fn add_usage(command: &str, help: &str, lines: &mut BTreeSet<String>) {
    let usage = help
        .lines()
        .find(|line| line.starts_with("Usage:"))
        .unwrap();
    let part = Regex::new(r"(--[\w-]+)(?: <\S+>)?|([<\[])(\S+)[>\]](\.\.\.)?").unwrap();
    let mut place = 0;
    for part in part.captures_iter(usage) {
        if let Some(flag) = part.get(1) {
            lines.insert(format!("{command} requires {}", flag.as_str()));
        } else if !["OPTIONS", "COMMAND"].contains(&&part[3]) {
            place += 1;
            lines.insert(format!("{command} argument {place}"));
            lines.extend(
                part.get(4)
                    .map(|_| format!("{command} argument {place} repeats")),
            );
            if &part[2] == "<" {
                lines.insert(format!("{command} requires argument {place}"));
            }
        }
    }
}

fn add_flags(command: &str, help: &str, lines: &mut BTreeSet<String>) {
    let continuation = Regex::new(r"\n {8,}").unwrap();
    let flag = Regex::new(r"(?m)^ +(?:(-\w), )?(--[\w-]+)( <\S+>)?(.*)$").unwrap();
    let list = Regex::new(r"\[(possible\s+values|env):\s+([^\]=]+)").unwrap();
    for flag in flag.captures_iter(&continuation.replace_all(help, "  ")) {
        let name = format!("{command} {}", &flag[2]);
        let value = flag.get(3).map_or("", |_| " VALUE");
        lines.insert(format!("{name}{value}"));
        lines.extend(
            flag.get(1)
                .map(|short| format!("{name} is also {}", short.as_str())),
        );
        for list in list.captures_iter(&flag[4]) {
            let verb = if &list[1] == "env" {
                "is also"
            } else {
                "may be"
            };
            lines.extend(
                list[2]
                    .split(',')
                    .map(|word| format!("{name} {verb} {}", word.trim())),
            );
        }
    }
}
