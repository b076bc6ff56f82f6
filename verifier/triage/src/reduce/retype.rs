//! Edits that change types throughout a function: fewer lanes, or another scalar type.

use negzero_ir::{CastOp, Constant, Function, InstructionKind, Operand, Type, ValueId};

use super::test_case::TestCase;

impl TestCase {
    /// Keeps `count` lanes of each vector of `lanes`, from `first`. One lane becomes a scalar.
    pub fn keep_lanes(&mut self, lanes: u32, first: u32, count: u32) -> Option<()> {
        let kept = first as usize..(first + count) as usize;
        let has_lanes = |ty: &Type| ty.is_vector() && ty.lanes() == lanes;
        let narrowed = |ty: &Type| match count {
            1 => ty.scalar().clone(),
            _ => Type::vector(count, ty.scalar().clone()),
        };
        // Lane operations first, while the types still tell which of them are concerned.
        let before = self.function.clone();
        let mut forwarded = Vec::new();
        for instruction in self.function.instructions_mut() {
            let mut operands = instruction.kind.operands().into_iter();
            if !operands
                .next()
                .is_some_and(|it| has_lanes(&before.operand_type(it)))
            {
                continue;
            }
            let mut forward =
                |operand| forwarded.extend(instruction.result.map(|id| (id, operand)));
            let new_lane = |lane: u64| {
                lane.checked_sub(first.into())
                    .filter(|&at| at < count.into())
            };
            match &mut instruction.kind {
                InstructionKind::ExtractElement { .. } if count == 1 => forward(0),
                InstructionKind::ExtractElement { index, .. } => {
                    *index = Constant::int(32, new_lane(index.as_constant()?.bits()?)?).into();
                }
                InstructionKind::InsertElement { index, .. } => {
                    match new_lane(index.as_constant()?.bits()?) {
                        None => forward(0),
                        Some(_) if count == 1 => forward(1),
                        Some(lane) => *index = Constant::int(32, lane).into(),
                    }
                }
                InstructionKind::ShuffleVector { mask, .. } if count == 1 => {
                    forward(usize::from((*mask.get(kept.start)?)? >= lanes));
                }
                _ => {}
            }
        }
        self.map_types(has_lanes, narrowed, |leaves| leaves[kept.clone()].to_vec());
        (forwarded.into_iter())
            .try_for_each(|(id, operand)| forward(&mut self.function, id, operand))
    }

    /// Makes each scalar of the type `from` one of the type `to`, with the nearest value.
    pub fn retype(&mut self, from: &Type, to: &Type) -> Option<()> {
        let convert = |leaf: Constant| match (&leaf, to) {
            // What matters of the last value below 1, or below infinity, is that it is the last.
            (&Constant::Float(old, bits), Type::Float(kind))
                if bits.trailing_ones() >= old.fraction_bits()
                    && bits & old.infinity() != old.infinity() =>
            {
                let next = Constant::float(
                    *kind,
                    Constant::Float(old, bits + 1).to_f64().unwrap_or(0.0),
                );
                let is_zero = |bits: &u64| bits & !kind.sign_mask() == 0;
                next.bits()
                    .filter(|bits| !is_zero(bits))
                    .map_or(next, |bits| Constant::Float(*kind, bits - 1))
            }
            (Constant::Float(..), Type::Float(kind)) => {
                Constant::float(*kind, leaf.to_f64().unwrap_or(0.0))
            }
            (Constant::Int(width, bits), Type::Int(new)) => {
                Constant::int(*new, negzero_term::signed(*bits, *width) as u64)
            }
            _ => Constant::Poison(to.clone()),
        };
        self.map_types(
            |ty| ty.scalar() == from,
            |ty| ty.with_scalar(to.clone()),
            |leaves| leaves.into_iter().map(convert).collect(),
        );
        let function = &self.function;
        let idle = function.instructions().filter(|instruction| {
            matches!(&instruction.kind, InstructionKind::Cast { op, value }
                if *op != CastOp::Bitcast && function.operand_type(value) == *function.result_type(instruction))
        });
        let idle: Vec<ValueId> = idle.filter_map(|instruction| instruction.result).collect();
        idle.into_iter()
            .try_for_each(|id| forward(&mut self.function, id, 0))
    }

    /// Changes the types that `picks` accepts, and the constants and known values of those types.
    fn map_types(
        &mut self,
        picks: impl Fn(&Type) -> bool,
        new_type: impl Fn(&Type) -> Type,
        new_leaves: impl Fn(Vec<Constant>) -> Vec<Constant>,
    ) {
        for operand in self.function.operands_mut() {
            if let Operand::Constant(constant) = operand
                && picks(&constant.ty())
            {
                let (ty, mut leaves) = (new_type(&constant.ty()), new_leaves(constant.leaves()));
                *constant = match ty {
                    Type::Vector(..) => Constant::Aggregate(ty, leaves),
                    _ => leaves.swap_remove(0),
                };
            }
        }
        let values = (0..).map(ValueId).zip(&mut self.function.values);
        for (id, value) in values.filter(|(_, value)| picks(&value.ty)) {
            if let Some(scalars) = self.values.get_mut(&id) {
                let leaf = |&bits: &u64| Constant::splat_bits(value.ty.scalar(), bits);
                let leaves = new_leaves(scalars.iter().map(leaf).collect());
                *scalars = leaves.iter().map(|leaf| leaf.bits().unwrap_or(0)).collect();
            }
            value.ty = new_type(&value.ty);
        }
        if picks(&self.function.return_type) {
            self.function.return_type = new_type(&self.function.return_type);
        }
    }
}

/// Makes the users of an instruction read one of its operands instead.
fn forward(function: &mut Function, id: ValueId, operand: usize) -> Option<()> {
    let operand = (*function.definition(id)?.kind.operands().get(operand)?).clone();
    function.replace_uses(id, &operand);
    Some(())
}
