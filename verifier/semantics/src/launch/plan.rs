//! Where everything lies in a launch, and what the runtime writes for the kernel to read.

use negzero_ir::{Function, Global, Type};
use negzero_isa::convention::{Layout, Location, Resources};
use negzero_isa::{Program, Target};
use negzero_term::Graph;

use super::description::{Element, Given, Launch, Side};
use crate::Unsupported;
use crate::symbols::{self, LOCAL_SPACE, Symbols, Table};

/// Each object has a window of two to this power, so that no stray index reaches the next.
const WINDOW_BITS: u32 = 36;
const FIRST_WINDOW: u64 = 0x700;
/// What allocators align a buffer to.
const ALIGNMENT: u64 = 256;
const HIDDEN_BYTES: usize = 256;

/// The objects of every launch, by their position after the buffers.
pub(crate) const KERNARG: usize = 0;
pub(crate) const DISPATCH: usize = 1;

/// An allocation in global memory.
#[derive(Debug)]
pub(crate) struct Object {
    pub name: String,
    pub start: u64,
    pub size: u64,
    pub element: Element,
    /// What each side finds there, unless it is one of the launch's buffers.
    pub fixed: Option<[Vec<u8>; 2]>,
    pub is_constant: bool,
}

#[derive(Debug)]
pub(crate) struct Plan {
    /// The buffers come first, in the launch's order.
    pub objects: Vec<Object>,
    pub buffers: usize,
    /// The bits of each parameter's scalars.
    pub arguments: Vec<Vec<u64>>,
    /// The bytes behind the kernarg pointer. Padding is `None`.
    pub kernarg: Vec<Option<u8>>,
    /// The bytes of LDS on each side.
    pub local_sizes: [u64; 2],
    /// Whether a group is one wave, and the code has no barrier.
    pub omits_barriers: bool,
}

/// Each object straddles a multiple of 4 GiB, where a lost carry in an address shows.
fn start_of(position: usize, size: u64) -> u64 {
    ((FIRST_WINDOW + position as u64) << WINDOW_BITS) - size / 2 / ALIGNMENT * ALIGNMENT
}

fn write(image: &mut Vec<Option<u8>>, offset: usize, size: usize, bits: u64) {
    image.resize(image.len().max(offset + size), None);
    for (slot, byte) in image[offset..][..size].iter_mut().zip(bits.to_le_bytes()) {
        *slot = Some(byte);
    }
}

fn dimensions(launch: &Launch) -> u64 {
    let is_used = |&axis: &usize| launch.workgroup[axis] * launch.grid[axis] > 1;
    (0..3).rfind(is_used).unwrap_or(0) as u64 + 1
}

/// The hidden arguments of code objects from version 5.
fn write_hidden(image: &mut Vec<Option<u8>>, start: usize, launch: &Launch) {
    image.resize(start + HIDDEN_BYTES, None);
    for axis in 0..3 {
        write(image, start + 4 * axis, 4, launch.grid[axis].into());
        write(
            image,
            start + 12 + 2 * axis,
            2,
            launch.workgroup[axis].into(),
        );
        // The remainder, and the global offset.
        write(image, start + 18 + 2 * axis, 2, 0);
        write(image, start + 40 + 8 * axis, 8, 0);
    }
    write(image, start + 64, 2, dimensions(launch));
    write(image, start + 120, 4, launch.dynamic_lds.into());
}

fn dispatch_packet(launch: &Launch, local_size: u64) -> Vec<Option<u8>> {
    let mut packet = vec![None; 64];
    write(&mut packet, 2, 2, dimensions(launch));
    for axis in 0..3 {
        let size = u64::from(launch.workgroup[axis]);
        write(&mut packet, 4 + 2 * axis, 2, size);
        write(
            &mut packet,
            12 + 4 * axis,
            4,
            size * u64::from(launch.grid[axis]),
        );
    }
    write(&mut packet, 28, 4, local_size);
    packet
}

fn zero_filled(bytes: &[Option<u8>]) -> Vec<u8> {
    bytes.iter().map(|byte| byte.unwrap_or(0)).collect()
}

/// What a global holds on each side when the launch starts.
fn contents_of(global: &Global, program: &Program, line: u32) -> Result<[Vec<u8>; 2], Unsupported> {
    let refuse = |what| Unsupported::new(format!("@{}, {what}, in a launch", global.name), line);
    let initializer =
        (global.initializer.as_ref()).ok_or_else(|| refuse("which is not defined"))?;
    let own = Table::bytes_of(initializer).ok_or_else(|| refuse("which is this large"))?;
    let listed = match global.contents() {
        Some(_) => symbols::as_listed(global, own.clone(), program, line)?,
        None => None,
    };
    Ok([&own, listed.as_ref().unwrap_or(&own)].map(|it| zero_filled(it)))
}

impl Plan {
    pub fn new(
        function: &Function,
        (program, target, layout): (&Program, &Target, &Layout),
        launch: &Launch,
    ) -> Result<Plan, Unsupported> {
        let globals = function.globals();
        let own_local = Symbols::new(&Graph::new(), &globals, None).local_size;
        let listed_local = Resources::of(program, target).map(|it| u64::from(it.local_bytes));
        let dynamic = u64::from(launch.dynamic_lds);
        // Pointers that the host passes into LDS are the same on both sides.
        let passed_local = own_local
            .max(listed_local.unwrap_or(0))
            .next_multiple_of(16);
        let mut givens = launch.arguments.iter().flatten();
        let local_sizes = match givens.any(|it| matches!(it, Given::Lds(_))) {
            true => [passed_local + dynamic; 2],
            false => [
                own_local + dynamic,
                listed_local.map_or(Launch::MOST_LDS.into(), |size| size + dynamic),
            ],
        };
        let bits = |given: &Given| match *given {
            Given::Bits(bits) => bits,
            Given::Buffer(at) => start_of(at, launch.buffers[at].size() as u64),
            Given::Lds(offset) => passed_local + u64::from(offset),
        };
        let arguments = launch.arguments.iter();
        let has_barrier = (program.instructions()).any(|it| it.mnemonic.starts_with("s_barrier"));
        let mut plan = Plan {
            objects: Vec::new(),
            buffers: launch.buffers.len(),
            arguments: arguments.map(|it| it.iter().map(bits).collect()).collect(),
            kernarg: Vec::new(),
            local_sizes,
            omits_barriers: launch.items() <= target.wave_size() && !has_barrier,
        };
        plan.write_arguments(function, layout);
        if let Some(start) = layout.hidden_kernargs {
            write_hidden(&mut plan.kernarg, start as usize, launch);
        }
        for buffer in &launch.buffers {
            plan.add(&buffer.name, buffer.size(), buffer.element, None, false);
        }
        let byte = Element::Unsigned(8);
        for (name, image) in [
            ("the kernel's arguments", zero_filled(&plan.kernarg)),
            (
                "the dispatch packet",
                zero_filled(&dispatch_packet(launch, local_sizes[1])),
            ),
        ] {
            plan.add(name, image.len(), byte, Some([image.clone(), image]), true);
        }
        for global in globals.iter().filter(|it| it.space != LOCAL_SPACE) {
            let contents = contents_of(global, program, function.line)?;
            let (name, size) = (format!("@{}", global.name), contents[0].len());
            plan.add(&name, size, byte, Some(contents), global.is_constant);
        }
        Ok(plan)
    }

    fn write_arguments(&mut self, function: &Function, layout: &Layout) {
        for (position, scalars) in self.arguments.iter().enumerate() {
            let referenced = layout
                .referenced_kernargs
                .iter()
                .find(|it| it.0 == position);
            let pointee = function.params[position].attrs.byref.as_ref();
            if let Some((&(_, start), ty)) = referenced.zip(pointee) {
                let leaves: Vec<(Type, u64)> = ty.leaf_offsets();
                for ((leaf, bit), &bits) in leaves.iter().zip(scalars) {
                    let offset = start as usize + *bit as usize / 8;
                    write(
                        &mut self.kernarg,
                        offset,
                        leaf.store_size().min(8) as usize,
                        bits,
                    );
                }
                continue;
            }
            for (pieces, &bits) in layout.params[position].iter().zip(scalars) {
                let mut rest = bits;
                for piece in pieces {
                    if let (Location::Kernarg(start), 0) = (piece.location, piece.offset % 8) {
                        let offset = (start + piece.offset / 8) as usize;
                        write(&mut self.kernarg, offset, piece.bits as usize / 8, rest);
                    }
                    rest >>= piece.bits;
                }
            }
        }
    }

    fn add(
        &mut self,
        name: &str,
        size: usize,
        element: Element,
        fixed: Option<[Vec<u8>; 2]>,
        is_constant: bool,
    ) {
        self.objects.push(Object {
            name: name.to_owned(),
            start: start_of(self.objects.len(), size as u64),
            size: size as u64,
            element,
            fixed,
            is_constant,
        });
    }

    /// [`KERNARG`] or [`DISPATCH`].
    pub fn provided(&self, which: usize) -> &Object {
        &self.objects[self.buffers + which]
    }

    pub fn address_of_global(&self, name: &str) -> Option<u64> {
        let is_named = |it: &&Object| it.name.strip_prefix('@') == Some(name);
        let found = self.objects[self.buffers..].iter().find(is_named);
        found.map(|it| it.start)
    }

    /// The position of the object in whose window an address lies, and the offset from its start.
    pub fn locate(&self, address: u64) -> Option<(usize, i64)> {
        let window = address.wrapping_add(1 << (WINDOW_BITS - 1)) >> WINDOW_BITS;
        let position = usize::try_from(window.checked_sub(FIRST_WINDOW)?).ok()?;
        let start = self.objects.get(position)?.start;
        Some((position, address.wrapping_sub(start) as i64))
    }

    /// The bytes at an address, if they never change.
    pub fn constant_at(&self, side: Side, address: u64, size: u64) -> Option<&[u8]> {
        let (position, offset) = self.locate(address)?;
        let object = Some(&self.objects[position]).filter(|it| it.is_constant)?;
        let bytes = object.fixed.as_ref()?[side as usize].get(usize::try_from(offset).ok()?..)?;
        bytes.get(..size as usize)
    }
}
