//! The rows that move a value between lanes.

use negzero_ir::{Constant, Intrinsic, Operand, Type};
use negzero_isa::Generation::{Gfx9, Gfx10};

use crate::generate::draft::Draft;
use crate::generate::steps::combine;
use crate::generate::{constants, steps};

fn int(value: usize) -> Operand {
    Constant::int(32, value as u64).into()
}

fn flag(draft: &mut Draft, chance: usize) -> Operand {
    Constant::int(1, draft.dice.percent(chance).into()).into()
}

/// Moves `x` as an `i32`, which every version takes. Then it is often used in arithmetic, into
/// which the move may be folded.
pub(super) fn as_dword(
    draft: &mut Draft,
    x: Operand,
    moved: impl FnOnce(&mut Draft, Operand) -> Operand,
) -> Option<Operand> {
    let ty = draft.ty(&x);
    let cast = |draft: &mut Draft, value: Operand, to: Type| match draft.ty(&value) == to {
        true => value,
        false => draft.code.bitcast(value, to),
    };
    let bits = Some(Type::Int(ty.bits())).filter(|it| [Type::I16, Type::I32].contains(it))?;
    let own = cast(draft, x.clone(), bits.clone());
    let dword = steps::resize_to(draft, own, Type::I32);
    let dword = moved(draft, dword);
    let own = steps::resize_to(draft, dword, bits);
    let result = cast(draft, own, ty);
    Some(match draft.dice.below(10) {
        0..=2 => result,
        3..=4 => combine(draft, result, x),
        _ => {
            let other = draft.partner(&x);
            combine(draft, result, other)
        }
    })
}

fn call(draft: &mut Draft, intrinsic: Intrinsic, args: Vec<Operand>) -> Operand {
    draft.code.call(intrinsic, Type::I32, args)
}

/// A value of `dpp_ctrl` that the targets have.
fn dpp_control(draft: &mut Draft) -> usize {
    let (profile, dice) = (draft.dice.profile, &mut *draft.dice);
    match dice.below(10) {
        // `row_shl`, `row_shr` and `row_ror`
        0..=3 => dice.pick(&[0x100, 0x110, 0x120]) + dice.pick(&[1, 1, 2, 4, 8, 15]),
        // `row_mirror` and `row_half_mirror`
        4 => dice.pick(&[0x140, 0x141]),
        // Shifts and rotations of the whole wave, and `row_bcast`
        5 if profile.newest <= Gfx9 => dice.pick(&[0x130, 0x134, 0x138, 0x13c, 0x142, 0x143]),
        // `row_share` and `row_xmask`
        6 if profile.oldest >= Gfx10 => 0x150 + dice.below(0x20),
        // `quad_perm`
        _ => dice.below(0x100),
    }
}

fn update_dpp(draft: &mut Draft, x: Operand, old: Operand) -> Operand {
    let control = int(dpp_control(draft));
    let [rows, banks] = [(); 2].map(|()| match draft.dice.percent(20) {
        true => int(draft.dice.below(16)),
        false => int(15),
    });
    let args = vec![old, x, control, rows, banks, flag(draft, 60)];
    call(draft, Intrinsic::UpdateDpp, args)
}

/// What a lane keeps if it gets nothing. A fold needs this to be undefined, or an identity.
fn old_value(draft: &mut Draft, x: &Operand) -> Operand {
    match draft.dice.below(8) {
        0..=2 => int(0),
        3 => int(draft
            .dice
            .pick(&[1, 0xffff_ffff, 0x8000_0000, 0x7fff_ffff, 0x3f80_0000])),
        4 | 5 => constants::undefined(draft.dice, &Type::I32).into(),
        6 => x.clone(),
        _ => draft.variable(&Type::I32),
    }
}

pub(super) fn dpp(draft: &mut Draft, x: Operand) -> Option<Operand> {
    as_dword(draft, x, |draft, x| {
        let old = old_value(draft, &x);
        update_dpp(draft, x, old)
    })
}

/// A move that leaves no lane unwritten, and so can be folded into whatever uses it.
pub(in crate::generate) fn foldable_dpp(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let bits = Some(Type::Int(ty.bits())).filter(|it| [Type::I16, Type::I32].contains(it))?;
    let cast = |draft: &mut Draft, value: Operand, to: &Type| match draft.ty(&value) == *to {
        true => value,
        false => draft.code.bitcast(value, to.clone()),
    };
    // Sixteen bits come from the low half of a new input, since an extension would not fold.
    let dword = match bits == Type::I32 {
        true => cast(draft, x, &bits),
        false => draft.code.param(Type::I32),
    };
    let (control, bound) = (int(dpp_control(draft)), Constant::int(1, 1).into());
    let moved = call(
        draft,
        Intrinsic::UpdateDpp,
        vec![int(0), dword, control, int(15), int(15), bound],
    );
    let own = steps::resize_to(draft, moved, bits);
    Some(cast(draft, own, &ty))
}

pub(super) fn dpp8(draft: &mut Draft, x: Operand) -> Option<Operand> {
    as_dword(draft, x, |draft, x| {
        let selectors = int(draft.dice.bits() as usize & 0xff_ffff);
        call(draft, Intrinsic::MovDpp8, vec![x, selectors])
    })
}

pub(super) fn permlane(draft: &mut Draft, x: Operand) -> Option<Operand> {
    as_dword(draft, x, |draft, x| {
        let intrinsic = (draft.dice).pick(&[Intrinsic::Permlane16, Intrinsic::PermlaneX16]);
        let [low, high] = [(); 2].map(|()| int(draft.dice.bits() as u32 as usize));
        let old = old_value(draft, &x);
        let args = vec![old, x, low, high, flag(draft, 15), flag(draft, 50)];
        call(draft, intrinsic, args)
    })
}

pub(super) fn swizzle(draft: &mut Draft, x: Operand) -> Option<Operand> {
    as_dword(draft, x, |draft, x| {
        // A permutation of each quad, or an exchange with the lane that differs in some bits.
        let pattern = match draft.dice.percent(50) {
            true => 0x8000 + draft.dice.below(0x100),
            false => 0x1f + (draft.dice.below(32) << 10),
        };
        call(draft, Intrinsic::DsSwizzle, vec![x, int(pattern)])
    })
}

pub(super) fn bpermute(draft: &mut Draft, x: Operand) -> Option<Operand> {
    use negzero_ir::BinaryOp::{Add, Shl, Xor};
    as_dword(draft, x, |draft, x| {
        let low = call(draft, Intrinsic::MbcntLo, vec![int(0xffff_ffff), int(0)]);
        let lane = call(draft, Intrinsic::MbcntHi, vec![int(0xffff_ffff), low]);
        let (op, distance) = (draft.dice.pick(&[Xor, Xor, Add]), 1 << draft.dice.below(5));
        let other = draft.code.binary(op, lane, int(distance));
        let address = draft.code.binary(Shl, other, int(2));
        call(draft, Intrinsic::DsBpermute, vec![address, x])
    })
}

pub(super) fn read_lane(draft: &mut Draft, x: Operand) -> Option<Operand> {
    as_dword(draft, x, |draft, x| match draft.dice.percent(50) {
        true => call(draft, Intrinsic::ReadFirstLane, vec![x]),
        false => {
            let lane = int(draft.dice.pick(&[0, 0, 1, 15, 31]));
            call(draft, Intrinsic::ReadLane, vec![x, lane])
        }
    })
}

/// One step of a scan, in which the inactive lanes take part with a constant.
pub(super) fn whole_wave(draft: &mut Draft, x: Operand) -> Option<Operand> {
    as_dword(draft, x, |draft, x| {
        let idle = int(draft.dice.pick(&[0, 0, 1, 0xffff_ffff]));
        let all = call(draft, Intrinsic::SetInactive, vec![x, idle.clone()]);
        let moved = update_dpp(draft, all.clone(), idle);
        let combined = combine(draft, all, moved);
        call(draft, Intrinsic::StrictWwm, vec![combined])
    })
}
