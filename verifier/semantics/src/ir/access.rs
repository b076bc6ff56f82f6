//! Pointers, loads, stores and inline assembly.

use negzero_ir::{Constant, IntFlags, Operand, Type};
use negzero_term::{Format, Graph, Kind, Term};

use super::value::{Lane, Origin, format_of, regroup};
use super::{Interpreter, integer, leaf_widths};
use crate::memory::{Byte, RESULT_POINTER, STACK_POINTER, overlaps};
use crate::{Rule, Unsupported};

/// Where the IR's `alloca`s lie: above any stack arguments.
pub(super) const FRAME_BASE: u64 = STACK_POINTER + 0x1_0000;
const LARGEST_ALLOCA: u64 = 1024;
const CONSTANT_SPACE: u32 = 4;

/// A load, a store or a block of inline assembly.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    /// `None` for inline assembly, and for a volatile access through `undef` or `poison`.
    pub address: Option<Term>,
    pub guard: Term,
    pub line: u32,
    /// The scalars that were loaded or stored, each with its offset in bytes.
    pub scalars: Vec<(u64, Lane, Option<Format>)>,
    origin: Origin,
    /// The memory that is read never changes.
    constant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum EffectKind {
    Load {
        size: u64,
        volatile: bool,
    },
    Store {
        size: u64,
        volatile: bool,
    },
    /// A comment that names registers. Each operand is given as its scalars' positions.
    Assembly {
        template: String,
        operands: Vec<std::ops::Range<usize>>,
        outputs: usize,
    },
}

impl Effect {
    /// The bytes of memory that it reaches.
    pub fn size(&self) -> u64 {
        match self.kind {
            EffectKind::Load { size, .. } | EffectKind::Store { size, .. } => size,
            EffectKind::Assembly { .. } => 0,
        }
    }

    pub fn is_volatile(&self) -> bool {
        matches!(
            self.kind,
            EffectKind::Load { volatile: true, .. } | EffectKind::Store { volatile: true, .. }
        )
    }
}

pub(super) fn misaligned(g: &Graph, address: Term, align: u64) -> Term {
    match align.max(1).ilog2() {
        0 => g.bool(false),
        low => g.not(g.equals(g.extract(address, 0, low.min(g.width(address))), 0)),
    }
}

impl Interpreter<'_> {
    /// The address of an access, or `None` where LLVM's tests mean a source or a sink.
    fn address(
        &mut self,
        pointer: &Operand,
        align: u64,
        volatile: bool,
    ) -> Result<Option<Lane>, Unsupported> {
        let g = self.g;
        let ty = self.function.operand_type(pointer);
        if !matches!(ty, Type::Ptr(0 | 1 | CONSTANT_SPACE | 5)) {
            return self.unsupported(format!("memory behind `{ty}`"));
        }
        if matches!(
            pointer,
            Operand::Constant(Constant::Undef(_) | Constant::Poison(_))
        ) {
            self.undefined_if(g.bool(!volatile));
            return Ok(None);
        }
        let lane = self.read(pointer)?[0];
        let null = g.and(
            g.bool(!volatile && ty != Type::Ptr(5)),
            g.equals(lane.bits, 0),
        );
        self.undefined_if(g.any([lane.poison, null, misaligned(g, lane.bits, align)]));
        Ok(Some(lane))
    }

    /// Each scalar of a type in memory, with its offset in bytes.
    fn layout(&self, ty: &Type) -> Result<Vec<(u64, Type)>, Unsupported> {
        leaf_widths(ty, self.line)?;
        let leaves = ty.leaf_offsets();
        if leaves.iter().any(|(_, bit)| bit % 8 != 0) {
            return self.unsupported(format!("`{ty}` in memory"));
        }
        Ok(leaves
            .into_iter()
            .map(|(leaf, bit)| (bit / 8, leaf))
            .collect())
    }

    fn record(
        &mut self,
        kind: EffectKind,
        pointer: Option<Lane>,
        scalars: Vec<(u64, Lane, Option<Format>)>,
        constant: bool,
    ) {
        let (address, origin) = (
            pointer.map(|lane| lane.bits),
            pointer.map_or(Origin::Plain, |lane| lane.origin),
        );
        self.meaning.effects.push(Effect {
            kind,
            address,
            guard: self.guard,
            line: self.line,
            scalars,
            origin,
            constant,
        });
    }

    /// A value that comes from outside, named by its place among such values.
    fn source(&self, position: usize, width: u32) -> Lane {
        let earlier = self
            .meaning
            .effects
            .iter()
            .filter(|effect| effect.address.is_none())
            .count();
        let name = format!("source {earlier}.{position} of {width} bits");
        Lane::defined(self.g, self.g.variable(&name, Kind::Input, width))
    }

    pub(super) fn load(
        &mut self,
        pointer: &Operand,
        ty: &Type,
        align: u64,
        volatile: bool,
        invariant: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let address = self.address(pointer, align, volatile)?;
        let mut scalars = Vec::new();
        for (position, (offset, leaf)) in self.layout(ty)?.into_iter().enumerate() {
            let whole = match address {
                None => self.source(position, leaf.bits().next_multiple_of(8)),
                Some(address) => {
                    let bytes = self.meaning.memory.load(
                        g,
                        g.offset(address.bits, offset as i64),
                        leaf.store_size(),
                    );
                    let bytes: Vec<Lane> = bytes
                        .iter()
                        .map(|byte| Lane::new(byte.bits, byte.poison))
                        .collect();
                    regroup(g, &bytes, 64)[0]
                }
            };
            // LLVM takes the bits above an odd-sized integer to be as it would store them: clear.
            let bits = g.extract(whole.bits, 0, leaf.bits());
            let lane = Lane::new(
                bits,
                g.or(
                    whole.poison,
                    g.ne(g.zext(bits, g.width(whole.bits)), whole.bits),
                ),
            );
            self.meaning.formats.extend(format_of(&leaf));
            scalars.push((offset, lane, format_of(&leaf)));
        }
        let lanes = scalars.iter().map(|scalar| scalar.1).collect();
        let constant =
            invariant || self.function.operand_type(pointer) == Type::Ptr(CONSTANT_SPACE);
        self.record(
            EffectKind::Load {
                size: ty.store_size(),
                volatile,
            },
            address,
            scalars,
            constant,
        );
        Ok(lanes)
    }

    pub(super) fn store(
        &mut self,
        value: &Operand,
        pointer: &Operand,
        align: u64,
        volatile: bool,
    ) -> Result<(), Unsupported> {
        let g = self.g;
        let ty = self.function.operand_type(value);
        let (layout, lanes) = (self.layout(&ty)?, self.escaping(value)?);
        let address = self.address(pointer, align, volatile)?;
        if let Some(address) = address.filter(|_| ty.is_aggregate()) {
            self.fill_with_undef(address.bits, ty.store_size());
        }
        let mut scalars = Vec::new();
        for ((offset, leaf), lane) in layout.into_iter().zip(lanes) {
            let padded = match leaf.bits().next_multiple_of(8) - leaf.bits() {
                0 => lane,
                spare => Lane::new(
                    g.concat(self.meaning.freedoms.bits(g, Rule::Undef, spare), lane.bits),
                    lane.poison,
                ),
            };
            if let Some(address) = address {
                let bytes = regroup(g, &[padded], 8).into_iter().map(|byte| Byte {
                    bits: byte.bits,
                    poison: byte.poison,
                });
                self.meaning.memory.store(
                    g,
                    g.offset(address.bits, offset as i64),
                    bytes,
                    self.guard,
                );
            }
            scalars.push((offset, padded, format_of(&leaf)));
        }
        self.record(
            EffectKind::Store {
                size: ty.store_size(),
                volatile,
            },
            address,
            scalars,
            false,
        );
        Ok(())
    }

    fn fill_with_undef(&mut self, address: Term, size: u64) {
        let g = self.g;
        let bytes: Vec<Byte> = (0..size)
            .map(|_| Byte::defined(g, self.meaning.freedoms.bits(g, Rule::Undef, 8)))
            .collect();
        self.meaning.memory.store(g, address, bytes, self.guard);
    }

    pub(super) fn allocate(&mut self, ty: &Type, align: u64) -> Result<Vec<Lane>, Unsupported> {
        if ty.alloc_size().max(align) > LARGEST_ALLOCA {
            return self.unsupported(format!("an `alloca` of more than {LARGEST_ALLOCA} bytes"));
        }
        let start = self.frame_top.next_multiple_of(align.max(1));
        self.frame_top = start + ty.alloc_size();
        let address = self.g.constant(32, start);
        self.fill_with_undef(address, ty.alloc_size());
        self.allocations.push(start..self.frame_top);
        Ok(vec![Lane {
            origin: Origin::Frame,
            ..Lane::defined(self.g, address)
        }])
    }

    pub(super) fn element_pointer(
        &mut self,
        element: &Type,
        pointer: &Operand,
        indices: &[Operand],
        flags: IntFlags,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let [mut lane] = self.read(pointer)?[..] else {
            return self.unsupported("a vector of pointers");
        };
        let width = g.width(lane.bits);
        let mut ty: Option<&Type> = None;
        for index in indices {
            let [index] = self.read(index)?[..] else {
                return self.unsupported("a vector of pointers");
            };
            let (count, stride) = match ty {
                Some(whole @ Type::Struct { .. }) => {
                    let field = g
                        .value(index.bits)
                        .and_then(|field| u32::try_from(field).ok())
                        .unwrap_or(u32::MAX);
                    ty = whole.member(field);
                    let Some(&offset) = whole.field_offsets().get(field as usize) else {
                        return self.unsupported("an index outside its struct");
                    };
                    (g.constant(width, offset), 1)
                }
                _ => {
                    let Some(next) = ty.map_or(Some(element), |whole| whole.member(0)) else {
                        return self.unsupported("an index into a scalar");
                    };
                    ty = Some(next);
                    (g.sext(index.bits, width), next.alloc_size())
                }
            };
            let stride = g.constant(width, stride);
            let step = g.mul(count, stride);
            let mut wraps = Vec::new();
            if flags.intersects(IntFlags::INBOUNDS | IntFlags::NUSW) {
                wraps.extend([
                    integer::product_overflows(g, true, count, stride),
                    g.ne(g.carry(lane.bits, step), g.sign(step)),
                ]);
            }
            if flags.contains(IntFlags::NUW) {
                wraps.extend([
                    integer::product_overflows(g, false, count, stride),
                    g.carry(lane.bits, step),
                ]);
            }
            lane = Lane {
                bits: g.add(lane.bits, step),
                ..lane.poisoned_if(g, g.or(index.poison, g.any(wraps)))
            };
        }
        Ok(vec![lane])
    }

    /// Inline assembly that is only a comment: its inputs are observed, its outputs unknown.
    pub(super) fn inline_asm(
        &mut self,
        template: &str,
        constraints: &str,
        args: &[Operand],
        ty: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        if !template
            .lines()
            .all(|line| line.trim().is_empty() || line.trim().starts_with(';'))
        {
            return self.unsupported("inline assembly that is more than a comment");
        }
        let named: Vec<&str> = constraints
            .split(',')
            .filter(|each| !each.is_empty() && !each.starts_with('~'))
            .collect();
        if let Some(odd) = named
            .iter()
            .find(|each| !matches!(each.trim_start_matches(['=', '&']), "v" | "s" | "a"))
        {
            return self.unsupported(format!("the inline assembly constraint `{odd}`"));
        }
        let results: Vec<&Type> = match ty {
            Type::Void => Vec::new(),
            Type::Struct { fields, .. } => fields.iter().collect(),
            single => vec![single],
        };
        let (mut scalars, mut operands) = (Vec::new(), Vec::new());
        for result in &results {
            let first = scalars.len();
            for (offset, leaf) in self.layout(result)? {
                self.meaning.formats.extend(format_of(&leaf));
                scalars.push((
                    offset,
                    self.source(scalars.len(), leaf.bits()),
                    format_of(&leaf),
                ));
            }
            operands.push(first..scalars.len());
        }
        let lanes = scalars.iter().map(|scalar| scalar.1).collect();
        for arg in args {
            let first = scalars.len();
            let placed = self
                .layout(&self.function.operand_type(arg))?
                .into_iter()
                .zip(self.escaping(arg)?);
            scalars.extend(placed.map(|((offset, leaf), lane)| (offset, lane, format_of(&leaf))));
            operands.push(first..scalars.len());
        }
        self.record(
            EffectKind::Assembly {
                template: template.to_owned(),
                operands,
                outputs: results.len(),
            },
            None,
            scalars,
            false,
        );
        Ok(lanes)
    }

    /// It is undefined to leave an `alloca` or the caller's private objects, or to write what is constant, read-only, or reached
    /// through another pointer that is `noalias`.
    pub(super) fn forbid_overlaps(&mut self) {
        let g = self.g;
        let attrs = |effect: &Effect| match effect.origin {
            Origin::Parameter(position) => Some(&self.function.params[position].attrs),
            _ => None,
        };
        let accesses = self
            .meaning
            .effects
            .iter()
            .filter_map(|effect| Some((effect, effect.address?, effect.size())));
        let mut broken = Vec::new();
        for (access, address, size) in accesses.clone() {
            if access.origin == Origin::Frame {
                let inside = self
                    .allocations
                    .iter()
                    .filter(|object| object.end - object.start >= size)
                    .map(|object| {
                        g.ule(
                            g.offset(address, -(object.start as i64)),
                            g.constant(g.width(address), object.end - object.start - size),
                        )
                    });
                broken.push(g.and(access.guard, g.not(g.any(inside))));
            } else if g.width(address) == 32 {
                broken.push(g.and(
                    access.guard,
                    g.ult(g.constant(32, RESULT_POINTER.saturating_sub(size)), address),
                ));
            }
            if !matches!(access.kind, EffectKind::Store { .. }) {
                continue;
            }
            broken.push(g.and(
                access.guard,
                g.bool(attrs(access).is_some_and(|attrs| attrs.readonly)),
            ));
            for (other, other_address, other_size) in accesses.clone() {
                let separate = attrs(access)
                    .zip(attrs(other))
                    .is_some_and(|(a, b)| a.noalias || b.noalias);
                if other.constant || separate && access.origin != other.origin {
                    broken.push(g.all([
                        access.guard,
                        other.guard,
                        overlaps(g, (address, size), (other_address, other_size)),
                    ]));
                }
            }
        }
        self.meaning.undefined = g.or(self.meaning.undefined, g.any(broken));
    }
}
