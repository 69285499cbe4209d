//! A program's own keys, laid over those of its `reader`.

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};
use crate::experiment::document::Field;
use crate::experiment::readers::{READERS, Reader};

type Result<T> = std::result::Result<T, Diagnostic>;

pub(super) fn read_reader(field: &Field) -> Result<&'static Reader> {
    let name = field.text()?;
    Reader::named(&name).ok_or_else(|| {
        let help = suggest(&name, READERS.iter().map(|reader| reader.name));
        let message = format!("there is no reader `{}`", clip(&name, 80));
        field.error(message).help(help)
    })
}

pub(super) struct Layers<'a> {
    pub own: Field<'a>,
    pub of_reader: Option<Field<'a>>,
}

impl<'a> Layers<'a> {
    /// Reads the program's own value under `key`, or else its reader's.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Field<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let field = self
            .own
            .get(key)
            .or_else(|| self.of_reader.as_ref()?.get(key));
        field.as_ref().map(read).transpose()
    }

    /// The entries of both tables under `key`, the reader's first. An entry of the program's own
    /// takes the place of the reader's of that name.
    pub fn entries_of(&self, key: &str) -> Result<Vec<Field<'a>>> {
        let Some(of_reader) = &self.of_reader else {
            return self.own.entries_of(key);
        };
        let mut entries = of_reader.entries_of(key)?;
        let inherited = entries.len();
        for own in self.own.entries_of(key)? {
            let mut of_reader = entries[..inherited].iter_mut();
            match of_reader.find(|entry| entry.key() == own.key()) {
                Some(entry) => *entry = own,
                None => entries.push(own),
            }
        }
        Ok(entries)
    }

    /// The texts of both lists under `key`, the reader's first.
    pub fn texts_of(&self, key: &str) -> Result<Vec<String>> {
        let mut items = Vec::new();
        for table in self.of_reader.iter().chain([&self.own]) {
            items.extend(table.read(key, Field::items)?.unwrap_or_default());
        }
        items.iter().map(Field::text).collect()
    }
}
