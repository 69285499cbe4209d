//! Sets the measurements of another tool's file against the database, and stores what differs.

use std::collections::HashMap;

use itertools::Itertools;
use sqlx::SqliteConnection;

use super::batches::next_batch;
use super::content::Content;
use super::intake::Intake;
use super::measurements::Occasion;
use super::merge::merge;
use super::sql::removal;
use super::sql::stored::{self, Address, LabelledMachine, StoredExperiment};
use super::sql::write::{Revision, Writer};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::text::digest;
use crate::tracking::archive::Arrivals;

/// How many experiments an import has met.
#[derive(Default)]
pub struct Counts {
    pub added: u64,
    pub updated: u64,
    pub unchanged: u64,
}

/// A file that has been read, and whose machines have their places in this data folder.
pub struct PlacedFile {
    pub intake: Intake,
    track: String,
    /// In the order of the measurements' machines.
    machines: Vec<LabelledMachine>,
    undated_uid: Option<String>,
}

/// What a file says of one machine and date, and the experiments that are there.
struct Meeting<'a> {
    occasion: Occasion<'a>,
    stored: Vec<StoredExperiment>,
}

impl PlacedFile {
    /// Finds the file's machines or adds them, and dates a file that has no dates.
    pub async fn new(tx: &mut SqliteConnection, mut intake: Intake, track: &str) -> Result<Self> {
        let mut machines = Vec::new();
        let mut arrivals = Arrivals::default();
        for name in &intake.measurements.machines {
            let label = arrivals.label(tx, name).await?;
            machines.push(stored::machine_of_label(tx, &label).await?);
        }
        intake.notes.extend(arrivals.notes);
        let first_place = |machine: &LabelledMachine| {
            let place = machines.iter().position(|other| other.id == machine.id);
            place.unwrap_or_default() as u32
        };
        let same_as = machines.iter().map(first_place).collect_vec();
        intake.measurements.join_machines(&same_as)?;

        let undated_uid = intake.undated_uid(track);
        if let Some(uid) = &undated_uid {
            let mut first_date = stored::date_of_uid(tx, uid).await?;
            if first_date.is_none() {
                first_date = stored::date_of_uid(tx, &intake.uid_without_parameters(track)).await?;
            }
            intake
                .measurements
                .set_date(first_date.unwrap_or_else(Moment::now));
        }
        Ok(Self {
            intake,
            track: track.into(),
            machines,
            undated_uid,
        })
    }

    /// Counts what the file changes. With a `writer`, it also makes those changes.
    pub async fn apply(
        &self,
        reader: &mut SqliteConnection,
        mut writer: Option<&mut Writer>,
    ) -> Result<Counts> {
        let mut counts = Counts::default();
        let mut occasions = self.intake.measurements.occasions();
        loop {
            let batch = next_batch(&mut occasions, Occasion::value_count);
            if batch.is_empty() {
                break;
            }
            // No two batches share an experiment, so the reader misses nothing that matters.
            let mut meetings = self.meetings(reader, batch).await?.into_iter();
            while meetings.len() > 0 {
                let meetings = next_batch(&mut meetings, Meeting::stored_points);
                // Comparing with what is stored takes long, and needs only the reader.
                if let Some(writer) = &mut writer
                    && meetings.iter().any(|meeting| !meeting.stored.is_empty())
                {
                    writer.steps.pause().await?;
                }
                let revisions = self.revisions(reader, meetings, &mut counts).await?;
                if let Some(writer) = &mut writer
                    && !revisions.is_empty()
                {
                    writer.steps.make_way().await?;
                    writer.write(revisions).await?;
                }
            }
        }
        if let Some(writer) = writer {
            writer.steps.make_way().await?;
            if counts.updated > 0 {
                removal::delete_series_without_runs(&mut writer.steps).await?;
            }
        }
        Ok(counts)
    }

    async fn meetings<'a>(
        &self,
        reader: &mut SqliteConnection,
        occasions: Vec<Occasion<'a>>,
    ) -> Result<Vec<Meeting<'a>>> {
        let dates = occasions.iter().map(Occasion::at).dedup().collect_vec();
        let experiments = stored::at_dates(reader, &self.track, &dates).await?;
        let mut by_occasion = experiments
            .into_iter()
            .into_group_map_by(|stored| (stored.address.at, stored.machine));
        let meeting = |occasion: Occasion<'a>| {
            let machine = self.machines[occasion.machine()].id;
            let stored = by_occasion.remove(&(occasion.at(), machine));
            Meeting {
                occasion,
                stored: stored.unwrap_or_default(),
            }
        };
        Ok(occasions.into_iter().map(meeting).collect())
    }

    async fn revisions(
        &self,
        reader: &mut SqliteConnection,
        meetings: Vec<Meeting<'_>>,
        counts: &mut Counts,
    ) -> Result<Vec<Revision>> {
        let ids = imported_ids(&meetings);
        let mut contents = stored::contents(reader, &ids).await?;
        let mut revisions = Vec::new();
        for meeting in meetings {
            revisions.extend(self.revisions_of(meeting, &mut contents, counts));
        }
        Ok(revisions)
    }

    fn revisions_of(
        &self,
        Meeting { occasion, stored }: Meeting,
        contents: &mut HashMap<ExperimentId, Content>,
        counts: &mut Counts,
    ) -> Vec<Revision> {
        let (imported, measured): (Vec<_>, Vec<_>) = stored
            .iter()
            .partition(|stored| contents.contains_key(&stored.id));
        let (copies, stated): (Vec<_>, Vec<_>) = (occasion.contents().into_iter())
            .partition(|content| measured.iter().any(|stored| is_copy(content, stored)));
        let earlier = imported
            .iter()
            .map(|stored| &contents[&stored.id])
            .collect_vec();
        let merged = merge(&earlier, stated, &self.intake.earlier_readings);
        counts.added += merged.added.len() as u64;
        counts.updated += merged.changed.len() as u64;
        counts.unchanged += merged.unchanged + copies.len() as u64;

        let changed = merged.changed.into_iter().map(|(place, content)| Revision {
            id: Some(imported[place].id),
            address: imported[place].address.clone(),
            content,
            earlier: contents.remove(&imported[place].id),
        });
        let added = merged.added.into_iter().map(|content| Revision {
            id: None,
            address: self.new_address(&occasion, &content),
            content,
            earlier: None,
        });
        changed.chain(added).collect()
    }

    /// The same file gives the same uids in every data folder, so their archives double nothing.
    fn new_address(&self, occasion: &Occasion, content: &Content) -> Address {
        let machine_name = &self.intake.measurements.machines[occasion.machine()];
        let by_content = || digest(&(&self.track, occasion.at(), machine_name, content), 32);
        Address {
            uid: self.undated_uid.clone().unwrap_or_else(by_content),
            at: occasion.at(),
            track: self.track.clone(),
            machine_label: self.machines[occasion.machine()].label.clone(),
        }
    }
}

impl Meeting<'_> {
    fn stored_points(&self) -> usize {
        self.stored
            .iter()
            .map(|stored| stored.points as usize)
            .sum()
    }
}

fn imported_ids(meetings: &[Meeting]) -> Vec<ExperimentId> {
    let stored = meetings.iter().flat_map(|meeting| &meeting.stored);
    let imported = stored.filter(|stored| stored.is_from_other_tool);
    imported.map(|stored| stored.id).collect()
}

/// Tells whether this is the CSV of an experiment that ranksweep has run, and that is here.
///
/// The two have the same date, to the microsecond. Their labels may be spelt differently.
fn is_copy(content: &Content, measured: &StoredExperiment) -> bool {
    let mut benchmarks = content.runs.iter().map(|run| &run.subject.benchmark);
    benchmarks.all(|name| measured.kernels.contains(name))
}
