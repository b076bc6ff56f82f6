//! The state on entry other than arguments: pointers, ids, MODE and callee-saved registers.

use negzero_ir::{CallingConv, Denormal, FloatKind, Function, InstructionKind, Intrinsic};

use super::resources::USER_SGPRS;
use super::{Context, Form, Layout, OptionalInputs, Piece};
use crate::{Feature, Os, Register, RegisterFile};

const AXES: [&str; 3] = ["x", "y", "z"];
const WORKITEM_IDS: [Intrinsic; 3] = [
    Intrinsic::WorkitemIdX,
    Intrinsic::WorkitemIdY,
    Intrinsic::WorkitemIdZ,
];
pub(super) const WORKGROUP_IDS: [Intrinsic; 3] = [
    Intrinsic::WorkgroupIdX,
    Intrinsic::WorkgroupIdY,
    Intrinsic::WorkgroupIdZ,
];

const MOST_USER_SGPRS: u16 = 16;

fn scalars(first: u16, count: u16) -> Register {
    Register::new(RegisterFile::Scalar, first, count)
}

/// Work-item ids that share one register, up to the highest axis that is switched on.
fn packed_ids(register: Register, highest: usize) -> [Option<Piece>; 3] {
    std::array::from_fn(|axis| {
        let form = if axis == highest && axis < 2 {
            Form::ZeroExtended
        } else {
            Form::Plain
        };
        (axis <= highest).then(|| Piece {
            form,
            ..Piece::in_register(register, 10 * axis as u32, 10)
        })
    })
}

fn architected_workgroup_ids() -> [Option<Piece>; 3] {
    let trap = |index| Register::new(RegisterFile::Trap, index, 1);
    [(9, 0, 32), (7, 0, 16), (7, 16, 16)]
        .map(|(index, offset, bits)| Some(Piece::in_register(trap(index), offset, bits)))
}

impl Context<'_> {
    pub(super) fn calls(self, wanted: Intrinsic) -> bool {
        self.function.instructions().any(
            |i| matches!(i.kind, InstructionKind::Call { intrinsic, .. } if intrinsic == wanted),
        )
    }

    /// Whether the function reads a work-item or work-group id that has no place in `layout`.
    pub(super) fn reads_absent_id(self, layout: &Layout) -> bool {
        let ids = WORKITEM_IDS.into_iter().chain(WORKGROUP_IDS);
        let places = layout.workitem_ids.iter().chain(&layout.workgroup_ids);
        (ids.zip(places)).any(|(id, place)| place.is_none() && self.calls(id))
    }

    /// Whether LLVM takes the function to need an input that `reader` gives: it or a callee reads
    /// it, or a callee is unknown.
    fn needs(self, reader: Option<Intrinsic>) -> bool {
        let functions = self.function.with_callees().into_iter();
        (functions.flat_map(Function::instructions)).any(|it| match &it.kind {
            InstructionKind::Call { intrinsic, .. } => Some(*intrinsic) == reader,
            InstructionKind::CallFunction { call, .. } => call.body.is_none(),
            _ => false,
        })
    }

    /// Whether the function receives the input that `amdgpu-no-NAME` would rule out.
    fn receives(self, name: &str, reader: Option<Intrinsic>) -> bool {
        !self.function.attrs.has(&format!("amdgpu-no-{name}"))
            && match self.abi.optional_inputs {
                OptionalInputs::Used => self.needs(reader),
                OptionalInputs::AllButQueue => name != "queue-ptr",
                OptionalInputs::All => true,
            }
    }

    fn receives_workgroup_id(self, axis: usize) -> bool {
        self.receives(
            &format!("workgroup-id-{}", AXES[axis]),
            Some(WORKGROUP_IDS[axis]),
        )
    }

    /// A field of the descriptor, under its `.amdhsa_` name or its `amd_kernel_code_t` one.
    fn field(self, hsa_name: &str, legacy_name: &str) -> Option<i64> {
        let field = self.descriptor.get(hsa_name);
        field.or_else(|| self.descriptor.get(legacy_name)).copied()
    }

    /// The SGPRs that are left for the `inreg` arguments of an ordinary function.
    pub(super) fn argument_sgprs(self) -> Vec<u16> {
        let is_free = |&index: &u16| match index {
            0..=3 => self.target.has(Feature::FlatScratch),
            4 | 5 => !self.receives("dispatch-ptr", None),
            6 | 7 => !self.receives("queue-ptr", None),
            8 | 9 => !self.receives("implicitarg-ptr", None),
            10 | 11 => !self.receives("dispatch-id", None),
            12..=14 => !self.receives_workgroup_id(usize::from(index - 12)),
            15 => !self.receives("lds-kernel-id", None),
            _ => true,
        };
        (0..30)
            .filter(is_free)
            .filter(|_| self.abi.honours_inreg)
            .collect()
    }

    /// A shader's `inreg` arguments follow Mesa's buffer pointer and the flat scratch base.
    pub(super) fn first_shader_sgpr(self) -> u16 {
        let target = self.target;
        let gets_scratch_base = target.has(Feature::FlatScratch)
            && !target.has(Feature::ArchitectedFlatScratch)
            && target.os() != Os::AmdPal;
        2 * u16::from(target.os() == Os::Mesa3d) + 2 * u16::from(gets_scratch_base)
    }

    pub(super) fn place_function_inputs(self, layout: &mut Layout) {
        let convention = self.function.calling_conv;
        if matches!(convention, CallingConv::Default | CallingConv::Fast) {
            layout.workitem_ids = packed_ids(Register::vector(31), 2);
            layout.workgroup_ids = std::array::from_fn(|axis| {
                let piece = Piece::in_register(Register::scalar(12 + axis as u16), 0, 32);
                self.receives_workgroup_id(axis).then_some(piece)
            });
        }
        if self.target.has(Feature::ArchitectedSgprs) {
            layout.workgroup_ids = architected_workgroup_ids();
        }
        if convention.is_shader() {
            return;
        }
        layout.scratch_resource = (!self.target.has(Feature::FlatScratch)).then(|| scalars(0, 4));
        let sgprs: &[(u16, u16)] = match convention {
            CallingConv::Gfx => &[(4, 30), (64, 42)],
            _ if self.abi.striped_saved_sgprs => &[(30, 10), (48, 8), (64, 8), (80, 8), (96, 10)],
            _ => &[(30, 76)],
        };
        layout.callee_saved = sgprs
            .iter()
            .map(|&(first, count)| scalars(first, count))
            .collect();
        let result = layout.result.iter().flatten().filter_map(Piece::register);
        let first_saved = result.map(|register| register.index + 1).max().unwrap_or(0);
        for stripe in (40..256)
            .step_by(16)
            .filter(|stripe| stripe + 8 > first_saved)
        {
            let first = stripe.max(first_saved);
            layout.callee_saved.push(Register::new(
                RegisterFile::Vector,
                first,
                stripe + 8 - first,
            ));
        }
        if self.target.has_unified_registers() {
            layout
                .callee_saved
                .push(Register::new(RegisterFile::Accumulator, 32, 224));
        }
    }

    /// Whether a kernel gets the user SGPRs that its descriptor would call `name`.
    fn has_user_sgprs(self, name: &str) -> bool {
        if !self.descriptor.is_empty() {
            let field = self.field(&format!("user_sgpr_{name}"), &format!("enable_sgpr_{name}"));
            return field.is_some_and(|value| value != 0);
        }
        let (function, target) = (self.function, self.target);
        let is_hsa_or_mesa = matches!(target.os(), Os::AmdHsa | Os::Mesa3d);
        match name {
            "private_segment_buffer" => is_hsa_or_mesa && !target.has(Feature::FlatScratch),
            "kernarg_segment_ptr" => {
                !function.params.is_empty() || self.receives("implicitarg-ptr", None)
            }
            "flat_scratch_init" => {
                use InstructionKind::{Alloca, CallFunction};
                let mut kinds = function.instructions().map(|it| &it.kind);
                let has_stack = kinds.any(|it| matches!(it, Alloca { .. } | CallFunction { .. }));
                let is_wanted = match self.abi.always_initialises_flat_scratch {
                    true => self.receives("flat-scratch-init", None),
                    false => has_stack,
                };
                target.has(Feature::Flat)
                    && !target.has(Feature::ArchitectedFlatScratch)
                    && (target.has(Feature::FlatScratch) || is_hsa_or_mesa && is_wanted)
            }
            "private_segment_size" => false,
            _ => self.receives(&name.replace('_', "-"), None),
        }
    }

    /// The blocks of user SGPRs that a kernel gets, by the names that a descriptor gives them.
    pub(super) fn user_sgprs(self) -> Vec<(&'static str, Register)> {
        let mut next = 0;
        let given = USER_SGPRS
            .into_iter()
            .filter(|it| self.has_user_sgprs(it.0));
        let place = |(name, count)| {
            next += count;
            (name, scalars(next - count, count))
        };
        given.map(place).collect()
    }

    pub(super) fn place_kernel_inputs(self, layout: &mut Layout) {
        let mut next = 0;
        for (name, registers) in self.user_sgprs() {
            match name {
                "private_segment_buffer" => layout.scratch_resource = Some(registers),
                "dispatch_ptr" => layout.dispatch_pointer = Some(registers),
                "kernarg_segment_ptr" => layout.kernarg_pointer = Some(registers),
                _ => {}
            }
            next += registers.count;
        }
        let most = MOST_USER_SGPRS << u16::from(self.target.has(Feature::VgprBanks));
        for dword in self.preloaded_dwords(most - next) {
            layout
                .preloaded_kernargs
                .push((Register::scalar(next), 4 * dword));
            next += 1;
        }
        self.place_kernel_workgroup_ids(layout, next);
        self.place_kernel_workitem_ids(layout);
    }

    fn preloaded_dwords(self, free_sgprs: u16) -> std::ops::Range<u32> {
        if !self.descriptor.is_empty() {
            let field = |name| self.descriptor.get(name).map_or(0, |&value| value as u16);
            let first = u32::from(field("user_sgpr_kernarg_preload_offset"));
            return first
                ..first + u32::from(field("user_sgpr_kernarg_preload_length").min(free_sgprs));
        }
        let can_preload = self.target.has(Feature::KernargPreload) && self.abi.honours_inreg;
        let leading = self
            .function
            .params
            .iter()
            .take_while(|param| can_preload && param.attrs.inreg);
        let ends = leading
            .zip(self.kernarg_spans())
            .map(|(_, (_, end))| end.div_ceil(4));
        0..ends
            .take_while(|&end| end <= u32::from(free_sgprs))
            .last()
            .unwrap_or(0)
    }

    fn place_kernel_workgroup_ids(self, layout: &mut Layout, user_sgprs: u16) {
        if self.target.has(Feature::ArchitectedSgprs) {
            layout.workgroup_ids = architected_workgroup_ids();
            return;
        }
        let enabled: [bool; 3] = std::array::from_fn(|axis| {
            let name = format!("sgpr_workgroup_id_{}", AXES[axis]);
            match self.field(&format!("system_{name}"), &format!("enable_{name}")) {
                Some(value) => value != 0,
                None => axis == 0 || self.descriptor.is_empty() && self.receives_workgroup_id(axis),
            }
        });
        // These chips need 16 SGPRs initialised, so LLVM pads the user SGPRs.
        let pads = matches!(self.target.version(), (11, 0, 0 | 2)) && self.target.wave_size() == 32;
        let padded = MOST_USER_SGPRS - enabled.iter().filter(|&&on| on).count() as u16;
        let first = match self.descriptor.get("user_sgpr_count") {
            Some(&count) => (count & 0x1f) as u16,
            None if pads && self.descriptor.is_empty() => user_sgprs.max(padded),
            None => user_sgprs,
        };
        let mut pieces = (first..).map(|index| Piece::in_register(Register::scalar(index), 0, 32));
        layout.workgroup_ids = enabled.map(|on| if on { pieces.next() } else { None });
    }

    fn place_kernel_workitem_ids(self, layout: &mut Layout) {
        let receives = |&axis: &usize| {
            let name = format!("workitem-id-{}", AXES[axis]);
            self.descriptor.is_empty() && self.receives(&name, Some(WORKITEM_IDS[axis]))
        };
        let highest = match self.field("system_vgpr_workitem_id", "enable_vgpr_workitem_id") {
            Some(value) => value.clamp(0, 2) as usize,
            None => (1..3).rfind(receives).unwrap_or(0),
        };
        layout.workitem_ids = match self.target.has(Feature::PackedWorkItemIds) {
            true => packed_ids(Register::vector(0), highest),
            false => std::array::from_fn(|axis| {
                packed_ids(Register::vector(axis as u16), 0)[0].filter(|_| axis <= highest)
            }),
        };
    }

    pub(super) fn set_mode(self, layout: &mut Layout) {
        let function = self.function;
        let is_called =
            !function.calling_conv.is_shader() && function.calling_conv != CallingConv::Kernel;
        layout.mode = u32::from(function.dx10_clamp()) << 8 | u32::from(function.ieee_mode()) << 9;
        for (kind, shift) in [(FloatKind::Single, 4), (FloatKind::Double, 6)] {
            let mode = function.attrs.denormal_mode(kind);
            for (denormal, bit) in [(mode.input, 1 << shift), (mode.output, 2 << shift)] {
                let flushes = denormal == Denormal::PreserveSign
                    || denormal == Denormal::PositiveZero && self.abi.positive_zero_flushes;
                layout.mode |= if flushes { 0 } else { bit };
                layout.dynamic_mode_bits |= if denormal == Denormal::Dynamic && is_called {
                    bit
                } else {
                    0
                };
            }
        }
        if !self.descriptor.is_empty() {
            layout.mode = self.descriptor_mode();
        }
        if !self.target.has(Feature::IeeeModeBit) {
            layout.mode &= !0x300;
        }
    }

    /// Fields that are not written take the assembler's defaults.
    fn descriptor_mode(self) -> u32 {
        let field = |hsa_name, legacy_name, default, mask| {
            self.field(hsa_name, legacy_name).unwrap_or(default) as u32 & mask
        };
        let hsa_field = |name, default, mask| field(name, name, default, mask);
        let float_mode = hsa_field("float_round_mode_32", 0, 3)
            | hsa_field("float_round_mode_16_64", 0, 3) << 2
            | hsa_field("float_denorm_mode_32", 0, 3) << 4
            | hsa_field("float_denorm_mode_16_64", 3, 3) << 6;
        hsa_field("float_mode", i64::from(float_mode), 0xff)
            | field("dx10_clamp", "enable_dx10_clamp", 1, 1) << 8
            | field("ieee_mode", "enable_ieee_mode", 1, 1) << 9
            | hsa_field("fp16_overflow", 0, 1) << 23
    }
}
