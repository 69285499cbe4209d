//! The notes on launches whose ranks did not run as planned.

use std::collections::BTreeMap;

use crate::base::units;

/// The launches that were marked, by the way in which they differed from their plan.
#[derive(Default)]
pub struct Deviations(BTreeMap<String, Marked>);

struct Marked {
    launches: u32,
    points: usize,
    first_label: String,
}

impl Deviations {
    /// Counts the marks of the point with this label.
    pub fn add(&mut self, label: &str, launches_by_mark: BTreeMap<String, u32>) {
        for (mark, launches) in launches_by_mark {
            let marked = self.0.entry(mark).or_insert_with(|| Marked {
                launches: 0,
                points: 0,
                first_label: label.into(),
            });
            marked.launches += launches;
            marked.points += 1;
        }
    }

    /// Gives a note for each mark, which names the first point that has it.
    pub fn into_notes(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(mark, marked)| {
            let launches = units::count(marked.launches as usize, "launch", "launches");
            let points = match marked.points - 1 {
                0 => marked.first_label,
                others => format!("{} and {others} more", marked.first_label),
            };
            format!("{launches} of {points} did not run as planned: {mark}.")
        })
    }
}
