//! Writes a figure for the LaTeX package `pgfplots`, to be read with `\input`.

use itertools::Itertools;

use super::axes::rounded;
use super::types::{
    Axis, Colour, Curve, FAILURE_COLOUR, FAILURE_NAME, Figure, IDEAL_COLOUR, IDEAL_NAME, Kind,
    LIMIT_COLOUR, MISS_NAME, Mark, Position, Symbol,
};
use crate::base::text::clip;
use crate::report::formats::latex_text::{comment, escape};

/// About so many characters of a legend fit across a column of text.
const LEGEND_CHARS_ACROSS: usize = 64;

/// A longer label of a tick is wrapped.
const TICK_LABEL_CHARS: usize = 28;

/// With more, a text could outgrow what TeX can measure.
const LABEL_CHARS: usize = 300;

const AXIS_OPTIONS: &str = r"  width=0.95\linewidth, height=0.62\linewidth,
  ymajorgrids, grid style={black!12}, tick align=outside, tick pos=left, scaled ticks=false,
  tick label style={font=\footnotesize}, label style={font=\small},
  title style={font=\small, align=center, text width=0.8\linewidth},
  legend cell align=left,
";

const INTERVAL_OPTIONS: &str = "error bars/.cd, y dir=both, y explicit";

/// The subtitle and the caption are comments, since a paper sets its own caption.
pub(super) fn write(figure: &Figure) -> String {
    let mut text = comment(r"Needs \usepackage{pgfplots}.");
    text += &comment(&figure.subtitle);
    text += &comment(&figure.caption);
    text += "\\begin{tikzpicture}\n\\pgfplotsset{compat=1.16}\n";

    let mut plots = Plots::default();
    for curve in &figure.curves {
        plots.add_curve(curve, figure.kind);
    }
    plots.add_guides(figure);
    let longest_name = plots
        .legend
        .iter()
        .map(|(name, _)| name.chars().count())
        .max();
    let longest_name = longest_name.unwrap_or(0);

    text += &format!("\\begin{{axis}}[\n{AXIS_OPTIONS}");
    text += &format!("  title={{{}}},\n", label(&figure.title));
    text += &axis_options('x', &figure.x_axis);
    text += &axis_options('y', &figure.y_axis);
    if figure.x_axis.is_crowded() {
        text += "  x tick label style={rotate=45, anchor=north east, inner sep=1pt},\n";
    }
    if figure.x_axis.longest_label() > TICK_LABEL_CHARS {
        text += "  x tick label style={text width=13em, align=right},\n";
    }
    text += &legend_options(longest_name);
    text += "]\n";
    text += &plots.commands;
    for (name, style) in &plots.legend {
        text += &format!(
            "\\addlegendimage{{{style}}}\\addlegendentry{{{{{}}}}}\n",
            label(name)
        );
    }
    text + "\\end{axis}\n\\end{tikzpicture}\n"
}

/// The legend goes below the label of the x axis, where it covers nothing.
fn legend_options(longest_name: usize) -> String {
    let columns = (LEGEND_CHARS_ACROSS / (longest_name + 7)).clamp(1, 4);
    let wrapping = match longest_name > LEGEND_CHARS_ACROSS {
        true => r", nodes={text width=0.75\linewidth, text depth=}",
        false => "",
    };
    format!(
        r"  legend columns={columns},
  legend style={{at={{(xticklabel cs:0.5,18pt)}}, anchor=north, draw=none, font=\footnotesize,
    /tikz/every even column/.append style={{column sep=8pt}}{wrapping}}},
"
    )
}

fn axis_options(letter: char, axis: &Axis) -> String {
    let mode = if axis.is_log { "log" } else { "linear" };
    let values = axis.ticks.iter().map(|tick| number(tick.value)).join(",");
    let labels = axis.ticks.iter();
    let labels = labels
        .map(|tick| format!("{{{}}}", label(&tick.label)))
        .join(",");
    format!(
        "  {letter}label={{{}}}, {letter}mode={mode}, {letter}min={}, {letter}max={},\n  \
         {letter}tick={{{values}}},\n  {letter}ticklabels={{{labels},}},\n",
        label(&axis.title),
        number(axis.start),
        number(axis.end),
    )
}

#[derive(Default)]
struct Plots {
    commands: String,
    /// The name and the style of each entry.
    legend: Vec<(String, String)>,
}

impl Plots {
    fn add(&mut self, style: &str, coordinates: impl IntoIterator<Item = String>) {
        let lines = coordinates
            .into_iter()
            .map(|line| format!("  {line}\n"))
            .join("");
        if !lines.is_empty() {
            self.commands +=
                &format!("\\addplot[forget plot, {style}] coordinates {{\n{lines}}};\n");
        }
    }

    fn add_curve(&mut self, curve: &Curve, kind: Kind) {
        let colour = colour(curve.colour);
        let symbol = match curve.symbol {
            Symbol::Circle => "*",
            Symbol::Square => "square*",
            Symbol::Triangle => "triangle*",
            Symbol::Diamond => "diamond*",
        };
        if kind == Kind::Lines {
            for stretch in &curve.stretches {
                let positions = stretch.iter().map(|mark| position((mark.x, mark.y)));
                self.add(&format!("color={colour}, thick"), positions);
            }
        }
        for (needs_caution, fill) in [(false, colour.as_str()), (true, "white")] {
            let style = match kind {
                Kind::Bars { width } => format!(
                    "ybar, bar width={}, bar shift=0pt, draw={colour}, fill={fill}, \
                     {INTERVAL_OPTIONS}, error bar style={{black}}",
                    number(width)
                ),
                Kind::Lines | Kind::Dots => format!(
                    "color={colour}, only marks, mark={symbol}, mark options={{fill={fill}}}, \
                     {INTERVAL_OPTIONS}"
                ),
            };
            let marks = curve
                .marks()
                .filter(|mark| mark.needs_caution == needs_caution);
            self.add(&style, marks.map(with_interval));
        }
        let legend_style = match kind {
            Kind::Lines => format!("color={colour}, thick, mark={symbol}"),
            Kind::Dots => format!("color={colour}, only marks, mark={symbol}"),
            Kind::Bars { .. } => format!("area legend, draw={colour}, fill={colour}"),
        };
        if !curve.name.is_empty() {
            self.legend.push((curve.name.clone(), legend_style));
        }
    }

    /// Adds the ideals, the limits, the misses and the failures.
    fn add_guides(&mut self, figure: &Figure) {
        let ideal = format!("color={}, dashed", colour(IDEAL_COLOUR));
        for line in &figure.ideals {
            self.add(&ideal, line.iter().copied().map(position));
        }
        let required = format!("color={}, very thick, densely dotted", colour(LIMIT_COLOUR));
        for limit in &figure.limits {
            self.add(
                &required,
                [limit.from, limit.to].map(|x| position((x, limit.y))),
            );
        }
        let bad = format!("color={}, thick, only marks", colour(FAILURE_COLOUR));
        let missed = format!("{bad}, mark=o, mark size=4.5pt");
        self.add(&missed, figure.misses.iter().copied().map(position));
        // A failure is drawn at the foot of the frame, since it has no value.
        for &x in &figure.failures {
            self.commands += &format!(
                "\\draw[color={}, thick] (rel axis cs:{:.4},0.035) \
                 +(-3pt,-3pt) -- +(3pt,3pt) +(-3pt,3pt) -- +(3pt,-3pt);\n",
                colour(FAILURE_COLOUR),
                figure.x_axis.share_of(x)
            );
        }
        let failed = format!("{bad}, mark=x, mark size=4pt");
        for (count, name, style) in [
            (figure.ideals.len(), IDEAL_NAME, ideal),
            (figure.limits.len(), &figure.limits_name, required),
            (figure.misses.len(), MISS_NAME, missed),
            (figure.failures.len(), FAILURE_NAME, failed),
        ] {
            if count > 0 {
                self.legend.push((name.into(), style));
            }
        }
    }
}

fn with_interval(mark: &Mark) -> String {
    let centre = position((mark.x, mark.y));
    match mark.interval {
        Some((low, high)) => {
            let [above, below] = [high - mark.y, mark.y - low].map(number);
            format!("{centre} += (0,{above}) -= (0,{below})")
        }
        None => centre,
    }
}

fn position((x, y): Position) -> String {
    format!("({},{})", number(x), number(y))
}

fn number(value: f64) -> String {
    let value = rounded(value);
    if value == 0.0 || (1e-6..1e12).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

fn colour([red, green, blue]: Colour) -> String {
    format!("{{rgb,255:red,{red};green,{green};blue,{blue}}}")
}

fn label(text: &str) -> String {
    escape(&clip(text, LABEL_CHARS))
}
