//! Imports go one way: between subjects, between the folders of a subject, and between files.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::imports::{Imports, Target};
use super::source::{self, Module, ModulePath};
use crate::support::{App, repository};

/// Each subject imports only from those before it.
const SUBJECTS: [&str; 12] = [
    "base",
    "database",
    "stats",
    "experiment",
    "build",
    "launch",
    "report",
    "queue",
    "tracking",
    "service",
    "http",
    "cli",
];

/// These modules, and all below them, touch no file, process, database or clock.
const PURE_MODULES: [&str; 15] = [
    "stats",
    "experiment::document",
    "experiment::spec",
    "experiment::plan",
    "launch::outcome",
    "report::assemble",
    "report::formats",
    "report::gate",
    "report::judgement",
    "report::results",
    "queue::decision",
    "tracking::alerts::kinds",
    "tracking::alerts::reconcile",
    "tracking::detect",
    "tracking::series::identity",
];

const IMPURE_PATHS: [&str; 6] = [
    "std::fs",
    "std::net",
    "std::process",
    "std::time::Instant",
    "std::time::SystemTime",
    "tokio",
];

/// Describes each circle among modules that share a parent, with the uses that close it.
///
/// A folder counts as one module with all that is in it, and its `mod.rs` as one of its files.
fn circles(modules: &[Module]) -> Vec<String> {
    let mut arrows = BTreeMap::<ModulePath, BTreeMap<ModulePath, String>>::new();
    for (user, home) in Imports::of(modules).uses() {
        let shared = user.iter().zip(&home).take_while(|(a, b)| a == b).count();
        let sibling = |path: &ModulePath| path.iter().take(shared + 1).cloned().collect();
        let example = format!("crate::{} uses crate::{}", user.join("::"), home.join("::"));
        arrows
            .entry(sibling(&user))
            .or_default()
            .entry(sibling(&home))
            .or_insert(example);
    }
    let reachable = |start: &ModulePath| {
        let mut reached = BTreeSet::new();
        let mut pending = vec![start.clone()];
        while let Some(module) = pending.pop() {
            let next = arrows.get(&module).into_iter().flat_map(BTreeMap::keys);
            pending.extend(next.filter(|next| reached.insert(*next)).cloned());
        }
        reached
    };
    let mut closing = Vec::new();
    for (user, homes) in &arrows {
        let in_circle = homes
            .iter()
            .filter(|(home, _)| reachable(home).contains(user));
        closing.extend(in_circle.map(|(_, example)| example.clone()));
    }
    closing
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let roots = [
        "runner/src/lib.rs",
        "worker/src/main.rs",
        "worker/protocol/src/lib.rs",
    ];
    let in_crate = |root| {
        let circles = circles(&source::read_crate(&repository().join(root)));
        circles
            .into_iter()
            .map(move |circle| format!("{root}: {circle}\n"))
    };
    let circles: String = roots.into_iter().flat_map(in_crate).collect();
    assert!(circles.is_empty(), "these uses form circles:\n{circles}");
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let circles_in = |text: &str| {
        let app = App::new();
        app.write("lib.rs", text);
        circles(&source::read_crate(&app.path("lib.rs"))).len()
    };
    let a_uses_b = "pub use b::B; mod a { pub struct A(crate::B); }";
    for b_uses_a in [
        "use crate::{a::{self as other}}; fn f(_: other::A) {}",
        "use super::a::*; fn f(_: Vec<A>) {}",
        "fn f() { println!(\"{}\", size_of::<super::a::A>()) }",
        "fn f() { use crate::a::A; }",
        "mod deep { impl crate::a::A {} }",
    ] {
        let text = format!("{a_uses_b} mod b {{ pub struct B; {b_uses_a} }}");
        assert_eq!(circles_in(&text), 2, "{b_uses_a}");
    }
    let through_parent = "fn f() { a::g() } struct Shared; mod a { fn g(_: super::Shared) {} }";
    assert_eq!(circles_in(through_parent), 2);
    let of_three = "mod a { type A = crate::b::B; } mod b { type B = crate::c::C; } mod c { type C = crate::a::A; }";
    assert_eq!(circles_in(of_three), 3);
    let only_in_a_test = "mod b { pub struct B; #[cfg(test)] mod tests { use crate::a::A; } }";
    assert_eq!(circles_in(&format!("{a_uses_b} {only_in_a_test}")), 0);
}

#[test]
fn each_subject_imports_only_from_those_below_it() {
    let modules = source::runner();
    let subjects = modules.iter().filter_map(|module| module.path.first());
    assert_eq!(
        subjects.map(String::as_str).collect::<BTreeSet<_>>(),
        SUBJECTS.into(),
        "a new subject needs its place in SUBJECTS"
    );
    let level = |path: &ModulePath| SUBJECTS.iter().position(|subject| *subject == path[0]);
    let upward = Imports::of(&modules)
        .uses()
        .into_iter()
        .filter(|(user, home)| level(user) < level(home));
    assert_eq!(upward.collect_vec(), []);
}

#[test]
fn pure_modules_do_no_input_or_output() {
    let modules = source::runner();
    let imports = Imports::of(&modules);
    let is_within = |path: &[String], outer: &str| {
        format!("{}::", path.join("::")).starts_with(&format!("{outer}::"))
    };
    let is_impure = |target: &Target| match target {
        Target::Foreign(path) => IMPURE_PATHS.iter().any(|impure| is_within(path, impure)),
        Target::Item(home) | Target::Module(home) => {
            is_within(home, "database") || home.iter().any(|name| name == "sql")
        }
    };
    for pure in PURE_MODULES {
        let within = modules
            .iter()
            .filter(|module| is_within(&module.path, pure))
            .collect_vec();
        assert!(!within.is_empty(), "there is no module {pure}");
        for module in within {
            let name = module.path.join("::");
            assert_eq!(
                imports.targets(&module.path).into_iter().find(is_impure),
                None,
                "in {name}"
            );
            assert!(
                !imports.mentions(&module.path, "now"),
                "{name} reads the clock"
            );
        }
    }
}
