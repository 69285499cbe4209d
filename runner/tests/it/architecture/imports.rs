//! Works out which modules each module uses, by following every path to the module that defines
//! its target. A re-export alone is no use.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

use super::source::{Module, ModulePath};

/// A path as it is written, such as `["super", "plan", "Point"]`.
type WrittenPath = Vec<String>;

/// The names that a module defines, imports and mentions.
#[derive(Default)]
struct Scope {
    defined: BTreeSet<String>,
    imported: BTreeMap<String, WrittenPath>,
    globs: Vec<WrittenPath>,
    mentioned: BTreeSet<WrittenPath>,
}

/// What a path leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Module(ModulePath),
    /// An item, by the module that defines it.
    Item(ModulePath),
    /// Something of another crate, by its whole path.
    Foreign(WrittenPath),
}

pub struct Imports(BTreeMap<ModulePath, Scope>);

impl Imports {
    pub fn of(modules: &[Module]) -> Self {
        let scope_of = |module: &Module| {
            let mut scope = Scope {
                defined: module.items.iter().filter_map(defined_name).collect(),
                ..Scope::default()
            };
            module.items.iter().for_each(|item| scope.visit_item(item));
            (module.path.clone(), scope)
        };
        Self(modules.iter().map(scope_of).collect())
    }

    /// All that a module's code refers to.
    pub fn targets(&self, module: &ModulePath) -> BTreeSet<Target> {
        let mentioned = self.0[module].mentioned.iter();
        mentioned
            .map(|path| self.resolve(module, path, &mut Vec::new()))
            .collect()
    }

    /// Whether a module calls an associated function of this name, as in `Moment::now`.
    pub fn mentions(&self, module: &ModulePath, function: &str) -> bool {
        let mut paths = self.0[module].mentioned.iter();
        paths.any(|path| path.len() > 1 && path[path.len() - 1] == function)
    }

    /// Each module, with another module that defines something it uses.
    pub fn uses(&self) -> BTreeSet<(ModulePath, ModulePath)> {
        let mut uses = BTreeSet::new();
        for user in self.0.keys() {
            for target in self.targets(user) {
                match target {
                    Target::Item(home) if home != *user => _ = uses.insert((user.clone(), home)),
                    _ => {}
                }
            }
        }
        uses
    }

    /// `trail` holds the lookups under way, since globs may lead back to where they started.
    fn resolve(&self, from: &ModulePath, path: &[String], trail: &mut Trail) -> Target {
        let mut module = from.clone();
        for (place, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ => match self.look_up(&module, name, place + 1 == path.len(), trail) {
                    Some(Target::Module(inner)) => module = inner,
                    Some(Target::Foreign(start)) => {
                        return Target::Foreign([&start, &path[place + 1..]].concat());
                    }
                    Some(item) => return item,
                    None if place == 0 => return Target::Foreign(path.to_vec()),
                    // A macro has defined it, so it is not among the module's items.
                    None => return Target::Item(module),
                },
            }
        }
        Target::Module(module)
    }

    /// A module and a function may share a name. At the end of a path, the function is meant.
    fn look_up(
        &self,
        module: &ModulePath,
        name: &str,
        is_last: bool,
        trail: &mut Trail,
    ) -> Option<Target> {
        let child = [module.clone(), vec![name.into()]].concat();
        let child = self.0.contains_key(&child).then_some(Target::Module(child));
        let lookup = (module.clone(), name.to_owned());
        if child.is_some() && !is_last || trail.contains(&lookup) {
            return child;
        }
        let scope = &self.0[module];
        if scope.defined.contains(name) {
            return Some(Target::Item(module.clone()));
        }
        trail.push(lookup);
        let imported = scope
            .imported
            .get(name)
            .map(|path| self.resolve(module, path, trail));
        let target = imported.or(child).or_else(|| {
            scope
                .globs
                .iter()
                .find_map(|glob| match self.resolve(module, glob, trail) {
                    Target::Module(source) => self.look_up(&source, name, is_last, trail),
                    _ => None,
                })
        });
        trail.pop();
        target
    }
}

type Trail = Vec<(ModulePath, String)>;

fn defined_name(item: &syn::Item) -> Option<String> {
    let name = match item {
        syn::Item::Const(item) => &item.ident,
        syn::Item::Enum(item) => &item.ident,
        syn::Item::Fn(item) => &item.sig.ident,
        syn::Item::Macro(item) => item.ident.as_ref()?,
        syn::Item::Static(item) => &item.ident,
        syn::Item::Struct(item) => &item.ident,
        syn::Item::Trait(item) => &item.ident,
        syn::Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

impl Scope {
    fn add_use(&mut self, tree: &syn::UseTree, prefix: WrittenPath, is_reexport: bool) {
        let extended = |name: &syn::Ident| match name == "self" && !prefix.is_empty() {
            true => prefix.clone(),
            false => [prefix.clone(), vec![name.to_string()]].concat(),
        };
        let (path, alias) = match tree {
            syn::UseTree::Path(step) => {
                return self.add_use(&step.tree, extended(&step.ident), is_reexport);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(tree, prefix.clone(), is_reexport));
            }
            syn::UseTree::Glob(_) => return self.globs.push(prefix),
            syn::UseTree::Name(leaf) => (extended(&leaf.ident), None),
            syn::UseTree::Rename(leaf) => (extended(&leaf.ident), Some(leaf.rename.to_string())),
        };
        if !is_reexport {
            self.mentioned.insert(path.clone());
        }
        let name = alias.unwrap_or_else(|| path.last().unwrap().clone());
        self.imported.insert(name, path);
    }

    /// A macro's arguments need not be Rust, so any names that `::` joins count as a path.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut path = WrittenPath::new();
        let mut colons = 0;
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => colons += 1,
                TokenTree::Ident(name) => {
                    if colons != 2 {
                        path.clear();
                    }
                    path.push(name.to_string());
                    colons = 0;
                    // A lone lowercase name is most likely a variable or a field.
                    if path.len() > 1 || path[0].starts_with(char::is_uppercase) {
                        self.mentioned.insert(path.clone());
                    }
                }
                TokenTree::Group(group) => {
                    path.clear();
                    self.add_tokens(group.stream());
                }
                _ => path.clear(),
            }
        }
    }
}

impl Visit<'_> for Scope {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_reexport = !matches!(item.vis, syn::Visibility::Inherited);
        self.add_use(&item.tree, Vec::new(), is_reexport);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentioned.insert(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
        visit::visit_macro(self, call);
    }
}
