//! Draws the chart in docs/performance.md.

/// How many times faster than the fastest peer one case is.
pub(crate) struct Bar {
    pub(crate) label: String,
    pub(crate) ratio: f64,
}
