//! Streams keys from the arguments or from lines of input, in constant memory.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::input::{self, Progress};

const CHUNK_BYTES: usize = 128 << 10;
const MAX_LINE_BYTES: usize = 16 << 20;

/// Takes keys one at a time.
pub(crate) trait KeySink {
    /// Whether it prints as it goes.
    const IS_PRINTING: bool = false;

    fn key(&mut self, key: &[u8]) -> Result<()>;

    /// Called before waiting for more input.
    fn pause(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&[u8])> KeySink for F {
    fn key(&mut self, key: &[u8]) -> Result<()> {
        self(key);
        Ok(())
    }
}

#[derive(clap::Args)]
pub(crate) struct Keys {
    /// Read and write keys as hexadecimal, which carries any key exactly
    #[arg(long)]
    pub(crate) hex: bool,
    /// Without any, they come from standard input, one a line
    #[arg(value_name = "KEY")]
    keys: Vec<OsString>,
}

impl Keys {
    pub(crate) fn has_line_feed(&self) -> bool {
        self.keys.iter().any(|key| key.as_encoded_bytes().contains(&b'\n'))
    }

    pub(crate) fn feed(&self, sink: &mut impl KeySink) -> Result<()> {
        if self.keys.is_empty() {
            return feed_lines(None, self.hex, sink);
        }
        let mut decoded = Vec::new();
        (1..).zip(&self.keys).try_for_each(|(number, key)| {
            feed_one(key.as_encoded_bytes(), self.hex, &mut decoded, sink)
                .with_context(|| format!("key {number}"))
        })
    }
}

/// Each line is a key, spaces and all. A line ends in LF or CRLF, and an empty one is skipped.
pub(crate) fn feed_lines<S: KeySink>(path: Option<&Path>, hex: bool, sink: &mut S) -> Result<()> {
    let mut reader = Progress::new(input::open(path)?, S::IS_PRINTING);
    let (mut buffer, mut decoded) = (vec![0; CHUNK_BYTES], Vec::new());
    // The buffer starts with this many bytes of an unfinished line.
    let mut carried = 0;
    let mut number = 0_u64;
    loop {
        if buffer.len() < carried + CHUNK_BYTES / 2 {
            buffer.resize(carried + CHUNK_BYTES, 0);
        }
        let count = reader
            .read(&mut buffer[carried..])
            .with_context(|| format!("cannot read {}", input::name(path)))?;
        if count == 0 {
            buffer[carried] = b'\n';
        }
        let filled = carried + count.max(1);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[carried..filled]) {
            let line = &buffer[start..carried + end];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            start = carried + end + 1;
            number += 1;
            if !line.is_empty() {
                feed_one(line, hex, &mut decoded, sink)
                    .with_context(|| format!("line {number}"))?;
            }
        }
        if count == 0 {
            return Ok(());
        }
        sink.pause()?;
        carried = filled - start;
        ensure!(
            carried <= MAX_LINE_BYTES,
            "line {} is longer than the limit of 16 MiB; give one key a line",
            number + 1
        );
        if start > 0 {
            buffer.copy_within(start..filled, 0);
        }
    }
}

#[inline(always)]
fn feed_one(text: &[u8], hex: bool, decoded: &mut Vec<u8>, sink: &mut impl KeySink) -> Result<()> {
    sink.key(if hex { decode_hex(text, decoded)? } else { text })
}

fn decode_hex<'a>(text: &[u8], decoded: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    let digits = text.trim_ascii();
    let digits = digits.strip_prefix(b"0x").unwrap_or(digits);
    decoded.resize(digits.len() / 2, 0);
    const_hex::decode_to_slice(digits, decoded)
        .context("--hex needs two hexadecimal digits for each byte")?;
    Ok(decoded)
}
