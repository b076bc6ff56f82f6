//! Writes a graph back as LLVM IR, so that a pass's output can be printed and validated.

use negzero_ir::{
    BinaryOp, CastOp, Constant, DenormalMode, Function, FunctionAttrs, FunctionBuilder,
    InstructionKind, Intrinsic, Operand, Terminator, Type,
};

use super::{Access, Effect, EffectKind, Graph, Id, Node, Op, Scheduled, Ty};

/// The graph as a function with the signature of `source`.
pub(crate) fn raise(graph: &Graph, source: &Function) -> Function {
    let mut raiser = Raiser {
        builder: start_function(graph, source),
        values: vec![Constant::Poison(Type::Void).into(); graph.len()],
        outputs: Vec::new(),
    };
    for item in graph.schedule(|_| None) {
        match item {
            Scheduled::Node(id) => raiser.values[id.index()] = raiser.node(graph[id]),
            Scheduled::Effect(index) => {
                let output = raiser.guarded_effect(&graph.effects[index]);
                raiser.outputs.push(output);
            }
        }
    }
    raiser.builder.function
}

fn start_function(graph: &Graph, source: &Function) -> FunctionBuilder {
    let mut builder = FunctionBuilder::new(&source.name);
    let function = &mut builder.function;
    function.calling_conv = source.calling_conv;
    function.return_type = source.return_type.clone();
    function.return_attrs = source.return_attrs.clone();
    function.attrs = source.attrs.clone();
    for param in &source.params {
        let value = &source.values[param.value.index()];
        function.add_param(value.ty.clone(), &value.name, param.attrs.clone());
    }
    // The source's own instructions carry these as flags now; expansions must not inherit them.
    for key in [
        FunctionAttrs::NO_SIGNED_ZEROS,
        FunctionAttrs::NO_NANS,
        FunctionAttrs::NO_INFS,
        FunctionAttrs::APPROX_FUNC,
        FunctionAttrs::UNSAFE,
        FunctionAttrs::CONTRACT,
    ] {
        if function.attrs.has(key) {
            function.attrs.set(key, false);
        }
    }
    if graph.keeps_denormals {
        for key in [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32] {
            function.attrs.set(key, DenormalMode::IEEE);
        }
    }
    builder
}

struct Raiser {
    builder: FunctionBuilder,
    values: Vec<Operand>,
    /// What each effect so far has given.
    outputs: Vec<Option<Operand>>,
}

impl Raiser {
    fn operands(&self, ids: &[Id]) -> Vec<Operand> {
        let value = |id: &Id| self.values[id.index()].clone();
        ids.iter().map(value).collect()
    }

    fn node(&mut self, node: Node) -> Operand {
        let (args, ty) = (self.operands(node.args()), node.ty.to_ir());
        let b = &mut self.builder;
        let value = match node.op {
            Op::Const(bits) => Constant::splat_bits(&ty, bits).into(),
            Op::Poison => Constant::Poison(ty).into(),
            Op::Param { param, leaf } => {
                let whole = b.function.params[param].value.into();
                self.leaf(whole, leaf)
            }
            Op::Output { effect, leaf } => match self.outputs[effect].clone() {
                Some(whole) => self.leaf(whole, leaf),
                None => Constant::Poison(ty).into(),
            },
            Op::Binary(op) => b.binary(op, &args[0], &args[1]),
            Op::Cast(op) => b.cast(op, &args[0], ty),
            Op::Call(intrinsic) => b.call(intrinsic, ty, args),
            Op::ICmp(predicate) => b.icmp(predicate, &args[0], &args[1]),
            Op::FCmp(predicate) => b.fcmp(predicate, &args[0], &args[1]),
            Op::FNeg => b.fneg(&args[0]),
            Op::Select => b.select(&args[0], &args[1], &args[2]),
            Op::Freeze => b.freeze(&args[0]),
            Op::PtrAdd => b.element_pointer(Type::I8, &args[0], &args[1]),
            Op::Field(0) => b.cast(CastOp::Trunc, &args[0], ty),
            Op::Field(offset) => {
                let amount = Constant::splat_bits(&b.ty(&args[0]), offset.into());
                let shifted = b.binary(BinaryOp::LShr, &args[0], amount);
                b.cast(CastOp::Trunc, shifted, ty)
            }
            Op::Concat => {
                let amount = Constant::splat_bits(&ty, b.ty(&args[0]).bits().into());
                let [low, high] = [0, 1].map(|i| b.cast(CastOp::ZExt, &args[i], ty.clone()));
                let high = b.binary(BinaryOp::Shl, high, amount);
                b.binary(BinaryOp::Or, low, high)
            }
            Op::Clamp => [(Intrinsic::MaxNum, 0.0), (Intrinsic::MinNum, 1.0)]
                .into_iter()
                .fold(args[0].clone(), |x, (intrinsic, bound)| {
                    let bits = node.ty.float_bits(bound).unwrap_or_default();
                    let bound = Constant::splat_bits(&ty, bits).into();
                    b.call(intrinsic, ty.clone(), vec![x, bound])
                }),
            Op::EntryMode => {
                let what = "a read of MODE".to_owned();
                let operands = Vec::new();
                b.push(ty, InstructionKind::Opaque { what, operands })
            }
            Op::Fraction | Op::Exponent => {
                let is_exponent = node.op == Op::Exponent;
                let exponent = if is_exponent { ty } else { Type::I32 };
                let both = Type::structure(vec![b.ty(&args[0]), exponent]);
                let both = b.call(Intrinsic::Frexp, both, args);
                b.extract_value(both, is_exponent.into())
            }
        };
        if !node.flags.is_empty() {
            self.builder.set_fast_math(node.flags);
        }
        value
    }

    /// Extracts a scalar by its position among the leaves.
    fn leaf(&mut self, whole: Operand, mut leaf: usize) -> Operand {
        let ty = self.builder.ty(&whole);
        if ty.is_vector() {
            return self.builder.extract_element(whole, leaf as u32);
        }
        for index in 0..ty.member_count() {
            let count = ty.member(index).map_or(0, Type::leaf_count);
            if leaf < count {
                let member = self.builder.extract_value(whole, index);
                return self.leaf(member, leaf);
            }
            leaf -= count;
        }
        whole
    }

    /// Builds a value of type `ty` from the next leaves.
    fn gather(&mut self, ty: &Type, leaves: &mut impl Iterator<Item = Operand>) -> Operand {
        if Ty::from_ir(ty).is_some() {
            return leaves
                .next()
                .unwrap_or_else(|| Constant::Poison(ty.clone()).into());
        }
        let members = (0..ty.member_count()).filter_map(|index| ty.member(index));
        let members = members.map(|member| self.gather(member, leaves)).collect();
        self.builder.gather(ty.clone(), members)
    }

    fn guarded_effect(&mut self, effect: &Effect) -> Option<Operand> {
        let Some(guard) = effect.guard else {
            return self.effect(effect);
        };
        let before = self.builder.block;
        let (inside, after) = (self.builder.add_block(), self.builder.add_block());
        self.builder.terminate(Terminator::CondBr {
            condition: self.values[guard.index()].clone(),
            if_true: inside,
            if_false: after,
        });
        self.builder.block = inside;
        let output = self.effect(effect);
        self.builder.terminate(Terminator::Br(after));
        self.builder.block = after;
        let ty = self.builder.ty(output.as_ref()?);
        let incoming = vec![(output?, inside), (Constant::zero(&ty).into(), before)];
        Some(self.builder.push(ty, InstructionKind::Phi(incoming)))
    }

    fn effect(&mut self, effect: &Effect) -> Option<Operand> {
        let mut operands = self.operands(&effect.operands).into_iter();
        let (ty, kind) = match effect.kind.clone() {
            EffectKind::Load(Access {
                ty,
                align,
                volatile,
            }) => {
                let load = InstructionKind::Load {
                    pointer: operands.next()?,
                    align,
                    volatile,
                    invariant: false,
                    attrs: Box::default(),
                };
                (ty, load)
            }
            EffectKind::Store(access) => {
                let store = InstructionKind::Store {
                    pointer: operands.next()?,
                    value: self.gather(&access.ty, &mut operands),
                    align: access.align,
                    volatile: access.volatile,
                };
                (Type::Void, store)
            }
            EffectKind::InlineAsm {
                template,
                constraints,
                inputs,
                output,
            } => {
                let args = inputs.iter().map(|ty| self.gather(ty, &mut operands));
                let call = InstructionKind::InlineAsm {
                    template,
                    constraints,
                    side_effects: true,
                    args: args.collect(),
                };
                (output, call)
            }
            EffectKind::Return => {
                let ty = self.builder.function.return_type.clone();
                let value = (ty != Type::Void).then(|| self.gather(&ty, &mut operands));
                self.builder.terminate(Terminator::Ret(value));
                return None;
            }
        };
        if ty == Type::Void {
            self.builder.push_void(kind);
            return None;
        }
        Some(self.builder.push(ty, kind))
    }
}
