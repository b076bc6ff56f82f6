//! Inputs on which loops end soon: small counts, ordinary floats and disjoint buffers.

use negzero_ir::{Function, Type};
use negzero_semantics::{format_of, scalar_types};

use super::random::SplitMix;
use crate::witness::{Bits, Witness};

/// `count` inputs. The first give every integer the same value, from 1 up.
pub(crate) fn small_inputs(function: &Function, count: u64) -> Vec<Witness> {
    let input = |number: u64| {
        let (mut random, mut buffers) = (SplitMix::new(&[number]), 0);
        let mut scalar = |ty: Type| {
            let value = match format_of(&ty) {
                Some(format) => random.ordinary_float(format, number),
                None if ty.is_ptr() => {
                    buffers += 1;
                    buffers << if ty.bits() > 32 { 20 } else { 12 }
                }
                None if number < 3 => number + 1,
                None => random.below(8).into(),
            };
            (ty.bits(), value & negzero_term::mask(ty.bits().min(64)))
        };
        let types = function
            .params
            .iter()
            .map(|it| function.value_type(it.value));
        let args = types.map(|ty| Bits::join(scalar_types(ty).into_iter().map(&mut scalar)));
        Witness {
            args: args.collect(),
            ..Witness::default()
        }
    };
    (0..count).map(input).collect()
}
