//! `cargo xtask plot`: CPU time against size for us and for `spirv-opt`, as an SVG picture.

use crate::measure::fastest;
use crate::shell::{self, Scratch, command};
use crate::{Result, workloads};
use std::fmt::Write;

/// Multiples of each shape's usual size. The peer takes minutes at the last, and is left out there.
const SCALES: [f64; 4] = [0.3, 1.0, 3.0, 10.0];

const COLUMNS: usize = 4;
/// The area of one chart, and the distance between charts, in pixels.
const CHART: [f64; 2] = [170.0, 170.0];
const CELL: [f64; 2] = [225.0, 235.0];
/// The ends of the axes, as powers of ten.
const SIZE_RANGE: [f64; 2] = [-0.6, 1.1];
const TIME_RANGE: [f64; 2] = [-3.0, 2.0];

const TOOLS: [(&str, &str); 2] = [("spirula", "#0072b2"), ("spirv-opt", "#d55e00")];

/// For each tool, its points of scale and seconds.
struct Chart {
    title: String,
    lines: [Vec<(f64, f64)>; 2],
}

pub fn run(arguments: &[String]) -> Result {
    let path = arguments.first().ok_or("give the file to write")?;
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let peer = shell::reference_tools()?.join("spirv-opt");
    let mut charts: Vec<Chart> = Vec::new();
    for (step, scale) in SCALES.into_iter().enumerate() {
        for (at, module) in workloads::generate(&scratch, scale)?.iter().enumerate() {
            if at == charts.len() {
                let title = module.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                charts.push(Chart { title, lines: Default::default() });
            }
            let tools = [(command!(&spirula, "opt"), 5), (command!(&peer), 1)];
            let count = if step + 1 == SCALES.len() { 1 } else { 2 };
            for (line, (mut tool, runs)) in charts[at].lines.iter_mut().zip(tools).take(count) {
                tool.arg("-O").arg(module).arg("-o").arg(scratch.join("out.spv"));
                line.extend(fastest(&mut tool, runs)?.map(|usage| (scale, usage.seconds)));
            }
        }
    }
    Ok(std::fs::write(path, picture(&charts)?)?)
}

fn picture(charts: &[Chart]) -> Result<String> {
    let width = CELL[0] * COLUMNS as f64 + 20.0;
    let height = CELL[1] * charts.len().div_ceil(COLUMNS) as f64 + 40.0;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="{width}" height="{height}" fill="white"/>
<text x="20" y="22">CPU time of -O against size, as a multiple of the usual. Both axes are logarithmic.</text>
"#
    );
    for ((name, colour), x) in TOOLS.into_iter().zip([width - 170.0, width - 100.0]) {
        writeln!(svg, r#"<text x="{x}" y="22" fill="{colour}" font-weight="bold">{name}</text>"#)?;
    }
    for (at, chart) in charts.iter().enumerate() {
        let [x, y] =
            [(at % COLUMNS) as f64 * CELL[0] + 60.0, (at / COLUMNS) as f64 * CELL[1] + 65.0];
        writeln!(svg, r#"<g transform="translate({x} {y})">"#)?;
        draw(&mut svg, chart)?;
        writeln!(svg, "</g>")?;
    }
    Ok(svg + "</svg>\n")
}

fn draw(svg: &mut String, chart: &Chart) -> Result {
    let share = |value: f64, [low, high]: [f64; 2]| (value.log10().max(low) - low) / (high - low);
    let x = |scale| (CHART[0] * share(scale, SIZE_RANGE)).round();
    let y = |seconds| (CHART[1] * (1.0 - share(seconds, TIME_RANGE))).round();
    writeln!(svg, r#"<text y="-10" font-weight="bold">{}</text>"#, chart.title)?;
    for (label, power) in ["1 ms", "10 ms", "0.1 s", "1 s", "10 s", "100 s"].into_iter().zip(-3..) {
        let y = y(10f64.powi(power));
        writeln!(svg, r##"<path d="M0 {y}h{}" stroke="#ddd"/>"##, CHART[0])?;
        writeln!(svg, r#"<text x="-5" y="{}" text-anchor="end">{label}</text>"#, y + 4.0)?;
    }
    for scale in SCALES {
        let (x, y) = (x(scale), CHART[1] + 18.0);
        writeln!(svg, r#"<text x="{x}" y="{y}" text-anchor="middle">{scale}×</text>"#)?;
    }
    for (line, (_, colour)) in chart.lines.iter().zip(TOOLS) {
        let points: Vec<_> = line.iter().map(|at| format!("{},{}", x(at.0), y(at.1))).collect();
        let style = format!(r#"fill="none" stroke="{colour}" stroke-width="2""#);
        writeln!(svg, r#"<polyline points="{}" {style}/>"#, points.join(" "))?;
    }
    Ok(())
}
