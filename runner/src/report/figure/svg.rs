//! Draws a figure as SVG, with `plotters`.
//!
//! No font is read. The viewer sets the text, and room for it is estimated from its length.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::types::{
    Axis, Colour, Curve, FAILURE_COLOUR, FAILURE_NAME, Figure, IDEAL_COLOUR, IDEAL_NAME, Kind,
    LIMIT_COLOUR, MISS_NAME, Position, Symbol,
};
use crate::base::text::plain;

// Lengths are in pixels.
const WIDTH: i32 = 720;
const PLOT_HEIGHT: i32 = 340;
const MARGIN: i32 = 16;
const LINE_HEIGHT: i32 = 19;
const TITLE_SIZE: i32 = 16;
const TEXT_SIZE: i32 = 13;
const KEY_WIDTH: i32 = 34;
const FAILURE_HEIGHT: i32 = 11;

/// The width of an average character over its size, in a wide font such as DejaVu Sans.
const CHARACTER_WIDTH: f64 = 0.6;

/// `plotters` writes a font's size divided by this.
const FONT_SCALE: f64 = 1.24;

const TEXT_COLOUR: Colour = [30, 30, 30];
const MUTED_COLOUR: Colour = [95, 95, 95];
const GRID_COLOUR: Colour = [228, 228, 228];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
type Pixel = (i32, i32);

/// What an entry of the legend stands for.
#[derive(Clone, Copy)]
enum Key<'a> {
    Curve(&'a Curve),
    Ideal,
    Limit,
    Miss,
    Failure,
}

pub(super) fn write(figure: &Figure) -> String {
    let mut text = String::new();
    draw(figure, &mut text).expect("drawing into a string cannot fail");
    text
}

fn draw(figure: &Figure, text: &mut String) -> Drawn {
    let text_width = WIDTH - 2 * MARGIN;
    // Bold letters are wider.
    let title = wrap(&figure.title, text_width, TITLE_SIZE + 2);
    let subtitle = wrap(&figure.subtitle, text_width, TEXT_SIZE);
    let caption = wrap(&figure.caption, text_width, TEXT_SIZE);
    let (legend, legend_lines) = lay_out_legend(figure);
    let plot_top = MARGIN + LINE_HEIGHT * (title.len() + subtitle.len()) as i32 + 8;
    let plot_height = PLOT_HEIGHT + x_labels_height(&figure.x_axis);
    let legend_top = plot_top + plot_height + MARGIN;
    let caption_top = legend_top + LINE_HEIGHT * legend_lines + 4;
    let height = caption_top + LINE_HEIGHT * caption.len() as i32 + MARGIN / 2;

    let area = SVGBackend::with_string(text, (WIDTH as u32, height as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let title_font = font(TITLE_SIZE)
        .style(FontStyle::Bold)
        .color(&rgb(TEXT_COLOUR));
    let subtitle_top = MARGIN + LINE_HEIGHT * title.len() as i32 + 2;
    draw_lines(&area, &title, &title_font, (MARGIN, MARGIN))?;
    draw_lines(
        &area,
        &subtitle,
        &text_style(MUTED_COLOUR),
        (MARGIN, subtitle_top),
    )?;
    draw_plot(&area, figure, plot_top..plot_top + plot_height)?;
    for entry in legend {
        let top = legend_top + LINE_HEIGHT * entry.line;
        draw_key(&area, entry.key, figure.kind, (entry.left + 13, top + 6))?;
        draw_lines(
            &area,
            &entry.name,
            &text_style(TEXT_COLOUR),
            (entry.left + KEY_WIDTH, top),
        )?;
    }
    draw_lines(
        &area,
        &caption,
        &text_style(MUTED_COLOUR),
        (MARGIN, caption_top),
    )?;
    area.present()
}

/// The room below the plot, for the labels of the ticks and the title.
fn x_labels_height(axis: &Axis) -> i32 {
    let labels = match axis.is_crowded() {
        true => width_of(axis.longest_label(), TEXT_SIZE),
        false => TEXT_SIZE,
    };
    labels + 2 * LINE_HEIGHT
}

fn draw_plot(area: &Area, figure: &Figure, rows: Range<i32>) -> Drawn {
    let (_, height) = area.dim_in_pixel();
    let y_labels_width = width_of(figure.y_axis.longest_label(), TEXT_SIZE) + 2 * LINE_HEIGHT;
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_top(rows.start)
        .margin_bottom(height as i32 - rows.end)
        .x_label_area_size(x_labels_height(&figure.x_axis))
        .y_label_area_size(y_labels_width)
        .build_cartesian_2d(figure.x_axis.clone(), figure.y_axis.clone())?;
    let is_crowded = figure.x_axis.is_crowded();
    let no_label = |_: &f64| String::new();
    let mut mesh = chart.configure_mesh();
    mesh.disable_x_mesh()
        .bold_line_style(rgb(GRID_COLOUR))
        .axis_style(rgb(MUTED_COLOUR))
        .label_style(text_style(TEXT_COLOUR))
        .x_desc(xml_text(&figure.x_axis.title))
        .y_desc(xml_text(&figure.y_axis.title));
    if is_crowded {
        mesh.x_label_formatter(&no_label);
    }
    mesh.draw()?;

    let pixel = |position: Position| chart.backend_coord(&position);
    let foot = |x: f64| pixel((x, figure.y_axis.start));
    if is_crowded {
        // The mesh would centre a turned label on its tick, where it must end.
        let style = text_style(TEXT_COLOUR).transform(FontTransform::Rotate270);
        let style = style.pos(Pos::new(HPos::Right, VPos::Center));
        for tick in &figure.x_axis.ticks {
            let (x, y) = foot(tick.value);
            area.draw_text(&xml_text(&tick.label), &style, (x, y + 9))?;
        }
    }
    for line in &figure.ideals {
        draw_ideal(area, line.iter().copied().map(pixel).collect())?;
    }
    for curve in &figure.curves {
        draw_curve(area, curve, figure.kind, &pixel)?;
    }
    for limit in &figure.limits {
        draw_limit(area, [limit.from, limit.to].map(|x| pixel((x, limit.y))))?;
    }
    for &miss in &figure.misses {
        draw_miss(area, pixel(miss))?;
    }
    for &failure in &figure.failures {
        let (x, y) = foot(failure);
        draw_failure(area, (x, y - FAILURE_HEIGHT))?;
    }
    Ok(())
}

fn draw_curve(area: &Area, curve: &Curve, kind: Kind, pixel: &impl Fn(Position) -> Pixel) -> Drawn {
    let colour = rgb(curve.colour);
    if kind == Kind::Lines {
        for stretch in &curve.stretches {
            let pixels = stretch.iter().map(|mark| pixel((mark.x, mark.y)));
            area.draw(&PathElement::new(
                pixels.collect_vec(),
                colour.stroke_width(2),
            ))?;
        }
    }
    for mark in curve.marks() {
        let fill = if mark.needs_caution { WHITE } else { colour };
        let ends = mark
            .interval
            .map(|(low, high)| [low, high].map(|y| pixel((mark.x, y))));
        if let Kind::Bars { width } = kind {
            let corners = [(mark.x - width / 2.0, mark.y), (mark.x + width / 2.0, 0.0)].map(pixel);
            area.draw(&Rectangle::new(corners, fill.filled()))?;
            area.draw(&Rectangle::new(corners, colour))?;
            draw_interval(area, ends, rgb(TEXT_COLOUR))?;
        } else {
            draw_interval(area, ends, colour)?;
            draw_symbol(area, curve, pixel((mark.x, mark.y)), fill)?;
        }
    }
    Ok(())
}

fn draw_interval(area: &Area, ends: Option<[Pixel; 2]>, colour: RGBColor) -> Drawn {
    let Some(ends) = ends else {
        return Ok(());
    };
    area.draw(&PathElement::new(ends, colour))?;
    for (x, y) in ends {
        area.draw(&PathElement::new([(x - 4, y), (x + 4, y)], colour))?;
    }
    Ok(())
}

fn draw_symbol(area: &Area, curve: &Curve, (x, y): Pixel, fill: RGBColor) -> Drawn {
    let outline = rgb(curve.colour);
    let offsets: &[Pixel] = match curve.symbol {
        Symbol::Circle => {
            area.draw(&Circle::new((x, y), 4, fill.filled()))?;
            return area.draw(&Circle::new((x, y), 4, outline));
        }
        Symbol::Square => &[(-4, -4), (4, -4), (4, 4), (-4, 4), (-4, -4)],
        Symbol::Triangle => &[(0, -6), (5, 3), (-5, 3), (0, -6)],
        Symbol::Diamond => &[(0, -5), (5, 0), (0, 5), (-5, 0), (0, -5)],
    };
    let corners = offsets
        .iter()
        .map(|(right, down)| (x + right, y + down))
        .collect_vec();
    area.draw(&Polygon::new(corners.clone(), fill.filled()))?;
    area.draw(&PathElement::new(corners, outline))
}

fn draw_ideal(area: &Area, pixels: Vec<Pixel>) -> Drawn {
    area.draw(&DashedPathElement::new(pixels, 7, 4, rgb(IDEAL_COLOUR)))
}

fn draw_limit(area: &Area, ends: [Pixel; 2]) -> Drawn {
    area.draw(&DashedPathElement::new(
        ends,
        3,
        3,
        rgb(LIMIT_COLOUR).stroke_width(2),
    ))
}

fn draw_miss(area: &Area, centre: Pixel) -> Drawn {
    area.draw(&Circle::new(centre, 8, rgb(FAILURE_COLOUR).stroke_width(2)))
}

fn draw_failure(area: &Area, centre: Pixel) -> Drawn {
    area.draw(&Cross::new(centre, 5, rgb(FAILURE_COLOUR).stroke_width(2)))
}

struct LegendEntry<'a> {
    key: Key<'a>,
    /// In lines.
    name: Vec<String>,
    left: i32,
    /// The line of the legend on which it starts.
    line: i32,
}

/// Sets the entries in lines, like words, and gives them with the number of lines.
fn lay_out_legend(figure: &Figure) -> (Vec<LegendEntry<'_>>, i32) {
    let curves = figure.curves.iter().filter(|curve| !curve.name.is_empty());
    let guides = [
        (figure.ideals.len(), Key::Ideal, IDEAL_NAME),
        (figure.limits.len(), Key::Limit, &figure.limits_name),
        (figure.misses.len(), Key::Miss, MISS_NAME),
        (figure.failures.len(), Key::Failure, FAILURE_NAME),
    ];
    let guides = guides.into_iter().filter(|(count, ..)| *count > 0);
    let named_keys = curves
        .map(|curve| (Key::Curve(curve), curve.name.as_str()))
        .chain(guides.map(|(_, key, name)| (key, name)));

    let mut entries = Vec::new();
    let mut left = WIDTH;
    let mut line_count = 0;
    for (key, name) in named_keys {
        let width = KEY_WIDTH + width_of(name.chars().count(), TEXT_SIZE);
        if left + width > WIDTH - MARGIN {
            left = MARGIN;
            line_count += 1;
        }
        let name = wrap(name, WIDTH - 2 * MARGIN - KEY_WIDTH, TEXT_SIZE);
        let line = line_count - 1;
        line_count += name.len() as i32 - 1;
        entries.push(LegendEntry {
            key,
            name,
            left,
            line,
        });
        left += width + MARGIN;
    }
    (entries, line_count)
}

fn draw_key(area: &Area, key: Key, kind: Kind, centre @ (x, y): Pixel) -> Drawn {
    let ends = [(x - 13, y), (x + 13, y)];
    match key {
        Key::Curve(curve) => {
            let colour = rgb(curve.colour);
            match kind {
                Kind::Bars { .. } => {
                    return area.draw(&Rectangle::new(
                        [(x - 9, y - 6), (x + 9, y + 6)],
                        colour.filled(),
                    ));
                }
                Kind::Lines => area.draw(&PathElement::new(ends, colour.stroke_width(2)))?,
                Kind::Dots => {}
            }
            draw_symbol(area, curve, centre, colour)
        }
        Key::Ideal => draw_ideal(area, ends.into()),
        Key::Limit => draw_limit(area, ends),
        Key::Miss => draw_miss(area, centre),
        Key::Failure => draw_failure(area, centre),
    }
}

fn draw_lines(area: &Area, lines: &[String], style: &TextStyle, (left, top): Pixel) -> Drawn {
    for (line, index) in lines.iter().zip(0..) {
        area.draw_text(line, style, (left, top + index * LINE_HEIGHT))?;
    }
    Ok(())
}

/// Breaks text into lines that fit a width: between words, or else within one that is too long.
fn wrap(text: &str, width: i32, size: i32) -> Vec<String> {
    let most_chars = (f64::from(width) / f64::from(size) / CHARACTER_WIDTH) as usize;
    let characters = xml_text(text).chars().collect_vec();
    let mut rest = characters.as_slice();
    let mut lines = Vec::new();
    while rest.len() > most_chars {
        let last_space = rest[..most_chars]
            .iter()
            .rposition(|&character| character == ' ');
        let (line, after) = rest.split_at(last_space.map_or(most_chars, |space| space + 1));
        lines.push(String::from_iter(line));
        rest = after;
    }
    lines.push(String::from_iter(rest));
    lines
}

fn width_of(characters: usize, size: i32) -> i32 {
    (characters as f64 * f64::from(size) * CHARACTER_WIDTH).ceil() as i32
}

/// Replaces the characters that XML cannot hold. `plotters` escapes the rest.
fn xml_text(text: &str) -> String {
    plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn font(size: i32) -> FontDesc<'static> {
    ("sans-serif", f64::from(size) * FONT_SCALE).into_font()
}

fn text_style(colour: Colour) -> TextStyle<'static> {
    font(TEXT_SIZE).color(&rgb(colour))
}

fn rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        first + (self.share_of(*value) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_for_fine_grid = hint.weight().allow_light_points();
        let values = self.ticks.iter().map(|tick| tick.value);
        values.filter(|_| !is_for_fine_grid).collect()
    }

    fn range(&self) -> Range<f64> {
        self.start..self.end
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.value == *value);
        tick.map(|tick| xml_text(&tick.label)).unwrap_or_default()
    }
}
