//! Prints a row for each key, for the commands that may be given millions.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use keyslot_tags::Escaped;
use serde_json::Value;

use crate::keys::{KeySink, Keys};
use crate::output::{escape_json, json_bytes, json_hex};

const FLUSH_BYTES: usize = 256 << 10;

/// What a command has to say about each key.
pub(crate) trait Row {
    /// Appends a line, without its line end.
    fn text(&mut self, key: &[u8], line: &mut Line) -> Result<()>;
    /// An object. `show` gives the JSON of a key.
    fn json(&mut self, key: &[u8], show: fn(&[u8]) -> Value) -> Result<Value>;
}

/// The output so far, to which a row appends.
pub(crate) struct Line {
    bytes: Vec<u8>,
    key_form: KeyForm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyForm {
    /// For a pipe or a file, where another program needs the very key.
    Exact,
    Escaped,
    Hex,
}

impl Line {
    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
    }

    /// Appends a key or part of one.
    #[inline]
    pub(crate) fn push_key(&mut self, key: &[u8]) {
        match self.key_form {
            KeyForm::Exact => self.push(key),
            KeyForm::Escaped => self.push(Escaped(key).to_string().as_bytes()),
            KeyForm::Hex => self.push(const_hex::encode(key).as_bytes()),
        }
    }
}

pub(crate) fn print(keys: &Keys, json: bool, row: &mut impl Row) -> Result<()> {
    // Printed raw, an argument with a line feed would make two rows.
    let key_form = match (keys.hex, keys.has_line_feed() || io::stdout().is_terminal()) {
        (true, _) => KeyForm::Hex,
        (false, true) => KeyForm::Escaped,
        (false, false) => KeyForm::Exact,
    };
    let mut printer =
        Printer { row, line: Line { bytes: Vec::new(), key_form }, json, is_empty: true };
    let fed = keys.feed(&mut printer);
    if json && fed.is_ok() {
        printer.line.push(if printer.is_empty { b"[]\n" } else { b"\n]\n" });
    }
    // The rows before a bad line are still printed.
    fed.and(printer.pause())
}

struct Printer<'a, R> {
    row: &'a mut R,
    line: Line,
    json: bool,
    is_empty: bool,
}

impl<R: Row> Printer<'_, R> {
    /// The rows make one array, with an element on each line.
    fn push_json(&mut self, key: &[u8]) -> Result<()> {
        let show = if self.line.key_form == KeyForm::Hex { json_hex } else { json_bytes };
        let object = escape_json(&serde_json::to_string(&self.row.json(key, show)?)?);
        self.line.push(if std::mem::take(&mut self.is_empty) { b"[\n" } else { b",\n" });
        self.line.push(object.as_bytes());
        Ok(())
    }
}

impl<R: Row> KeySink for Printer<'_, R> {
    const IS_PRINTING: bool = true;

    #[inline]
    fn key(&mut self, key: &[u8]) -> Result<()> {
        if self.json {
            self.push_json(key)?;
        } else {
            self.row.text(key, &mut self.line)?;
            self.line.push(b"\n");
        }
        if self.line.bytes.len() < FLUSH_BYTES { Ok(()) } else { self.pause() }
    }

    fn pause(&mut self) -> Result<()> {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(&self.line.bytes).and_then(|()| stdout.flush());
        self.line.bytes.clear();
        written.context("cannot write the output")
    }
}
