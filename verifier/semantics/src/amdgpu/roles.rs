//! Which operands of an instruction are written, as far as its action and its text tell.

use negzero_isa::Instruction;

use super::modifiers::Modifiers;
use super::ordering::Policy;
use super::row::{Across, Action, Family, Relative, TexelAccess};

impl Action {
    pub fn family(&self) -> Option<Family> {
        match self {
            Action::Transfer(transfer)
            | Action::ToLocal(transfer)
            | Action::Transposing(transfer, _) => Some(transfer.family),
            Action::Atomic(atomic) => Some(atomic.family),
            Action::Texel(_) => Some(Family::Buffer),
            _ => None,
        }
    }

    /// How many operands are results. They come first.
    pub fn results(&self, instruction: &Instruction) -> u32 {
        match self {
            Action::Alu(row) => row.result_types().filter(|it| it.is_operand()).count() as u32,
            Action::Swap(_) | Action::Across(Across::Swap { .. }) => 2,
            Action::Transfer(transfer) => {
                (!transfer.stores && !Modifiers::of(instruction).flag("lds")).into()
            }
            // gfx1250 has the address in LDS where a load has its destination.
            Action::ToLocal(_) => instruction.mnemonic.contains("async").into(),
            Action::Atomic(atomic) => {
                let by_policy = || Policy::read(&mut Modifiers::of(instruction)).returns;
                atomic.returns.unwrap_or_else(by_policy).into()
            }
            Action::Texel(TexelAccess::ImageAtomic(_)) => {
                Policy::read(&mut Modifiers::of(instruction)).returns.into()
            }
            Action::Texel(TexelAccess::Image { stores } | TexelAccess::Buffer { stores, .. }) => {
                (!stores).into()
            }
            Action::Move
            | Action::Convert(_)
            | Action::Matrix(_)
            | Action::Transposing(..)
            | Action::Across(_)
            | Action::Relative(Relative::Move { .. })
            | Action::GetHardwareRegister
            | Action::GetAddress
            | Action::Call => 1,
            _ => 0,
        }
    }
}
