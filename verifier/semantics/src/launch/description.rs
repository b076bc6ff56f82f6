//! What a host gives to a kernel: the grid, the scalars and the buffers.

use negzero_ir::{FloatKind, Type};
use negzero_term::Format;

/// One of the two things that a check runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Ir,
    Code,
}

impl Side {
    /// In the order in which they index a pair.
    pub const BOTH: [Side; 2] = [Side::Ir, Side::Code];
}

/// The type of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    Float(Format),
    Signed(u32),
    Unsigned(u32),
    /// A float of eight bits, by the name of its encoding. The IR sees it as a byte.
    Narrow(&'static str),
}

impl Element {
    /// Every type that a launch file can name.
    pub fn all() -> impl Iterator<Item = Element> {
        let widths = [8, 16, 32, 64].into_iter();
        let narrow = ["f8e4m3fn", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "f8e8m0"];
        (Format::ALL.into_iter().map(Element::Float))
            .chain(widths.flat_map(|width| [Element::Signed(width), Element::Unsigned(width)]))
            .chain(narrow.map(Element::Narrow))
    }

    pub fn name(self) -> String {
        match self {
            Element::Float(format) => format.name().to_owned(),
            Element::Signed(width) => format!("i{width}"),
            Element::Unsigned(width) => format!("u{width}"),
            Element::Narrow(name) => name.to_owned(),
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Element::Float(format) => format.width(),
            Element::Signed(width) | Element::Unsigned(width) => width,
            Element::Narrow(_) => 8,
        }
    }

    /// In bytes.
    pub fn size(self) -> usize {
        self.width() as usize / 8
    }

    pub fn format(self) -> Option<Format> {
        match self {
            Element::Float(format) => Some(format),
            _ => None,
        }
    }

    pub(crate) fn ty(self) -> Type {
        match self.format() {
            Some(Format::F16) => Type::Float(FloatKind::Half),
            Some(Format::BF16) => Type::Float(FloatKind::BFloat),
            Some(Format::F32) => Type::Float(FloatKind::Single),
            Some(Format::F64) => Type::Float(FloatKind::Double),
            None => Type::Int(self.width()),
        }
    }

    /// The bits of the element with this index.
    pub fn get(self, bytes: &[u8], index: usize) -> u64 {
        let own = &bytes[index * self.size()..][..self.size()];
        (own.iter()).rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn set(self, bytes: &mut [u8], index: usize, bits: u64) {
        let size = self.size();
        bytes[index * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

/// An allocation in global memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub name: String,
    pub element: Element,
    pub count: usize,
    /// What it holds, in little-endian bytes. Without that, it may hold anything.
    pub contents: Option<Vec<u8>>,
}

impl Buffer {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.count * self.element.size()
    }
}

/// One scalar of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    Bits(u64),
    /// A pointer to the buffer at this position.
    Buffer(usize),
    /// A pointer to the byte at this offset in dynamic LDS.
    Lds(u32),
}

/// One dispatch of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The work-items of a group, along each axis.
    pub workgroup: [u32; 3],
    /// The groups along each axis.
    pub grid: [u32; 3],
    /// The bytes of LDS that each group gets besides the kernel's own.
    pub dynamic_lds: u32,
    /// The scalars of each parameter, or of what a `byref` one points to.
    pub arguments: Vec<Vec<Given>>,
    pub buffers: Vec<Buffer>,
}

impl Launch {
    pub const MOST_ITEMS: u64 = 1 << 24;
    /// In all buffers together.
    pub const MOST_BYTES: u64 = 1 << 28;
    pub const MOST_BUFFERS: usize = 512;
    /// As much as any processor has.
    pub const MOST_LDS: u32 = 320 << 10;

    /// The same launch, with these contents in its buffers.
    pub fn with_contents(&self, contents: Vec<Vec<u8>>) -> Launch {
        let buffer = |(buffer, contents): (&Buffer, _)| Buffer {
            name: buffer.name.clone(),
            contents: Some(contents),
            ..*buffer
        };
        Launch {
            arguments: self.arguments.clone(),
            buffers: self.buffers.iter().zip(contents).map(buffer).collect(),
            ..*self
        }
    }

    /// The work-items of one group.
    pub fn items(&self) -> u32 {
        self.workgroup.iter().product()
    }

    pub fn groups(&self) -> u32 {
        self.grid.iter().product()
    }

    /// The ids of a work-item, and those of its group, from its number within the whole launch.
    pub fn ids(&self, item: u32) -> [[u32; 3]; 2] {
        let split = |number: u32, [width, height, _]: [u32; 3]| {
            [
                number % width,
                number / width % height,
                number / (width * height),
            ]
        };
        [
            split(item % self.items(), self.workgroup),
            split(item / self.items(), self.grid),
        ]
    }

    /// Such as `work-item 3 of group (1, 2)`.
    pub fn name_of(&self, item: u32) -> String {
        let name = |ids: [u32; 3], sizes: [u32; 3]| match sizes {
            [_, 1, 1] => ids[0].to_string(),
            [_, _, 1] => format!("({}, {})", ids[0], ids[1]),
            _ => format!("({}, {}, {})", ids[0], ids[1], ids[2]),
        };
        let [own, group] = self.ids(item);
        format!(
            "work-item {} of group {}",
            name(own, self.workgroup),
            name(group, self.grid)
        )
    }
}
