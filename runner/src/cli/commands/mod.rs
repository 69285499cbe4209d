//! The commands, a file for each subject.

pub mod alerts;
pub mod backfill;
pub mod bisect;
pub mod catalog;
pub mod changes;
pub mod check;
pub mod detach;
pub mod dry_run;
pub mod experiments;
pub mod files;
mod html_report;
pub mod imports;
pub mod machines;
pub mod plot;
pub mod publish;
pub mod push;
pub mod reports;
pub mod reproduce;
pub mod schedules;
pub mod series;
pub mod serve;
pub mod submit;
pub mod timeline;
pub mod transfer;
pub mod upkeep;

mod experiment_text;
