//! Reading what is stored of an experiment: its text, its launches, their logs and their files.

use super::{LaunchFileList, LaunchFilter, LaunchPage, Queue};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, FileId, LaunchId};

impl Queue {
    /// Gives an experiment's text, as it was submitted.
    pub async fn source(&self, id: ExperimentId) -> Result<String> {
        self.store.source(id).await
    }

    /// Lists an experiment's launches. An unknown experiment is an error, not an empty list.
    pub async fn launches(&self, id: ExperimentId, filter: &LaunchFilter) -> Result<LaunchPage> {
        self.store.experiment(id).await?;
        self.store.launches(id, filter).await
    }

    /// Lists what an experiment's launches kept of their folders.
    pub async fn files(&self, id: ExperimentId) -> Result<LaunchFileList> {
        self.store.experiment(id).await?;
        let files = self.store.files_of_experiment(id).await?;
        Ok(LaunchFileList { files })
    }

    pub async fn file_content(&self, id: FileId) -> Result<Vec<u8>> {
        self.store.file_content(id).await
    }

    /// Gives what a launch printed, which is empty until the launch has ended.
    pub async fn log(&self, id: LaunchId) -> Result<String> {
        self.store.launch(id).await?;
        let outcome = self.store.outcome(id).await?;
        Ok(outcome.unwrap_or_default().log)
    }
}
