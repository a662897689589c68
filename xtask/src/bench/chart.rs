//! One picture of how far mcpd is ahead of its peers.

use super::table::{Row, Target};

const PEERS: [&str; 2] = ["TypeScript SDK", "TensorZero"];
const LEFT: f64 = 400.0;
const ROW_HEIGHT: usize = 26;
/// The scale is logarithmic: this is the width of a doubling.
const DOUBLING: f64 = 56.0;

/// An SVG with a bar for each row that has a peer and a target.
pub fn draw(rows: &[Row]) -> String {
    let bars: Vec<_> = rows
        .iter()
        .filter(|row| PEERS.iter().any(|peer| row.other.starts_with(peer)))
        .filter_map(|row| match row.target {
            Target::AtLeast(bound) => Some((row, row.ratio(), bound)),
            Target::AtMost(bound) => Some((row, 1.0 / row.ratio(), 1.0 / bound)),
            Target::None => None,
        })
        .collect();
    let (x, bottom) = (|times: f64| LEFT + times.log2().max(0.0) * DOUBLING, 50 + bars.len() * ROW_HEIGHT);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 980 {}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='26' font-size='15' font-weight='bold'>Times faster or smaller than the peer. The black mark is the target.</text>\n",
        bottom + 30
    );
    for times in [1, 2, 4, 8, 16, 32, 64] {
        let x = x(times.into());
        svg += &format!(
            "<path d='M{x} 44V{bottom}' stroke='#ddd'/><text x='{x}' y='{}' text-anchor='middle'>{times}×</text>\n",
            bottom + 16
        );
    }
    for (place, (Row { work, other, .. }, times, target)) in bars.into_iter().enumerate() {
        let (top, colour) = (50 + place * ROW_HEIGHT, if times >= target { "#4353d9" } else { "#c77700" });
        let peer = PEERS.iter().find(|peer| other.starts_with(**peer)).unwrap();
        let (work, baseline) = (work.replace('`', ""), top + 14);
        svg += &format!(
            "<text x='{}' y='{baseline}' text-anchor='end'>{work}</text>\
             <rect x='{LEFT}' y='{top}' width='{:.0}' height='18' fill='{colour}'/>\
             <path d='M{:.0} {}v24' stroke='black' stroke-width='2'/>\
             <text x='{:.0}' y='{baseline}'>{times:.1}× {peer}</text>\n",
            LEFT - 10.0,
            x(times) - LEFT,
            x(target),
            top - 3,
            x(times.max(target)) + 8.0,
        );
    }
    svg + "</svg>\n"
}
