//! The strings that a module's source holds.

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

use super::source::Module;

/// The text of every string literal in a module, within macros too, but not of its doc comments.
///
/// A `concat!` of literals, and of the module's macros that stand for one, counts as one text.
pub fn of(module: &Module) -> Vec<String> {
    let mut literals = Literals::default();
    for item in &module.items {
        literals.visit_item(item);
    }
    literals.texts
}

#[derive(Default)]
struct Literals {
    texts: Vec<String>,
    /// The macros that hold a single string, by their names.
    fragments: HashMap<syn::Ident, String>,
}

impl Literals {
    fn add_tokens(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&syn::Lit::new(literal)),
                _ => {}
            }
        }
    }

    /// What a call of `concat!` expands to, if all of its parts are known.
    fn concatenation(&self, call: &syn::Macro) -> Option<String> {
        let parser = Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        let parts = call.parse_body_with(parser).ok()?;
        parts.iter().map(|part| self.text_of(part)).collect()
    }

    fn text_of(&self, part: &syn::Expr) -> Option<String> {
        match part {
            syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(literal),
                ..
            }) => Some(literal.value()),
            syn::Expr::Macro(call) => self.fragments.get(call.mac.path.get_ident()?).cloned(),
            _ => None,
        }
    }
}

impl Visit<'_> for Literals {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.texts.push(literal.value());
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        let known = self.texts.len();
        visit::visit_item_macro(self, item);
        if let (Some(name), [text]) = (&item.ident, &self.texts[known..]) {
            self.fragments.insert(name.clone(), text.clone());
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if call.path.is_ident("concat")
            && let Some(text) = self.concatenation(call)
        {
            self.texts.push(text);
        } else {
            self.add_tokens(call.tokens.clone());
        }
    }
}

#[test]
fn a_concatenation_gives_its_whole_text() {
    let file: syn::File = syn::parse_quote! {
        macro_rules! select {
            () => { "SELECT id FROM notes" };
        }
        const SQL: &str = concat!(select!(), " LIMIT 1");
    };
    let module = Module {
        path: Vec::new(),
        items: file.items,
    };
    assert_eq!(
        of(&module),
        ["SELECT id FROM notes", "SELECT id FROM notes LIMIT 1"]
    );
}
