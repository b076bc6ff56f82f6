//! Where globals and functions lie, and what constant tables hold.
//!
//! A global in global memory has an unknown address, which the code gets from a relocation. One in
//! LDS has the address that the compiler chose, which the code does not show. It is guessed as LLVM
//! lays LDS out. A proof under a guess stands, since any layout without overlaps is right.

use std::collections::BTreeMap;

use negzero_ir::{Constant, Global};
use negzero_isa::{ItemKind, Program};
use negzero_term::{Graph, Op, Term};

use crate::Unsupported;
use crate::address::{Address, AddressSpace, distance, overlaps};
use crate::role::Role;

/// The largest table whose contents are followed, in bytes.
pub(crate) const LARGEST_TABLE: u64 = 1 << 16;
pub(crate) const LOCAL_SPACE: u32 = 3;

/// The addresses of the globals that a function names.
#[derive(Debug, Default)]
pub(crate) struct Symbols {
    placed: BTreeMap<String, (Address, u64)>,
    /// The bytes of LDS that the globals take together.
    pub local_size: u64,
    /// Whether the address of one in LDS is a guess.
    pub is_guessed: bool,
}

fn unknown_address(g: &Graph, name: &str, alignment: u64) -> Term {
    let zeros = alignment.ilog2().min(12);
    let name = format!("address of @{name} / {}", 1 << zeros);
    let high = Role::Symbol.variable(g, &name, 64 - zeros);
    match zeros {
        0 => high,
        _ => g.concat(high, g.constant(zeros, 0)),
    }
}

/// The address of a global, by its name.
type Placement<'a> = &'a dyn Fn(&str) -> Option<u64>;

impl Symbols {
    /// In a launch, `placed` gives the address of each global in global memory.
    pub fn new(g: &Graph, globals: &[&Global], placed: Option<Placement>) -> Symbols {
        let mut symbols = Symbols::default();
        let (mut local, other): (Vec<&Global>, _) =
            globals.iter().partition(|it| it.space == LOCAL_SPACE);
        for global in other {
            let address = Address::global(match placed.and_then(|it| it(&global.name)) {
                Some(address) => g.constant(64, address),
                None => unknown_address(g, &global.name, global.alignment()),
            });
            (symbols.placed).insert(global.name.clone(), (address, global.ty.alloc_size()));
        }
        // LLVM aligns each to its size, up to 16, and puts the most aligned first. Arrays without a
        // size, which a launch provides, all start at the end.
        let alignment = |it: &Global| match it.ty.alloc_size() {
            0 => it.alignment(),
            size => (size.next_power_of_two().min(16)).max(it.alignment()),
        };
        local.sort_by_key(|it| {
            let size = it.ty.alloc_size();
            (
                it.address.is_none(),
                size == 0,
                std::cmp::Reverse((alignment(it), size)),
            )
        });
        for global in local {
            let guess = symbols.local_size.next_multiple_of(alignment(global));
            let (start, size) = (global.address.unwrap_or(guess), global.ty.alloc_size());
            symbols.is_guessed |= global.address.is_none();
            symbols.local_size = symbols
                .local_size
                .max(start.saturating_add(size))
                .min(u32::MAX.into());
            let (space, bits) = (AddressSpace::Local, g.constant(32, start));
            (symbols.placed).insert(global.name.clone(), (Address { space, bits }, size));
        }
        symbols
    }

    /// The address of a global or a function.
    pub fn address(&self, g: &Graph, name: &str) -> Address {
        let known = self.placed.get(name).map(|it| it.0);
        known.unwrap_or_else(|| Address::global(unknown_address(g, name, 1)))
    }

    /// Where two globals overlap, or one wraps round or lies at the null pointer.
    pub fn impossible(&self, g: &Graph) -> Term {
        let placed = self.placed.values().copied();
        let placed = Vec::from_iter(placed.filter(|it| it.0.space == AddressSpace::Global));
        g.any(
            placed
                .iter()
                .enumerate()
                .flat_map(|(at, &(address, size))| {
                    let wraps = g.carry(address.bits, g.constant(64, size));
                    let earlier = placed[..at].iter().filter(move |it| size.min(it.1) > 0);
                    (earlier.map(move |&other| overlaps(g, (address, size), other)))
                        .chain([wraps, g.equals(address.bits, 0)])
                }),
        )
    }
}

/// The `bytes` of a constant as the listing shows them, if it does.
pub(crate) fn as_listed(
    global: &Global,
    mut bytes: Vec<Option<u8>>,
    program: &Program,
    line: u32,
) -> Result<Option<Vec<Option<u8>>>, Unsupported> {
    let listed = program.items.iter().find_map(|item| match &item.kind {
        ItemKind::Data { name, bytes } if *name == global.name => Some(bytes),
        _ => None,
    });
    let Some(listed) = listed else {
        return Ok(None);
    };
    let unread = || Unsupported::new(format!("the data of @{}", global.name), line);
    let listed = listed.as_ref().ok_or_else(unread)?;
    for (at, byte) in bytes.iter_mut().enumerate() {
        *byte = byte.and(listed.get(at).copied());
    }
    Ok(Some(bytes))
}

/// A constant global with known bytes.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub start: Term,
    /// Padding and `undef` are `None`.
    pub bytes: Vec<Option<u8>>,
}

impl Table {
    /// The bytes of a constant in memory, unless it is too large or has scalars that share a byte.
    pub fn bytes_of(constant: &Constant) -> Option<Vec<Option<u8>>> {
        let ty = Some(constant.ty()).filter(|ty| ty.alloc_size() <= LARGEST_TABLE)?;
        let mut bytes = vec![None; ty.alloc_size() as usize];
        for (leaf, (ty, bit)) in constant.leaves().iter().zip(ty.leaf_offsets()) {
            let slots = (bytes.iter_mut().skip(bit as usize / 8)).take(ty.store_size() as usize);
            for (slot, at) in slots.zip(0..) {
                *slot = (leaf.bits()).map(|bits| bits.checked_shr(8 * at).unwrap_or(0) as u8);
            }
            (bit % 8 == 0).then_some(())?;
        }
        Some(bytes)
    }

    /// The byte at `address`, or `other` where that is not one of the table's.
    pub fn byte(&self, g: &Graph, address: Address, other: Term) -> Term {
        let is_unknown = |term: &Term| matches!(g.node(*term).op, Op::Unknown(_));
        let symbol = g.cone(&[self.start]).into_iter().find(is_unknown);
        if address.space != AddressSpace::Global
            || symbol.is_none_or(|symbol| !g.cone(&[address.bits]).contains(&symbol))
        {
            return other;
        }
        let offset = distance(g, address.bits, self.start);
        let known = |byte: &Option<u8>| byte.map_or(other, |byte| g.constant(8, byte.into()));
        if let Some(offset) = g.value(offset) {
            return self.bytes.get(offset as usize).map_or(other, known);
        }
        let (mut level, mut bit) = (Vec::from_iter(self.bytes.iter().map(known)), 0);
        while level.len() > 1 {
            let pick = |pair: &[Term]| g.ite(g.bit(offset, bit), pair[pair.len() - 1], pair[0]);
            level = level.chunks(2).map(pick).collect();
            bit += 1;
        }
        let is_inside = g.ult(offset, g.constant(64, self.bytes.len() as u64));
        g.ite(is_inside, level.pop().unwrap_or(other), other)
    }
}
