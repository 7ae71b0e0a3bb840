//! Reads vector files. A missing or mistyped field is a panic.

use std::path::Path;

use serde_json::Value;

pub(crate) fn load(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Checks each of a file's cases, and counts them.
pub(crate) fn each_case(file: &Value, check: impl Fn(&Value)) -> usize {
    list(&file["cases"]).iter().map(check).count()
}

#[track_caller]
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

#[track_caller]
pub(crate) fn texts(value: &Value) -> Vec<&str> {
    list(value).iter().map(text).collect()
}

#[track_caller]
pub(crate) fn number<T: TryFrom<u64>>(value: &Value) -> T {
    value.as_u64().and_then(|number| number.try_into().ok()).expect("a number in range")
}
