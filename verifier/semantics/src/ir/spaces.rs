//! Flat pointers: which space they reach, and casts to and from them.
//!
//! LDS and the stack each have an aperture among the flat addresses. Where a compiler can tell from
//! its casts which space a pointer is in, it is undefined to be in another.

use negzero_ir::{CallingConv, CastOp, Function, Global, InstructionKind, Operand, Type};
use negzero_term::Term;
use rustc_hash::FxHashSet;

use super::interpreter::Interpreter;
use super::value::{Lane, Object, Origin};
use crate::Unsupported;
use crate::address::{Address, AddressSpace, Apertures, Part};

const FLAT: Type = Type::Ptr(0);

/// The space of a flat pointer, as far as LLVM's `InferAddressSpaces` can tell it.
fn inferred_space(function: &Function, pointer: &Operand) -> Option<AddressSpace> {
    use InstructionKind::{Address, Cast, GetElementPtr, Load, Phi, Select};
    let (mut pending, mut seen, mut found) = (vec![pointer], FxHashSet::default(), None);
    while let Some(pointer) = pending.pop() {
        let Some(id) = pointer.as_value() else {
            continue;
        };
        if *function.value_type(id) != FLAT || !seen.insert(id) {
            continue;
        }
        let space = match function.definition(id).map(|it| &it.kind) {
            // The host can only have given global pointers, as arguments or in constant memory.
            None if function.calling_conv == CallingConv::Kernel => AddressSpace::Global,
            Some(Load { pointer, .. }) if function.operand_type(pointer) == Type::Ptr(4) => {
                AddressSpace::Global
            }
            Some(Address(_)) => AddressSpace::Global,
            Some(Cast {
                op: CastOp::AddrSpaceCast,
                value,
            }) => match function.operand_type(value) {
                Type::Ptr(number) => AddressSpace::numbered(number)?,
                _ => return None,
            },
            Some(kind @ (GetElementPtr { .. } | Phi(_) | Select { .. })) => {
                pending.extend(kind.operands());
                continue;
            }
            _ => return None,
        };
        (*found.get_or_insert(space) == space).then_some(())?;
    }
    found.or(Some(AddressSpace::Global))
}

impl Interpreter<'_> {
    /// Where an access through `pointer`, whose value is `lane`, goes. Tells too whether the
    /// pointer is flat and of no known space.
    pub(super) fn parts(&mut self, pointer: &Operand, lane: Lane, size: u64) -> (Vec<Part>, bool) {
        let (g, ty) = (self.g, self.function.operand_type(pointer));
        let whole = |space| {
            let width = if space == AddressSpace::Global {
                64
            } else {
                32
            };
            let bits = g.zext(lane.bits, width);
            vec![Part::whole(g, Address { space, bits }, size)]
        };
        match ty {
            // An `alloca` lies on the stack, even in a module that gives it a flat pointer.
            FLAT if g.width(lane.bits) == 32 => return (whole(AddressSpace::Private), false),
            Type::Ptr(number @ 1..) => {
                let space = AddressSpace::numbered(number).unwrap_or(AddressSpace::Global);
                return (whole(space), false);
            }
            _ => {}
        }
        match (
            inferred_space(self.function, pointer),
            self.surroundings.apertures,
        ) {
            (None, Some(apertures)) => (apertures.split(g, lane.bits, 0, size), true),
            (Some(space), Some(apertures)) => {
                self.undefined_if(g.not(apertures.holds(g, space, lane.bits)));
                (whole(space), false)
            }
            (space, None) => (whole(AddressSpace::Global), space.is_none()),
        }
    }

    fn apertures(&self, construct: impl FnOnce() -> String) -> Result<Apertures, Unsupported> {
        let refusal = || self.unsupported(format!("{} before gfx9", construct()));
        self.surroundings.apertures.map_or_else(refusal, Ok)
    }

    /// `llvm.amdgcn.is.shared` and `llvm.amdgcn.is.private`.
    pub(super) fn is_in(&self, space: AddressSpace, pointer: Lane) -> Result<Lane, Unsupported> {
        let (g, apertures) = (
            self.g,
            self.apertures(|| "a test of a flat address".into())?,
        );
        Ok(Lane::new(
            apertures.spans(g, space, g.zext(pointer.bits, 64)),
            pointer.poison,
        ))
    }

    /// Pointer arithmetic from `start` to `end` does not cross into another space.
    pub(super) fn keep_space(&mut self, ty: &Type, start: Term, end: Term) {
        let g = self.g;
        if let Some(apertures) = self.surroundings.apertures
            && *ty == FLAT
            && g.width(start) == 64
        {
            for space in [AddressSpace::Local, AddressSpace::Private] {
                let [before, after] = [start, end].map(|it| apertures.holds(g, space, it));
                self.undefined_if(g.ne(before, after));
            }
            (self.meaning.assumptions)
                .insert("pointer arithmetic does not cross into or out of an aperture");
        }
    }

    pub(super) fn cast_space(
        &mut self,
        value: &Operand,
        to: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, from) = (self.g, self.function.operand_type(value));
        let construct = || format!("`addrspacecast` from `{from}` to `{to}`");
        let lanes = self.read(value)?;
        let (segment, is_to_flat) = match (from.scalar(), to.scalar()) {
            (&Type::Ptr(number @ (3 | 5)), &FLAT) => (number, true),
            (&FLAT, &Type::Ptr(number @ (3 | 5))) => (number, false),
            (from, to) if from.bits() == 64 && to.bits() == 64 => {
                // What is not flat is global, and the other way round if the cast is right.
                for (lane, apertures) in
                    lanes.iter().zip(self.surroundings.apertures.iter().cycle())
                {
                    let is_global = apertures.holds(g, AddressSpace::Global, g.zext(lane.bits, 64));
                    self.undefined_if(g.and(g.not(lane.poison), g.not(is_global)));
                }
                return Ok(lanes);
            }
            _ => return self.unsupported(construct()),
        };
        let apertures = self.apertures(construct)?;
        let space = AddressSpace::numbered(segment).unwrap_or(AddressSpace::Local);
        // The null pointer of a segment is -1.
        let cast = |lane: Lane| match (is_to_flat, g.width(lane.bits)) {
            (true, _) => {
                let flat = g.concat(apertures.high_word(space), lane.bits);
                let bits = g.ite(g.equals(lane.bits, u64::MAX), g.constant(64, 0), flat);
                Lane { bits, ..lane }
            }
            (false, 64) => {
                let is_null = g.equals(lane.bits, 0);
                let bits = g.ite(is_null, g.constant(32, u64::MAX), g.zext(lane.bits, 32));
                let is_valid = g.or(is_null, apertures.holds(g, space, lane.bits));
                Lane { bits, ..lane }.poisoned_if(g, g.not(is_valid))
            }
            (false, _) => lane,
        };
        Ok(lanes.into_iter().map(cast).collect())
    }

    pub(super) fn address_of(&mut self, global: &Global) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        if !matches!(global.space, 0 | 1 | 3 | 4) {
            return self.unsupported(format!("a global in address space {}", global.space));
        }
        let start = self.surroundings.symbols.address(g, &global.name).bits;
        // Another module, or a launch, may give an array more than its type says.
        let size = match global.ty.alloc_size() {
            0 => negzero_term::mask(g.width(start) - 1),
            size => size,
        };
        let size = g.constant(g.width(start), size);
        Ok(vec![Lane {
            origin: Origin::Global(Object { start, size }),
            ..Lane::defined(g, start)
        }])
    }
}
