//! Runs the Rust code in the README and the manual as doc tests.

#![cfg(doctest)]

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/planning.md")]
struct Planning;
