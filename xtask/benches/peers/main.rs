//! x
mod chart;
mod keys;
mod measure;
mod slot;
fn main() {
    slot::run();
}
