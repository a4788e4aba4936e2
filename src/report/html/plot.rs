//! Marks on two axes, as SVG. Its colours read on a light and on a dark background, and it has none itself.

use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;

pub(super) const INK: RGBColor = RGBColor(0x79, 0x82, 0x8d);
pub(super) const BLUE: RGBColor = RGBColor(0x2f, 0x81, 0xf7);
pub(super) const ORANGE: RGBColor = RGBColor(0xdb, 0x6d, 0x28);
pub(super) const TEAL: RGBColor = RGBColor(0x1b, 0x9e, 0x8a);
pub(super) const PURPLE: RGBColor = RGBColor(0xa3, 0x71, 0xf7);
pub(super) const CRIMSON: RGBColor = RGBColor(0xe5, 0x48, 0x4d);

const WIDTH: i32 = 560;
/// Without the legend.
const HEIGHT: i32 = 290;
const LEFT: i32 = 76;
const LEGEND_ROW: i32 = 22;
/// The width of a character of the legend, at the most.
const CHARACTER: i32 = 9;

type Point = (f64, f64);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Dots(Vec<Point>),
    Line(Vec<Point>),
    /// Rectangles, by opposite corners.
    Bars(Vec<[Point; 2]>),
    /// The same, translucent.
    Bands(Vec<[Point; 2]>),
    Strokes(Vec<[Point; 2]>),
    /// A dashed line across the plot, at this `x`. With none, it is only a key in the legend.
    Rule(Option<f64>),
}

pub(super) struct Mark {
    pub shape: Shape,
    pub colour: RGBColor,
    /// Its entry in the legend, unless this is empty.
    pub label: String,
}

impl Shape {
    pub fn mark(self, colour: RGBColor, label: &str) -> Mark {
        Mark { shape: self, colour, label: label.to_owned() }
    }
}

pub(super) struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
}

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Plot {
    pub fn figure(&self, caption: &str) -> Markup {
        let legend = self.legend();
        let top = legend.last().map_or(0, |(_, (_, y))| y + LEGEND_ROW / 2);
        let mut svg = String::new();
        let area =
            SVGBackend::with_string(&mut svg, (WIDTH as u32, (top + HEIGHT) as u32)).into_drawing_area();
        let drawn = legend.iter().try_for_each(|&(mark, place)| draw_key(&area, mark, place));
        drawn
            .and_then(|()| self.draw(&area, top))
            .and_then(|()| area.present())
            .expect("a string takes any drawing");
        drop(area);
        html! { figure { (PreEscaped(svg)) figcaption { (caption) } } }
    }

    /// Each labelled mark and its place, in rows that wrap.
    fn legend(&self) -> Vec<(&Mark, (i32, i32))> {
        let (mut x, mut y) = (LEFT, LEGEND_ROW / 2);
        let place = |mark: &Mark| {
            let width = 36 + CHARACTER * mark.label.chars().count() as i32;
            if x > LEFT && x + width > WIDTH {
                (x, y) = (LEFT, y + LEGEND_ROW);
            }
            x += width;
            (x - width, y)
        };
        let labelled = self.marks.iter().filter(|mark| !mark.label.is_empty());
        labelled.clone().zip(labelled.map(place)).collect()
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, top: i32) -> Drawn {
        let mut chart = ChartBuilder::on(area)
            .margin_top(top + 10)
            .margin_right(20)
            .x_label_area_size(46)
            .y_label_area_size(LEFT)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .x_labels(9)
            .y_labels(8)
            .max_light_lines(0)
            .bold_line_style(INK.mix(0.2))
            .axis_style(INK)
            .label_style(font())
            .x_desc(&self.x.title)
            .y_desc(&self.y.title)
            .draw()?;
        for Mark { shape, colour, .. } in &self.marks {
            let boxes = |corners: &[[Point; 2]], opacity| {
                corners.iter().map(|&it| Rectangle::new(it, colour.mix(opacity).filled())).collect::<Vec<_>>()
            };
            let stroke = colour.stroke_width(2);
            match shape {
                Shape::Dots(points) => {
                    chart.draw_series(points.iter().map(|&at| Circle::new(at, 3, colour.filled())))
                }
                Shape::Line(points) => chart.draw_series([PathElement::new(points.clone(), stroke)]),
                Shape::Bars(corners) => chart.draw_series(boxes(corners, 1.0)),
                Shape::Bands(corners) => chart.draw_series(boxes(corners, 0.3)),
                Shape::Strokes(ends) => {
                    chart.draw_series(ends.iter().map(|&it| PathElement::new(it, stroke)))
                }
                Shape::Rule(x) => {
                    chart.draw_series(x.map(|x| dashed([(x, self.y.low), (x, self.y.high)], *colour)))
                }
            }?;
        }
        Ok(())
    }
}

fn draw_key(area: &DrawingArea<SVGBackend, Shift>, mark: &Mark, (x, y): (i32, i32)) -> Drawn {
    let colour = mark.colour;
    match mark.shape {
        Shape::Dots(_) => area.draw(&Circle::new((x + 9, y), 4, colour.filled())),
        Shape::Line(_) | Shape::Strokes(_) => {
            area.draw(&PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)))
        }
        Shape::Bars(_) | Shape::Bands(_) => {
            area.draw(&Rectangle::new([(x + 3, y - 7), (x + 15, y + 7)], colour.mix(0.3).filled()))
        }
        Shape::Rule(_) => area.draw(&dashed([(x + 9, y - 7), (x + 9, y + 8)], colour)),
    }?;
    area.draw_text(&mark.label, &font().pos(Pos::new(HPos::Left, VPos::Center)), (x + 24, y))
}

fn dashed<P: Clone>(
    ends: [P; 2],
    colour: RGBColor,
) -> plotters::element::DashedPathElement<std::array::IntoIter<P, 2>, i32> {
    plotters::element::DashedPathElement::new(ends, 5, 4, colour)
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 18).into_font().color(&INK)
}
