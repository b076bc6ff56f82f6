//! Where an access to an image, or to a buffer with a format, goes.
//!
//! Layouts, formats and filters are not modelled. A texel is taken to hold the very bits of the
//! registers, at an address that is an unknown function of the operation and of all its operands.
//! A proof covers every such function, so it shows that the instruction gets the intrinsic's
//! operands, in the same order with any store. Loads, stores and atomics have different functions,
//! so no proof can assume that a format keeps a value.

use negzero_isa::Generation;
use negzero_term::{Graph, Kind, Term};

use super::BufferOperands;
use crate::address::Address;

/// Each dimension's name in an intrinsic and in an instruction, and the number of its gradients.
pub const DIMENSIONS: [(&str, &str, usize); 8] = [
    ("1d", "1D", 1),
    ("2d", "2D", 2),
    ("3d", "3D", 3),
    ("cube", "CUBE", 2),
    ("1darray", "1D_ARRAY", 1),
    ("2darray", "2D_ARRAY", 2),
    ("2dmsaa", "2D_MSAA", 2),
    ("2darraymsaa", "2D_MSAA_ARRAY", 2),
];

/// What an image instruction does, apart from its registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageOperation {
    /// The mnemonic after `image_`, or `atomic` for any atomic.
    pub name: String,
    /// As in an instruction. Before gfx10 that only says `da` for an array or a cube.
    pub dimension: &'static str,
    pub has_short_address: bool,
}

impl ImageOperation {
    pub fn has_sampler(name: &str) -> bool {
        ["sample", "gather4", "get_lod"]
            .iter()
            .any(|it| name.starts_with(it))
    }

    /// Whether it takes gradients from the other lanes of the quad.
    pub fn needs_helper_lanes(&self) -> bool {
        let is_explicit = |word| matches!(word, "l" | "lz" | "d" | "cd");
        Self::has_sampler(&self.name) && !self.name.split('_').any(is_explicit)
    }

    /// Whether `dmask` says which components are read. Elsewhere it is an operand like any other.
    fn picks_components(&self) -> bool {
        !["store", "gather4", "atomic"]
            .iter()
            .any(|it| self.name.starts_with(it))
    }

    /// The texel, and the number of each of its components that is moved. The `operands` are the
    /// descriptors' words, whether coordinates are unnormalised, and the address.
    pub fn texel(
        &self,
        g: &Graph,
        dmask: u32,
        is_d16: bool,
        operands: &[Term],
    ) -> (Texel, Vec<u32>) {
        let what = format!(
            "image_{} {}{}",
            self.name,
            self.dimension,
            if self.has_short_address { " a16" } else { "" }
        );
        let picked = (0..4).filter(|bit| dmask >> bit & 1 == 1);
        let (own, components) = match self.picks_components() {
            true => (0, picked.collect()),
            false if self.name.starts_with("gather4") => (dmask, (0..4).collect()),
            false => (dmask, (0..picked.count() as u32).collect()),
        };
        let operands = [operands, &[g.constant(32, own.into())]].concat();
        (Texel::at(g, what.trim_end(), is_d16, &operands), components)
    }
}

/// An image operation of the IR, with the width in use of each word of its address.
pub type ImageForm = (ImageOperation, Vec<u32>);

#[derive(Clone, Copy)]
pub struct Texel {
    start: Term,
    /// The bytes of a component.
    pub size: u32,
}

impl Texel {
    fn at(g: &Graph, what: &str, is_d16: bool, operands: &[Term]) -> Texel {
        // A function has few arguments. With 64 bits between the steps, they can still tell apart
        // all the lists that one check has.
        let words = Vec::from_iter(operands.iter().map(|&it| g.zext(it, 32)));
        let pairs = Vec::from_iter(words.chunks(2).map(|it| g.zext(g.join(it), 64)));
        let digest = pairs
            .chunks(3)
            .fold(g.constant(64, words.len() as u64), |digest, own| {
                let padded = [&[digest], own, &[g.constant(64, 0); 2]].concat();
                g.function(
                    "a digest of a texel's operands",
                    Kind::Input,
                    64,
                    &padded[..4],
                )
            });
        let name = format!(
            "the place of the texel of {what}{}",
            if is_d16 { " d16" } else { "" }
        );
        Texel {
            start: g.concat(
                g.function(&name, Kind::Input, 60, &[digest]),
                g.constant(4, 0),
            ),
            size: if is_d16 { 2 } else { 4 },
        }
    }

    /// In a buffer. `format` replaces the descriptor's, and `stored` counts a store's components.
    pub fn in_buffer(
        g: &Graph,
        buffer: &BufferOperands,
        format: Option<u32>,
        stored: u32,
        is_d16: bool,
    ) -> Texel {
        let numbers = [format.map_or(0, |it| it + 1), stored].map(|it| g.constant(32, it.into()));
        let mut operands = [
            &buffer.descriptor[..],
            &numbers,
            &[buffer.offset, buffer.scalar_offset],
        ]
        .concat();
        operands.extend(buffer.index);
        Texel::at(g, "a formatted buffer", is_d16, &operands)
    }

    pub fn component(self, g: &Graph, number: u32) -> Address {
        Address::global(g.offset(self.start, (number * self.size).into()))
    }
}

/// The layouts of a buffer's formats, in the order of their numbers before gfx10, from 1.
const LAYOUTS: [&str; 14] = [
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
];
const NUMBERS: [&str; 8] = [
    "UNORM",
    "SNORM",
    "USCALED",
    "SSCALED",
    "UINT",
    "SINT",
    "RESERVED_6",
    "FLOAT",
];

/// The number of a format that is written as `[BUF_FMT_32_FLOAT]`, or before gfx10 in two parts.
pub fn format_named(text: &str, generation: Generation) -> Option<u32> {
    let mut names = text.strip_prefix('[')?.strip_suffix(']')?.split(',');
    if generation < Generation::Gfx10 {
        return names.try_fold(1, |code, name| {
            match name.strip_prefix("BUF_DATA_FORMAT_") {
                Some("INVALID") => Some(code & !15),
                Some("RESERVED_15") => Some(code | 15),
                Some(layout) => {
                    Some(code & !15 | (LAYOUTS.iter().position(|&it| it == layout)? as u32 + 1))
                }
                None => {
                    let number = name
                        .strip_prefix("BUF_NUM_FORMAT_")?
                        .replace("SNORM_OGL", NUMBERS[6]);
                    Some(code | (NUMBERS.iter().position(|&it| it == number)? as u32) << 4)
                }
            }
        });
    }
    let exists = |&(layout, number): &(&str, &str)| match (layout, number) {
        (_, "RESERVED_6") => false,
        ("10_11_11" | "11_11_10", _) => number == "FLOAT" || generation == Generation::Gfx10,
        ("10_10_10_2", "USCALED" | "SSCALED") => generation == Generation::Gfx10,
        (_, "FLOAT") => layout.starts_with("16") || layout.starts_with("32"),
        _ => number.ends_with("INT") || !layout.starts_with("32"),
    };
    let all = LAYOUTS
        .into_iter()
        .flat_map(|layout| NUMBERS.map(|number| (layout, number)));
    let all = all
        .filter(exists)
        .map(|(layout, number)| format!("BUF_FMT_{layout}_{number}"));
    let name = names.next()?;
    let position = ["BUF_FMT_INVALID".to_owned()]
        .into_iter()
        .chain(all)
        .position(|it| it == name);
    position.map(|it| it as u32)
}
