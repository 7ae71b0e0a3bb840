//! Draws the chart in docs/performance.md.

/// How many times faster than the fastest peer one case is.
pub(crate) struct Bar {
    pub(crate) label: String,
    pub(crate) ratio: f64,
}

const ROW: usize = 22;
const LEFT: f64 = 270.0;
/// The scale is logarithmic, and a bar grows from 1x.
const PIXELS_PER_DOUBLING: f64 = 60.0;

pub(crate) fn draw(bars: &[Bar]) -> String {
    let height = ROW * (bars.len() + 2);
    let rows = bars.iter().zip(2..).map(|(Bar { label, ratio }, row)| {
        let (y, length) = (row * ROW, PIXELS_PER_DOUBLING * ratio.log2());
        let (start, width, end) =
            (LEFT + length.min(0.0), length.abs(), LEFT + length.max(0.0) + 6.0);
        let (top, colour) = (y - 13, if *ratio < 1.0 { "#c2571a" } else { "#2a6fb0" });
        format!(
            "<rect x='{start:.0}' y='{top}' width='{width:.0}' height='16' fill='{colour}'/>\
             <text x='10' y='{y}'>{label}</text><text x='{end:.0}' y='{y}'>{ratio:.1}x</text>\n"
        )
    });
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='10' y='20' font-weight='bold'>Times faster than the fastest peer (log scale; the line is 1x)</text>\n\
         {}<path d='M{LEFT} 28V{height}' stroke='black'/>\n</svg>\n",
        rows.collect::<String>()
    )
}
