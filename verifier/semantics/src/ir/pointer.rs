//! Where pointers come from: `alloca` and `getelementptr`.
//!
//! An `alloca` gets a fixed address on the stack, and its pointer remembers the object, so that an
//! access outside it is undefined. `getelementptr` is integer arithmetic, which its flags make
//! poison if it wraps. `inbounds` also makes it poison if it leaves an `alloca` or a global, or steps to or from
//! a null pointer at which no object lies.

use negzero_ir::{IntFlags, Operand, Type, ValueId};

use super::integer;
use super::interpreter::Interpreter;
use super::value::{Lane, Object, Origin};
use crate::Unsupported;
use crate::address::Address;
use crate::memory::STACK_POINTER;

/// Where the IR's `alloca`s lie: above any stack arguments.
pub(super) const FRAME_BASE: u64 = STACK_POINTER + 0x1_0000;
const LARGEST_ALLOCA: u64 = 1024;

impl Interpreter<'_> {
    pub(super) fn allocate(
        &mut self,
        id: Option<ValueId>,
        ty: &Type,
        align: u64,
    ) -> Result<Vec<Lane>, Unsupported> {
        if ty.alloc_size().max(align) > LARGEST_ALLOCA {
            return self.unsupported(format!("an `alloca` of more than {LARGEST_ALLOCA} bytes"));
        }
        let start = self.frame_top.next_multiple_of(align.max(1));
        self.frame_top = start + ty.alloc_size();
        let address = self.g.constant(32, start);
        if id.is_some_and(|id| self.starts_dead(id)) {
            self.set_alive(start, ty.alloc_size(), false);
        } else {
            self.fill_with_undef(Address::private(address), ty.alloc_size());
        }
        let size = self.g.constant(32, ty.alloc_size());
        Ok(vec![Lane {
            origin: Origin::Frame(Object {
                start: address,
                size,
            }),
            ..Lane::defined(self.g, address)
        }])
    }

    /// The function's own copy of what a `byval` pointer of type `ty` points to.
    pub(super) fn copy_to_frame(
        &mut self,
        original: Lane,
        ty: &Type,
        copied: &Type,
        align: Option<u64>,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, size) = (self.g, copied.alloc_size());
        if *ty != Type::Ptr(5) {
            return self.unsupported(format!("a `byval` parameter of type `{ty}`"));
        }
        let copy = self.allocate(None, copied, align.unwrap_or(copied.abi_align()))?;
        let memory = &mut self.meaning.memory;
        let bytes = memory.load_under(g, self.guard, Address::private(original.bits), size);
        memory.store(g, Address::private(copy[0].bits), bytes, self.guard);
        Ok(copy)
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
        let (pointer_type, start) = (self.function.operand_type(pointer), lane.bits);
        let avoids_null = self.null_is_invalid(&pointer_type);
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
            if flags.contains(IntFlags::INBOUNDS) {
                let is_outside = |address| match lane.origin {
                    Origin::Frame(object) | Origin::Global(object) => {
                        let address = g.zext(address, g.width(object.start));
                        g.ult(object.size, g.sub(address, object.start))
                    }
                    _ => g.and(g.bool(avoids_null), g.equals(address, 0)),
                };
                let outside = g.or(is_outside(lane.bits), is_outside(g.add(lane.bits, step)));
                wraps.push(g.and(g.not(g.equals(step, 0)), outside));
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
        self.keep_space(&pointer_type, start, lane.bits);
        Ok(vec![lane])
    }
}
