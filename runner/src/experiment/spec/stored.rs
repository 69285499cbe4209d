//! Reads the sweeps of a stored experiment again, with no need for the settings that it ran under.

use ranksweep_protocol::KernelInfo;

use super::draft::{Size, choose_variants, sweep_fields};
use super::sweep::Sweep;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Document;

pub struct StoredSweeps {
    /// Each sweep's `kernel` is its own place in this list.
    pub sweeps: Vec<Sweep>,
    /// Without `[variants]`, there is one that has no name.
    pub variant_names: Vec<Option<String>>,
}

impl StoredSweeps {
    /// Reads the sweeps of `source`. `kernels` has the kernel of each, as it was described then.
    pub fn read(source: &str, kernels: &[&KernelInfo]) -> Result<Self, Diagnostic> {
        let document = Document::parse(source)?;
        let root = document.root();
        let mut variant_names = Vec::new();
        for table in root.entries_of("variants")? {
            variant_names.push(Some(table.key_as_name("a variant's name")?));
        }
        if variant_names.is_empty() {
            variant_names.push(None);
        }

        // The source may have come in an archive, so the limits hold as for a new one.
        let mut size = Size::default();
        let mut sweeps = Vec::new();
        for (field, kernel) in sweep_fields(&root)?.iter().zip(kernels) {
            let variants = choose_variants(field, &variant_names)?;
            let sweep = Sweep::read(field, kernel, sweeps.len(), variants)?;
            size.add(&sweep)?;
            sweeps.push(sweep);
        }
        Ok(Self {
            sweeps,
            variant_names,
        })
    }
}
