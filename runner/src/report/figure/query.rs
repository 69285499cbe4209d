//! What a figure is asked to show.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct FigureQuery {
    /// The metric; of a scaling study also `speedup` or `efficiency` [default: the primary one]
    #[arg(long)]
    pub metric: Option<String>,
    /// What runs along the x axis; the other axes make the curves [default: the one with the most
    /// numbers]
    #[arg(long, value_name = "AXIS")]
    pub x: Option<String>,
    /// The sweep, by its name or its number from 1 [default: the first that fits]
    #[arg(long)]
    pub sweep: Option<String>,
    /// Only the points with these values, as in `nx=512,variant=new`
    #[arg(long, value_name = "AXIS=VALUE")]
    pub at: Option<String>,
    /// The scale of the y axis [default: by the values]
    #[arg(long)]
    #[param(inline)]
    pub scale: Option<Scale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Linear,
    Log,
}
