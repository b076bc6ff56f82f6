//! The scalar form of each instruction.

use negzero_ir::{
    BinaryOp, BlockId, CastOp, FastMath, Instruction, InstructionKind, IntPredicate, Intrinsic,
    Operand, Type,
};

use super::{Scalarizer, leaf_types, malformed, scalar_type};
use crate::Refusal;
use crate::graph::{Access, Effect, EffectKind, F16, FADD, FMUL, I64, Id, Node, Op, Ty};

type Leaves = Result<Vec<Id>, Refusal>;

impl Scalarizer<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction, block: BlockId) -> Leaves {
        use InstructionKind::*;
        let ty = self.function.result_type(instruction);
        let flags = instruction.fast_math | self.function_flags;
        let op = match &instruction.kind {
            Binary { op, .. } => match op {
                // These could trap, so they may not leave their branch.
                BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => {
                    return Err(Refusal::new(format!("the instruction {op}")));
                }
                _ => Op::Binary(*op),
            },
            FNeg(_) => Op::FNeg,
            ICmp { predicate, .. } => Op::ICmp(*predicate),
            FCmp { predicate, .. } => Op::FCmp(*predicate),
            Select { .. } => Op::Select,
            Freeze(value) => {
                let leaves = self.leaves(value)?;
                let freeze = |id: Id| self.graph.op(Op::Freeze, self.graph[id].ty, &[id]);
                return Ok(leaves.into_iter().map(freeze).collect());
            }
            Cast { op, value } if *op == CastOp::Bitcast => return self.bitcast(value, ty),
            Cast { op, .. } => Op::Cast(*op),
            Call {
                intrinsic, args, ..
            } => return self.call(*intrinsic, args, ty, flags),
            Phi(incoming) => return self.phi(incoming, block),
            GetElementPtr {
                element,
                pointer,
                indices,
            } => return self.address(element, pointer, indices),
            Load { .. } | Store { .. } | InlineAsm { .. } => {
                return self.effect(&instruction.kind, ty);
            }
            Alloca { .. } => return Err(Refusal::new("the instruction alloca")),
            Opaque { what, .. } => return Err(Refusal::new(what.as_str())),
            Atomic { .. } => return Err(Refusal::new("an atomic or a fence")),
            CallFunction { .. } => return Err(Refusal::new("a call of a function")),
            Address(_) => return Err(Refusal::new("the address of a global")),
            rearrangement => return self.rearrange(rearrangement, ty),
        };
        self.lanewise(op, ty, instruction.kind.operands(), flags)
    }

    /// Applies an operation to each lane. A scalar operand serves every lane.
    fn lanewise<'a>(
        &mut self,
        op: Op,
        ty: &Type,
        operands: impl IntoIterator<Item = &'a Operand>,
        flags: FastMath,
    ) -> Leaves {
        let operands = operands.into_iter().map(|operand| self.leaves(operand));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let mut lanes = Vec::new();
        for (lane, ty) in leaf_types(ty)?.into_iter().enumerate() {
            let mut args = [Id::default(); 3];
            for (arg, leaves) in args.iter_mut().zip(&operands) {
                *arg = *leaves.get(lane).or(leaves.first()).ok_or_else(malformed)?;
            }
            let node = Node::new(op, ty, args.get(..operands.len()).ok_or_else(malformed)?);
            let takes_flags = match op {
                Op::FCmp(_) | Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => true,
                Op::Binary(_) | Op::Call(_) | Op::Select => ty.float().is_some(),
                _ => false,
            };
            let flags = if takes_flags { flags } else { node.flags };
            lanes.push(self.graph.add(node.with_flags(flags)));
        }
        Ok(lanes)
    }

    fn call(&mut self, callee: Intrinsic, args: &[Operand], ty: &Type, flags: FastMath) -> Leaves {
        use Intrinsic::*;
        let op = match callee {
            Assume => return Ok(Vec::new()),
            NearbyInt | RoundEven => Op::Call(Rint),
            Frexp => {
                let mut leaves = Vec::new();
                for (index, op) in [(0, Op::Fraction), (1, Op::Exponent)] {
                    let member = ty.member(index).ok_or_else(malformed)?;
                    leaves.extend(self.lanewise(op, member, args, flags)?);
                }
                return Ok(leaves);
            }
            ReduceFAdd => return self.reduce(FADD, args, flags),
            ReduceFMul => return self.reduce(FMUL, args, flags),
            ReduceFMinimum => return self.reduce(Op::Call(Minimum), args, flags),
            ReduceFMaximum => return self.reduce(Op::Call(Maximum), args, flags),
            ReduceFMin => return self.reduce(Op::Call(MinNum), args, flags),
            ReduceFMax => return self.reduce(Op::Call(MaxNum), args, flags),
            ConvertFromFp16 | ConvertToFp16 => {
                let x = self.scalar(args.first().ok_or_else(malformed)?)?;
                let (to_half, from_half) = match callee {
                    ConvertFromFp16 => (CastOp::Bitcast, CastOp::FpExt),
                    _ => (CastOp::FpTrunc, CastOp::Bitcast),
                };
                let half = self.graph.cast(to_half, x, F16);
                return Ok(vec![self.graph.cast(from_half, half, scalar_type(ty)?)]);
            }
            _ if args.len() > 3 || ty.is_aggregate() || callee == AmdCvtPkrtz => {
                return Err(Refusal::new(callee.name()));
            }
            _ => Op::Call(callee),
        };
        self.lanewise(op, ty, args, flags)
    }

    /// Combines the leaves of all arguments from left to right.
    fn reduce(&mut self, op: Op, args: &[Operand], flags: FastMath) -> Leaves {
        let mut leaves = Vec::new();
        for arg in args {
            leaves.extend(self.leaves(arg)?);
        }
        // The other flags speak of the whole reduction, not of each step.
        let flags = flags & FastMath::NSZ;
        let step = |a: Id, b: Id| {
            let node = Node::new(op, self.graph[a].ty, &[a, b]);
            self.graph.add(node.with_flags(flags))
        };
        Ok(leaves.into_iter().reduce(step).into_iter().collect())
    }

    fn phi(&mut self, incoming: &[(Operand, BlockId)], block: BlockId) -> Leaves {
        let mut alternatives = Vec::new();
        for (from, condition) in self.edges[block.index()].clone() {
            let entry = incoming.iter().find(|entry| entry.1 == from);
            alternatives.push((condition, self.leaves(&entry.ok_or_else(malformed)?.0)?));
        }
        self.merge(alternatives)
    }

    fn bitcast(&mut self, value: &Operand, ty: &Type) -> Leaves {
        let (leaves, lane_type) = (self.leaves(value)?, scalar_type(ty.scalar())?);
        let lanes = leaf_types(ty)?.len() as u32;
        if self.function.operand_type(value).bits() != ty.bits() || leaves.is_empty() {
            return Err(malformed());
        }
        let (from, to) = (self.graph[leaves[0]].ty.bits(), lane_type.bits());
        let graph = &mut self.graph;
        let lane = |lane: u32| {
            if from == to {
                return graph.bitcast(leaves[lane as usize], lane_type);
            }
            let (start, end) = (lane * to, (lane + 1) * to);
            let piece = |index: u32| {
                let (low, high) = (start.max(index * from), end.min((index + 1) * from));
                let bits = graph.bits_of(leaves[index as usize]);
                graph.field(bits, low - index * from, high - low)
            };
            let mut pieces: Vec<Id> = (start / from..end.div_ceil(from)).map(piece).collect();
            while pieces.len() > 1 {
                let join = |pair: &[Id]| pair.get(1).map_or(pair[0], |&b| graph.concat(pair[0], b));
                pieces = pieces.chunks(2).map(join).collect();
            }
            graph.bitcast(pieces[0], lane_type)
        };
        Ok((0..lanes).map(lane).collect())
    }

    /// The instructions that only move lanes and members about.
    fn rearrange(&mut self, kind: &InstructionKind, ty: &Type) -> Leaves {
        let operands = kind.operands();
        let mut leaves = self.leaves(operands.first().ok_or_else(malformed)?)?;
        let member = |indices: &[u32]| {
            let whole = self.function.operand_type(operands[0]);
            let (member, first) = whole.member_at(indices).ok_or_else(malformed)?;
            Ok::<_, Refusal>(first..first + member.leaf_count())
        };
        match kind {
            InstructionKind::ExtractValue { indices, .. } => {
                leaves = leaves.drain(member(indices)?).collect();
            }
            InstructionKind::InsertValue {
                element, indices, ..
            } => {
                let range = member(indices)?;
                leaves.splice(range, self.leaves(element)?);
            }
            InstructionKind::ExtractElement { index, .. } => {
                let index = self.scalar(index)?;
                let lanes = (0..).zip(leaves);
                let lanes = lanes.map(|(lane, leaf)| (self.is_lane(index, lane), vec![leaf]));
                let alternatives = lanes.collect();
                return self.merge(alternatives);
            }
            InstructionKind::InsertElement { element, index, .. } => {
                let (element, index) = (self.scalar(element)?, self.scalar(index)?);
                for (lane, leaf) in (0..).zip(&mut leaves) {
                    let chosen = self.is_lane(index, lane);
                    *leaf = self.graph.select(chosen, element, *leaf);
                }
            }
            InstructionKind::ShuffleVector { rhs, mask, .. } => {
                leaves.extend(self.leaves(rhs)?);
                let unused = self.graph.constant(scalar_type(ty.scalar())?, 0);
                let pick = |lane: &Option<u32>| lane.and_then(|i| leaves.get(i as usize).copied());
                return Ok(mask.iter().map(|l| pick(l).unwrap_or(unused)).collect());
            }
            _ => return Err(malformed()),
        }
        Ok(leaves)
    }

    fn is_lane(&mut self, index: Id, lane: u64) -> Id {
        match self.graph.constant_of(index) {
            None if lane <= self.graph[index].ty.all_ones() => {
                self.graph.compare_int(IntPredicate::Eq, index, lane)
            }
            known => self
                .graph
                .constant(Ty::Int(1), (known == Some(lane)).into()),
        }
    }

    fn address(&mut self, element: &Type, pointer: &Operand, indices: &[Operand]) -> Leaves {
        let is_vector = |operand| self.function.operand_type(operand).is_vector();
        if is_vector(pointer) || indices.iter().any(is_vector) {
            return Err(Refusal::new("getelementptr on vectors"));
        }
        let mut address = self.scalar(pointer)?;
        let mut inside = &Type::Array(u32::MAX, Box::new(element.clone()));
        for index in indices {
            let index = self.scalar(index)?;
            let index = self.graph.resize(index, I64, true);
            let known = self.graph.constant_of(index);
            let offset = if matches!(inside, Type::Struct { .. }) {
                let field = known.ok_or_else(malformed)? as u32;
                let offsets = inside.field_offsets();
                inside = inside.member(field).ok_or_else(malformed)?;
                self.graph.constant(I64, offsets[field as usize])
            } else {
                inside = inside.member(0).ok_or_else(malformed)?;
                let stride = inside.alloc_size();
                match known {
                    Some(index) => self.graph.constant(I64, index.wrapping_mul(stride)),
                    None if stride.is_power_of_two() => {
                        let shift = stride.ilog2().into();
                        self.graph.with_int(BinaryOp::Shl, index, shift)
                    }
                    None => self.graph.with_int(BinaryOp::Mul, index, stride),
                }
            };
            let ty = self.graph[address].ty;
            address = self.graph.op(Op::PtrAdd, ty, &[address, offset]);
        }
        Ok(vec![address])
    }

    fn effect(&mut self, instruction: &InstructionKind, result: &Type) -> Leaves {
        let access = |ty: Type, align: &u64, volatile: &bool| Access {
            ty,
            align: *align,
            volatile: *volatile,
        };
        let mut sources = instruction.operands();
        let kind = match instruction {
            InstructionKind::Load {
                align, volatile, ..
            } => EffectKind::Load(access(result.clone(), align, volatile)),
            InstructionKind::Store {
                value,
                align,
                volatile,
                ..
            } => {
                sources.reverse();
                EffectKind::Store(access(self.function.operand_type(value), align, volatile))
            }
            InstructionKind::InlineAsm {
                template,
                constraints,
                args,
                ..
            } => EffectKind::InlineAsm {
                template: template.clone(),
                constraints: constraints.clone(),
                inputs: args.iter().map(|a| self.function.operand_type(a)).collect(),
                output: result.clone(),
            },
            _ => return Err(malformed()),
        };
        let mut operands = Vec::new();
        for source in sources {
            operands.extend(self.leaves(source)?);
        }
        let effect = self.graph.effects.len();
        self.graph.effects.push(Effect {
            kind,
            operands,
            guard: self.guard,
        });
        self.sources(result, |leaf| Op::Output { effect, leaf })
    }
}
