//! Reduces a key to its shape, so that `user:17` and `user:42` make one finding.

/// Only this much of a key makes its shape.
const SHAPE_BYTES: usize = 120;

/// Appends the key with `*` in place of each number, UUID, hash and other word with digits in it.
pub(crate) fn append_shape(key: &[u8], shape: &mut Vec<u8>) {
    let mut rest = &key[..key.len().min(SHAPE_BYTES)];
    loop {
        let word;
        (word, rest) =
            rest.split_at(rest.iter().take_while(|&&byte| IS_WORD_BYTE[usize::from(byte)]).count());
        append_word(word, shape);
        let [separator, after @ ..] = rest else { return };
        shape.push(*separator);
        rest = after;
    }
}

static IS_WORD_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'-';
        byte += 1;
    }
    table
};

fn append_word(word: &[u8], shape: &mut Vec<u8>) {
    let Some(first_digit) = word.iter().position(u8::is_ascii_digit) else {
        return shape.extend_from_slice(word);
    };
    // Keep a name in front of the id, as in `user17` and `job-3fa9`, but not an id's own letters.
    let (name, id) = word.split_at(first_digit);
    let is_hex = |bytes: &[u8]| bytes.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    let kept = if name.is_empty() || is_hex(word) {
        0
    } else if let Some(dash) = name.iter().rposition(|&byte| byte == b'-') {
        dash + 1
    } else if id.iter().all(u8::is_ascii_digit) {
        name.len()
    } else {
        0
    };
    shape.extend_from_slice(&word[..kept]);
    shape.push(b'*');
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_become_stars() {
        let mut shape = Vec::new();
        super::append_shape(
            b"rq:{user17}:job-a3f9:ab12:ace40ffe-ef03-4bd6-abcd-129df145c16c:xK3pQ:dead-letter_7",
            &mut shape,
        );
        assert_eq!(str::from_utf8(&shape), Ok("rq:{user*}:job-*:*:*:*:dead-letter_*"));
    }
}
