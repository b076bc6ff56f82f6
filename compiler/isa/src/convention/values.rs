//! Places arguments and results.

use negzero_ir::{CallingConv, FloatKind, Param, Type, ValueAttrs};

use super::{
    Context, Exit, Form, Layout, LayoutError, Leaf, Location, NarrowFloats, Piece, Selector,
};
use crate::{Feature, Os, Register};

/// The most scalars that one argument or result may have.
const MOST_LEAVES: usize = 4096;
/// The largest alignment of a `byref` argument, in bytes.
const MOST_ALIGNMENT: u64 = 4096;
/// The alignment of the hidden arguments of an HSA kernel.
const HIDDEN_ALIGNMENT: u32 = 8;

/// The share of one scalar in a 32-bit register.
struct Part {
    leaf: usize,
    offset: u32,
    bits: u32,
    form: Form,
}

/// What one register or stack slot carries.
struct Slot {
    parts: Vec<Part>,
    /// LLVM gives the register a float type, so a shader returns it in a VGPR.
    is_float: bool,
    /// Which scalar or vector of the flattened value this belongs to.
    member: usize,
}

/// The scalars and vectors inside a type, in order.
fn members(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::Void => Vec::new(),
        _ if ty.is_aggregate() => {
            let direct = (0..ty.member_count()).filter_map(|index| ty.member(index));
            direct.flat_map(members).collect()
        }
        _ => vec![ty],
    }
}

/// Leaves in memory, each cut into pieces of at most 32 bits.
fn in_memory(ty: &Type, location: impl Fn(u32) -> Location) -> Vec<Leaf> {
    let leaf = |(leaf, start): (Type, u64)| {
        let piece = |low: u32| {
            let position = start as u32 + low;
            let (offset, bits) = (position % 8, (leaf.bits() - low).min(32));
            Piece {
                location: location(position / 8),
                offset,
                bits,
                form: Form::Plain,
            }
        };
        (0..leaf.bits()).step_by(32).map(piece).collect()
    };
    ty.leaf_offsets().into_iter().map(leaf).collect()
}

fn put(slot: &Slot, location: Location, leaves: &mut [Leaf]) {
    for &Part {
        leaf,
        offset,
        bits,
        form,
    } in &slot.parts
    {
        leaves[leaf].push(Piece {
            location,
            offset,
            bits,
            form,
        });
    }
}

impl Context<'_> {
    pub(super) fn check_signature(self) -> Result<(), LayoutError> {
        let function = self.function;
        let refuse = |what: &str| Err(LayoutError(what.to_owned()));
        let referenced = || {
            function
                .params
                .iter()
                .filter_map(|p| p.attrs.byref.as_ref())
        };
        let is_callable =
            function.calling_conv != CallingConv::Kernel && !function.calling_conv.is_shader();
        let is_unusual_copy = |p: &Param| {
            p.attrs.byval.as_ref().is_some_and(|ty| {
                let is_large = ty.alloc_size().max(p.attrs.align.unwrap_or(1)) > MOST_ALIGNMENT;
                is_large || !is_callable || *function.value_type(p.value) != Type::Ptr(5)
            })
        };
        if function.params.iter().any(is_unusual_copy) {
            return refuse("this `byval` argument");
        }
        if function.calling_conv != CallingConv::Kernel && referenced().next().is_some() {
            return refuse("`byref` arguments outside kernels");
        }
        let is_usual = |p: &Param| {
            *function.value_type(p.value) == Type::Ptr(4)
                && p.attrs
                    .align
                    .is_none_or(|align| align.is_power_of_two() && align <= MOST_ALIGNMENT)
        };
        if !(function.params.iter()).all(|p| p.attrs.byref.is_none() || is_usual(p)) {
            return refuse("this address space or alignment of a `byref` argument");
        }
        if function.calling_conv == CallingConv::Gfx && function.return_attrs.inreg {
            return refuse("an `inreg` result of `amdgpu_gfx`");
        }
        let params = function
            .params
            .iter()
            .map(|param| function.value_type(param.value));
        for ty in params.chain(referenced()).chain([&function.return_type]) {
            if ty.leaf_count() > MOST_LEAVES || ty.alloc_size() > 8 * MOST_LEAVES as u64 {
                return refuse(&format!("a value of more than {MOST_LEAVES} scalars"));
            }
            if ty
                .leaves()
                .iter()
                .any(|leaf| matches!(leaf, Type::Ptr(7 | 9)))
            {
                return refuse("buffer fat pointers");
            }
        }
        Ok(())
    }

    /// How a scalar, or a lane that has a register to itself, fills that register.
    fn form(self, member: &Type, attrs: &ValueAttrs) -> Form {
        let has_16_bits = self.target.has(Feature::Insts16);
        let as_f32 = !has_16_bits && self.abi.narrow_floats == NarrowFloats::AsF32;
        let high_bfloat = has_16_bits && self.abi.bfloat_in_high_half;
        match member.scalar() {
            Type::Float(FloatKind::Half) if as_f32 => Form::HalfAsF32,
            Type::Float(FloatKind::BFloat) if as_f32 || high_bfloat => Form::BfloatAsF32,
            Type::Int(_) if attrs.zeroext => Form::ZeroExtended,
            Type::Int(_) if attrs.signext => Form::SignExtended,
            _ => Form::Plain,
        }
    }

    fn slots(self, ty: &Type, attrs: &ValueAttrs) -> Vec<Slot> {
        let is_packed = self.abi.narrow_floats == NarrowFloats::Packed;
        let packs = self.target.has(Feature::Insts16) || is_packed;
        // After LLVM 22, a bfloat travels as an integer where there are no 16-bit instructions.
        let has_no_bfloat = is_packed && !self.target.has(Feature::Insts16);
        let (mut slots, mut first_leaf) = (Vec::new(), 0);
        for (member, ty) in members(ty).into_iter().enumerate() {
            let (width, kind) = (ty.scalar().bits(), ty.float_kind());
            let leaves = first_leaf..first_leaf + ty.lanes() as usize;
            first_leaf = leaves.end;
            if ty.is_vector() && width == 16 && packs {
                for low in leaves.clone().step_by(2) {
                    let pair = (low..leaves.end).zip([0, 16]);
                    let parts = pair.map(|(leaf, offset)| Part {
                        leaf,
                        offset,
                        bits: 16,
                        form: Form::Plain,
                    });
                    let is_float = kind == Some(FloatKind::Half)
                        || kind.is_some() && is_packed && !has_no_bfloat;
                    slots.push(Slot {
                        parts: parts.collect(),
                        is_float,
                        member,
                    });
                }
                continue;
            }
            for (leaf, low) in
                leaves.flat_map(|leaf| (0..width).step_by(32).map(move |low| (leaf, low)))
            {
                let bits = (width - low).min(32);
                let form = if bits < 32 {
                    self.form(ty, attrs)
                } else {
                    Form::Plain
                };
                let offset = if form == Form::BfloatAsF32 { 16 } else { 0 };
                let is_integer = kind == Some(FloatKind::BFloat) && has_no_bfloat;
                let is_float = kind.is_some() && width <= 32 && !is_integer;
                slots.push(Slot {
                    parts: vec![Part {
                        leaf,
                        offset,
                        bits,
                        form,
                    }],
                    is_float,
                    member,
                });
            }
        }
        slots
    }

    pub(super) fn place_result(self, layout: &mut Layout) -> Result<(), LayoutError> {
        let (ty, convention) = (&self.function.return_type, self.function.calling_conv);
        let slots = self.slots(ty, &self.function.return_attrs);
        let is_shader = convention.is_shader();
        layout.exit = match (is_shader, ty) {
            (false, _) => Exit::Return,
            (true, Type::Void) => Exit::EndProgram,
            (true, _) => Exit::Epilog,
        };
        let vgprs = if is_shader || convention == CallingConv::Gfx {
            136
        } else {
            32
        };
        if !is_shader && slots.len() > usize::from(vgprs) {
            layout.result_pointer = Some(Register::vector(0));
            layout.result = in_memory(ty, Location::ResultMemory);
            return Ok(());
        }
        let (mut vectors, mut scalars) = (
            (0..vgprs).map(Register::vector),
            (0..44).map(Register::scalar),
        );
        layout.result = vec![Leaf::new(); ty.leaf_count()];
        for slot in &slots {
            let next = if is_shader && !slot.is_float {
                scalars.next()
            } else {
                vectors.next()
            };
            let register = next.ok_or_else(|| LayoutError("so large a shader result".into()))?;
            put(slot, Location::Register(register), &mut layout.result);
        }
        Ok(())
    }

    pub(super) fn place_arguments(self, layout: &mut Layout) -> Result<(), LayoutError> {
        let (function, convention) = (self.function, self.function.calling_conv);
        let is_ordinary = matches!(convention, CallingConv::Default | CallingConv::Fast);
        let arguments = function.params.iter().map(|param| {
            let ty = function.value_type(param.value);
            (ty, param.attrs.inreg, self.slots(ty, &param.attrs))
        });
        let mut arguments: Vec<_> = arguments.collect();
        let mut first_vgpr = u16::from(layout.result_pointer.is_some());
        if convention == CallingConv::Ps {
            first_vgpr = self.drop_unused_pixel_inputs(&mut arguments);
        }
        let (sgprs, vgpr_end): (Vec<u16>, _) = match convention {
            CallingConv::Gfx => ((4..30).collect(), 32),
            _ if is_ordinary => (self.argument_sgprs(), 31),
            _ => ((self.first_shader_sgpr()..44).collect(), 136),
        };
        let mut scalars = sgprs.into_iter().map(Register::scalar);
        let mut vectors = (first_vgpr..vgpr_end).map(Register::vector);
        let mut stack_size = 0u32;
        let mut on_stack = |size: u64, align: u64| {
            let start = stack_size.next_multiple_of(align.max(4) as u32);
            stack_size = start + size.max(4) as u32;
            start
        };
        for ((ty, inreg, slots), param) in arguments.iter().zip(&function.params) {
            if let Some(copied) = &param.attrs.byval {
                let align = param.attrs.align.unwrap_or_else(|| copied.abi_align());
                let start = on_stack(copied.alloc_size(), align);
                layout
                    .referenced_kernargs
                    .push((layout.params.len(), start));
                layout.params.push(vec![Leaf::new()]);
                continue;
            }
            let (members, mut leaves) = (members(ty), vec![Leaf::new(); ty.leaf_count()]);
            for slot in slots {
                // `amdgpu_gfx` has no register for an i1, though it has for each lane of a vector.
                let is_bit = *members[slot.member] == Type::I1;
                let register = match inreg {
                    _ if is_bit && convention == CallingConv::Gfx => None,
                    true if is_ordinary => scalars.next().or_else(|| vectors.next()),
                    true => scalars.next(),
                    false => vectors.next(),
                };
                let location = register
                    .map(Location::Register)
                    .or_else(|| (!convention.is_shader()).then(|| Location::Stack(on_stack(4, 4))));
                let location =
                    location.ok_or_else(|| LayoutError("so many shader arguments".into()))?;
                put(slot, location, &mut leaves);
            }
            layout.params.push(leaves);
        }
        Ok(())
    }

    /// Removes the slots of unused inputs among the first 16, and returns the first free VGPR.
    fn drop_unused_pixel_inputs(self, arguments: &mut [(&Type, bool, Vec<Slot>)]) -> u16 {
        let mut live = self.function.clone();
        live.remove_dead_code();
        let uses = live.use_counts();
        let forced = live
            .attrs
            .get("InitialPSInputAddr")
            .and_then(crate::asm::integer);
        let mut kept = forced.unwrap_or(0);
        let mut input = 0;
        for (param, (_, inreg, slots)) in live.params.iter().zip(arguments) {
            if *inreg {
                continue;
            }
            // SelectionDAG numbers each member of an aggregate; GlobalISel the whole argument.
            let splits = self.abi.selector == Selector::SelectionDag;
            let number = |slot: &Slot| input + if splits { slot.member } else { 0 };
            let next_input = slots.last().map_or(input, |slot| number(slot) + 1);
            slots.retain(|slot| {
                if number(slot) < 16 && uses[param.value.index()] > 0 {
                    kept |= 1 << number(slot);
                }
                number(slot) >= 16 || kept >> number(slot) & 1 != 0
            });
            input = next_input;
        }
        // The hardware needs one interpolation mode, and a perspective one for POS_W_FLOAT.
        let needs_dummy_input = kept & 0x7f == 0 || kept & 0xf == 0 && kept & 1 << 11 != 0;
        if needs_dummy_input { 2 } else { 0 }
    }

    /// The byte offset at which each argument of a kernel starts, and at which it ends.
    pub(super) fn kernarg_spans(self) -> Vec<(u32, u32)> {
        let base = if self.target.os() == Os::None { 36 } else { 0 };
        let mut end = 0u64;
        let spans = self.function.params.iter().map(|param| {
            let (ty, alignment) = match &param.attrs.byref {
                Some(referenced) => (referenced, param.attrs.align),
                None => (self.function.value_type(param.value), None),
            };
            let start = end.next_multiple_of(alignment.unwrap_or(ty.abi_align()));
            end = start + ty.alloc_size();
            (base + start as u32, base + end as u32)
        });
        spans.collect()
    }

    pub(super) fn place_kernel_arguments(self, layout: &mut Layout) {
        layout.exit = Exit::EndProgram;
        let spans = self.kernarg_spans();
        if self.target.os() == Os::AmdHsa {
            let end = spans.last().map_or(0, |&(_, end)| end);
            layout.hidden_kernargs = Some(end.next_multiple_of(HIDDEN_ALIGNMENT));
        }
        for (param, (start, _)) in self.function.params.iter().zip(spans) {
            if param.attrs.byref.is_some() {
                layout
                    .referenced_kernargs
                    .push((layout.params.len(), start));
                layout.params.push(vec![Leaf::new()]);
                continue;
            }
            let ty = self.function.value_type(param.value);
            layout
                .params
                .push(in_memory(ty, |offset| Location::Kernarg(start + offset)));
        }
    }
}
