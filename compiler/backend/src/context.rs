//! What every pass needs to know about the function and the target.

use negzero_ir::{CallingConv, Denormal, DenormalMode, FloatKind, Function};
use negzero_isa::{Feature, Generation, SpecialRegister, Target};

use crate::Fault;
use crate::graph::{F16, F32, F64, Ty};
use crate::machine::Place;

pub(crate) struct Context<'a> {
    pub function: &'a Function,
    pub target: &'a Target,
    fault: Option<Fault>,
    /// For f32, then for the other formats.
    denormal_modes: [DenormalMode; 2],
}

impl<'a> Context<'a> {
    pub fn new(function: &'a Function, target: &'a Target, fault: Option<Fault>) -> Self {
        let kinds = [FloatKind::Single, FloatKind::Double];
        Context {
            function,
            target,
            fault,
            denormal_modes: kinds.map(|kind| function.attrs.denormal_mode(kind)),
        }
    }

    pub fn injects(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.target.has(feature)
    }

    pub fn generation(&self) -> Generation {
        self.target.generation()
    }

    /// The condition register, at the width of a wave.
    pub fn vcc(&self) -> Place {
        Place::Special(match self.has(Feature::Wave32) {
            true => SpecialRegister::VccLo,
            false => SpecialRegister::Vcc,
        })
    }

    /// Whether the function returns to a caller, as opposed to being an entry point.
    pub fn has_caller(&self) -> bool {
        let convention = self.function.calling_conv;
        convention != CallingConv::Kernel && !convention.is_shader()
    }

    /// Whether the target has arithmetic in this float type.
    pub fn is_native(&self, ty: Ty) -> bool {
        matches!(ty, F32 | F64) || ty == F16 && self.has(Feature::Insts16)
    }

    pub fn denormal_mode(&self, kind: FloatKind) -> DenormalMode {
        self.denormal_modes[usize::from(kind != FloatKind::Single)]
    }

    /// Whether the function's attributes forbid flushing in this type.
    pub fn keeps_denormals(&self, ty: Ty) -> bool {
        ty.float().is_some_and(|kind| !self.may_flush(kind))
    }

    pub fn may_flush(&self, kind: FloatKind) -> bool {
        self.denormal_mode(kind) != DenormalMode::IEEE
    }

    /// Whether any format has this treatment of denormal operands or results.
    pub fn treats_denormals(&self, treatment: Denormal) -> bool {
        let modes = self.denormal_modes.iter();
        modes
            .flat_map(|mode| [mode.input, mode.output])
            .any(|used| used == treatment)
    }

    /// Whether arithmetic instructions quiet a signalling NaN.
    pub fn quiets_nans(&self) -> bool {
        !self.has(Feature::IeeeModeBit) || self.function.ieee_mode()
    }

    pub fn clamps_nan_to_zero(&self) -> bool {
        !self.has(Feature::IeeeModeBit) || self.function.dx10_clamp()
    }
}
