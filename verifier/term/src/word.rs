//! Bit-vectors of up to 64 bits, held in a `u64`.
//!
//! A value fills the low bits of its word, and the bits above it are clear.

/// The value whose low `width` bits are set.
pub const fn mask(width: u32) -> u64 {
    if width >= 64 {
        u64::MAX
    } else {
        (1 << width) - 1
    }
}

/// The low `width` bits of `value`, read as two's complement.
pub const fn signed(value: u64, width: u32) -> i64 {
    ((value << (64 - width)) as i64) >> (64 - width)
}
