//! The formats of a figure.

use serde::Deserialize;

use super::types::Figure;
use super::{pgfplots, svg};

/// The form in which a figure is written. `latex` is for the package `pgfplots`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Deserialize, utoipa::ToSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum FigureFormat {
    #[default]
    Svg,
    #[value(alias = "tex")]
    #[serde(alias = "tex")]
    Latex,
}

impl FigureFormat {
    pub fn write(self, figure: &Figure) -> String {
        match self {
            Self::Svg => svg::write(figure),
            Self::Latex => pgfplots::write(figure),
        }
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Svg => "image/svg+xml",
            Self::Latex => "application/x-tex; charset=utf-8",
        }
    }
}
