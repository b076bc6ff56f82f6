//! The directives that make up a global's bytes.

use super::integer;

/// The most bytes that are kept of one global.
const MOST_BYTES: usize = 1 << 16;

/// The bytes that a directive stands for, if it is understood.
fn bytes_of(directive: &str, arguments: &str) -> Option<Vec<u8>> {
    let size = match directive {
        ".byte" => 1,
        ".short" => 2,
        ".long" => 4,
        ".quad" => 8,
        ".ascii" | ".asciz" => {
            let mut bytes = string(arguments.strip_prefix('"')?.strip_suffix('"')?)?;
            bytes.extend((directive == ".asciz").then_some(0));
            return Some(bytes);
        }
        ".zero" | ".space" => {
            let (count, filler) = arguments.split_once(',').unwrap_or((arguments, "0"));
            let count = usize::try_from(integer(count.trim())?).ok()?;
            return Some(vec![
                integer(filler.trim())? as u8;
                count.min(MOST_BYTES + 1)
            ]);
        }
        _ => return None,
    };
    let values: Option<Vec<i64>> = arguments.split(',').map(|it| integer(it.trim())).collect();
    let bytes = |value: i64| value.to_le_bytes().into_iter().take(size);
    Some(values?.into_iter().flat_map(bytes).collect())
}

/// A string with the escapes that LLVM prints.
fn string(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    while let Some(&first) = rest.first() {
        let (byte, length) = match rest {
            [b'\\', b'0'..=b'3', ..] => (
                u8::from_str_radix(str::from_utf8(rest.get(1..4)?).ok()?, 8).ok()?,
                4,
            ),
            [b'\\', letter, ..] => {
                let at = b"bfnrt\"\\".iter().position(|known| known == letter)?;
                (b"\x08\x0c\n\r\t\"\\"[at], 2)
            }
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}

/// Adds a directive to a global's bytes, which become `None` if it is not understood.
pub(super) fn append(bytes: &mut Option<Vec<u8>>, directive: &str, arguments: &str) {
    let both = bytes.take().zip(bytes_of(directive, arguments));
    *bytes = both.and_then(|(mut earlier, more)| {
        earlier.extend(more);
        Some(earlier).filter(|all| all.len() <= MOST_BYTES)
    });
}
