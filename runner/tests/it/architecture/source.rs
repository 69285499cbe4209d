//! A crate's source, parsed, without its tests.

use std::path::{Path, PathBuf};

use syn::visit_mut::{self, VisitMut};

use crate::support::repository;

/// A module's path below the root of its crate, such as `["queue", "dispatch"]`.
pub type ModulePath = Vec<String>;

pub struct Module {
    pub path: ModulePath,
    pub items: Vec<syn::Item>,
}

pub fn runner() -> Vec<Module> {
    read_crate(&repository().join("runner/src/lib.rs"))
}

/// Every module of the crate whose root is this file.
pub fn read_crate(root: &Path) -> Vec<Module> {
    let mut modules = Vec::new();
    let folder = root.parent().unwrap().to_path_buf();
    add_module(Vec::new(), parse(root), folder, &mut modules);
    modules
}

fn parse(file: &Path) -> Vec<syn::Item> {
    let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let mut syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    TestRemover.visit_file_mut(&mut syntax);
    syntax.items
}

/// Adds a module and all below it. `folder` is where its children's files are.
fn add_module(path: ModulePath, items: Vec<syn::Item>, folder: PathBuf, modules: &mut Vec<Module>) {
    let mut own_items = Vec::new();
    for item in items {
        let syn::Item::Mod(child) = item else {
            own_items.push(item);
            continue;
        };
        let name = child.ident.to_string();
        let child_folder = folder.join(&name);
        let child_items = match child.content {
            Some((_, inline_items)) => inline_items,
            None if child_folder.join("mod.rs").exists() => parse(&child_folder.join("mod.rs")),
            None => parse(&child_folder.with_extension("rs")),
        };
        let child_path = [path.clone(), vec![name]].concat();
        add_module(child_path, child_items, child_folder, modules);
    }
    modules.push(Module {
        path,
        items: own_items,
    });
}

/// Drops what is marked `#[cfg(test)]`, since a test may reach anywhere.
struct TestRemover;

impl VisitMut for TestRemover {
    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        let attributes = match item {
            syn::Item::Mod(item) => &item.attrs[..],
            syn::Item::Use(item) => &item.attrs,
            syn::Item::Fn(item) => &item.attrs,
            syn::Item::Impl(item) => &item.attrs,
            _ => &[],
        };
        if attributes.iter().any(is_cfg_test) {
            *item = syn::Item::Verbatim(Default::default());
        } else {
            visit_mut::visit_item_mut(self, item);
        }
    }
}

fn is_cfg_test(attribute: &syn::Attribute) -> bool {
    let condition = attribute.parse_args::<syn::Ident>();
    attribute.path().is_ident("cfg") && condition.is_ok_and(|name| name == "test")
}
