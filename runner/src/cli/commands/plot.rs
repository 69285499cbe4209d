//! `plot`.

use std::path::Path;

use serde_json::json;

use crate::base::error::Error;
use crate::cli::arguments::PlotArguments;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::{destination, terminal};
use crate::report::Report;
use crate::report::figure::{Figure, FigureFormat};

pub fn run(api: &Connection, style: Style, arguments: &PlotArguments) -> Result {
    let file = destination::writable_file(arguments.output.as_deref())?;
    let format = match (arguments.format, file) {
        (Some(format), _) => format,
        (None, Some(path)) => format_by_extension(path)?,
        (None, None) => FigureFormat::default(),
    };
    if style == Style::Json && file.is_none() {
        let failure = Failure::new("a figure has no JSON form");
        return Err(failure.help("leave out --json, or add -o FILE"));
    }

    let id = arguments.id;
    let report: Report = api.json(Request::get(format!("experiments/{id}/report")))?;
    let figure = Figure::of(&report, &arguments.query).map_err(Error::from)?;
    output::copy(format.write(&figure).as_bytes(), file)?;
    figure.advice.iter().for_each(terminal::note);
    style.confirm(&json!({"figure": file.map(Path::to_string_lossy), "title": figure.title}))
}

fn format_by_extension(path: &Path) -> Result<FigureFormat> {
    let extension = path.extension().unwrap_or_default();
    match extension.to_string_lossy().to_lowercase().as_str() {
        "svg" | "" => Ok(FigureFormat::Svg),
        "tex" | "latex" | "tikz" | "pgf" => Ok(FigureFormat::Latex),
        _ => {
            let name = path.display();
            let message = format!("a figure cannot be written in the format of {name}");
            Err(Failure::new(message)
                .help("end the name with .svg or .tex, or choose with --format"))
        }
    }
}
