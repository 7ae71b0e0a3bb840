//! Reads the numbered, indented lists that redis-cli prints on a terminal.

use alloc::format;
use alloc::vec::Vec;

use redis::Value;

use super::{ReadError, field};

/// Replies nest four deep.
const MAX_DEPTH: usize = 16;

/// A list that is being read. A RESP3 map is read as RESP2's flat list.
struct Level {
    /// The column of the `)` or `#` after its item numbers.
    column: usize,
    number: usize,
    items: Vec<Value>,
}

pub(super) fn to_value(text: &str) -> Result<Value, ReadError> {
    let mut open = Vec::new();
    for (index, line) in text.lines().enumerate() {
        read_line(&mut open, line.trim_end())
            .map_err(|error| error.within(format_args!("line {}", index + 1)))?;
    }
    close_while(&mut open, |_| true);
    open.pop().map(|outermost| Value::Array(outermost.items)).ok_or(ReadError::UnknownFormat)
}

fn read_line(open: &mut Vec<Level>, line: &str) -> Result<(), ReadError> {
    let mut rest = line.trim_start();
    while let Some((number, after)) = item_number(rest) {
        let column = line.len() - after.len();
        if number == 1 && open.last().is_none_or(|outer| outer.column < column) {
            if open.len() == MAX_DEPTH {
                return Err(ReadError::malformed(
                    "list",
                    format!("nested more than {MAX_DEPTH} deep"),
                ));
            }
            open.push(Level { column, number: 0, items: Vec::new() });
        }
        close_while(open, |level| level.column > column);
        // Counting catches a lost line, which would otherwise shift every later slot number.
        let Some(level) =
            open.last_mut().filter(|level| (level.column, level.number + 1) == (column, number))
        else {
            return Err(ReadError::malformed("list", format!("item {number} is out of sequence")));
        };
        level.number = number;
        rest = after[1..].trim_start();
        if after.starts_with('#') {
            let (key, value) = rest.split_once(" =>").unwrap_or((rest, ""));
            level.items.push(scalar(key)?);
            rest = value.trim_start();
        }
    }
    if let Some(level) = open.last_mut()
        && !rest.is_empty()
    {
        level.items.push(scalar(rest)?);
    }
    Ok(())
}

/// Splits `12) text` or `12# text` after the number.
fn item_number(text: &str) -> Option<(usize, &str)> {
    let (digits, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    after.starts_with([')', '#']).then_some((digits.parse().ok()?, after))
}

/// Moves finished lists into their parents. The outermost list stays open.
fn close_while(open: &mut Vec<Level>, is_finished: impl Fn(&Level) -> bool) {
    while let [.., parent, last] = &mut open[..]
        && is_finished(last)
    {
        parent.items.push(Value::Array(core::mem::take(&mut last.items)));
        open.pop();
    }
}

fn scalar(text: &str) -> Result<Value, ReadError> {
    let quoted = || text.strip_prefix('"')?.strip_suffix('"');
    match text {
        "(nil)" => Ok(Value::Nil),
        "(empty array)" | "(empty hash)" | "(empty list or set)" => Ok(Value::Array(Vec::new())),
        _ => match text.strip_prefix("(integer) ").or_else(quoted) {
            Some(content) => Ok(Value::BulkString(content.into())),
            None => Err(field::unexpected("item", "a number or quoted text", text)),
        },
    }
}
