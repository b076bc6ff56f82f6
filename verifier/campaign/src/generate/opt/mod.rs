//! What only cases for `opt` have: `undef`, loops, memory, and the attributes that passes reason from.
//!
//! These rows are a table of their own, so that they shift no choice of a case for another compiler.

mod memory;
mod promises;
mod undefined;

use negzero_ir::FunctionAttrs;

use super::control;
use super::steps::{arithmetic, combine};
use super::table::Takes::Number;
use super::table::What::Attributes;
use super::table::{Row, plain, rows};

pub(super) use promises::with_promises;

pub(super) static ROWS: &[Row] = rows! {
    "attributes.positive-zero" 15 Attributes(&[(FunctionAttrs::DENORMAL, "positive-zero,positive-zero")]);

    "undef.operand" 300 plain(Number, undefined::operand);
    "undef.lanes" 350 plain(Number, undefined::lanes);
    "undef.phi" 300 plain(Number, undefined::phi);
    "undef.freeze" 300 plain(Number, undefined::freeze);

    "control.condition" 600 plain(Number, control::condition);
    "control.loop" 600 plain(Number, control::counted_loop);
    "control.reuse" 600 plain(Number, control::reuse);

    "memory.load" 500 plain(Number, memory::load);
    "memory.store" 500 plain(Number, memory::store);
    "memory.reload" 500 plain(Number, memory::reload);
    "memory.neighbours" 250 plain(Number, memory::neighbours);
    "memory.alloca" 600 plain(Number, memory::alloca);
    "memory.compare-pointers" 400 plain(Number, memory::compare_pointers);
};
