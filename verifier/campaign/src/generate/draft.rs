//! A function while it grows: its values, and where operands come from.

use negzero_ir::{
    CallingConv, CastOp, Constant, FloatKind, FloatPredicate, FpClass, Function, FunctionBuilder,
    IntPredicate, Intrinsic, Operand, Type, ValueAttrs,
};

use super::dice::Dice;
use super::table::{Operation, Takes, What};
use super::{constants, mutate, steps};

/// How often a step is drawn again when its type or the profile rules it out.
const ATTEMPTS: usize = 6;

pub(super) struct Draft<'a, 'd, 'bytes> {
    pub dice: &'a mut Dice<'d, 'bytes>,
    pub code: FunctionBuilder,
    /// The inputs and the steps' results, oldest first. All are available in the current block.
    pub values: Vec<Operand>,
}

impl Draft<'_, '_, '_> {
    pub fn ty(&self, value: &Operand) -> Type {
        self.code.ty(value)
    }

    pub fn format(&mut self) -> FloatKind {
        let profile = self.dice.profile;
        let drawn = self.dice.row(|what| match *what {
            What::Format(kind) if profile.has_format(kind) => Some(kind),
            _ => None,
        });
        drawn.unwrap_or(FloatKind::Single)
    }

    /// The shape of `ty`, with integer lanes of a drawn width.
    pub fn integers_like(&mut self, ty: &Type) -> Type {
        ty.with_scalar(Type::Int(
            self.dice.pick(&[32, 32, 32, 32, 16, 16, 64, 64, 8]),
        ))
    }

    /// A new parameter, or in a kernel perhaps a load.
    pub fn input(&mut self, ty: Type) -> Operand {
        let is_kernel = self.code.function.calling_conv == CallingConv::Kernel;
        let value = if is_kernel && *ty.scalar() != Type::I1 && self.dice.percent(50) {
            let address = self.address(&ty);
            self.code.load(ty, address)
        } else {
            let mut attrs = ValueAttrs::default();
            if ty.is_float() && self.dice.profile.has_nofpclass() && self.dice.percent(5) {
                let (nan, infinite) =
                    (FpClass::SNAN | FpClass::QNAN, FpClass::NINF | FpClass::PINF);
                let zero = FpClass::NZERO | FpClass::PZERO;
                attrs.nofpclass = self.dice.pick(&[
                    nan,
                    nan,
                    FpClass::SNAN,
                    infinite,
                    nan | infinite,
                    zero,
                    FpClass::NZERO,
                ]);
            }
            self.code.function.add_param(ty, "", attrs).into()
        };
        self.values.push(value.clone());
        value
    }

    /// A new global pointer, perhaps indexed by the work-item, which makes the access divergent.
    pub fn address(&mut self, ty: &Type) -> Operand {
        let attrs = ValueAttrs {
            noalias: self.dice.percent(50),
            ..ValueAttrs::default()
        };
        let pointer = self.code.function.add_param(Type::Ptr(1), "", attrs);
        if !self.dice.percent(40) {
            return pointer.into();
        }
        let ids = [
            Intrinsic::WorkitemIdY,
            Intrinsic::WorkitemIdZ,
            Intrinsic::WorkgroupIdX,
            Intrinsic::WorkgroupIdY,
            Intrinsic::WorkgroupIdZ,
        ];
        let id = if self.dice.percent(10) {
            self.dice.pick(&ids)
        } else {
            Intrinsic::WorkitemIdX
        };
        let id = self.code.call(id, Type::I32, Vec::new());
        self.code.element_pointer(ty.clone(), pointer, id)
    }

    /// An operand that is not a constant: a new input or an earlier value.
    pub fn variable(&mut self, ty: &Type) -> Operand {
        let earlier = self
            .values
            .iter()
            .filter(|value| self.code.ty(value) == *ty)
            .cloned();
        let value = match self.dice.pick_any(earlier) {
            Some(earlier) if self.dice.percent(35) => earlier,
            _ => self.input(ty.clone()),
        };
        if ty.is_float() && self.dice.percent(22) {
            self.with_sign_operation(value)
        } else {
            value
        }
    }

    /// Any operand of this type.
    pub fn operand(&mut self, ty: &Type) -> Operand {
        if self.dice.percent(35) {
            constants::any(self.dice, ty).into()
        } else if self.dice.percent(1) {
            Constant::Undef(ty.clone()).into()
        } else {
            self.variable(ty)
        }
    }

    /// An operand of the same type as `value`.
    pub fn partner(&mut self, value: &Operand) -> Operand {
        self.operand(&self.ty(value))
    }

    /// `value` in every lane of a constant of the same float type as `like`.
    pub fn number(&self, like: &Operand, value: f64) -> Operand {
        let ty = self.ty(like);
        Constant::float(ty.float_kind().unwrap_or(FloatKind::Single), value)
            .splat(&ty)
            .into()
    }

    /// A call whose result has the type of its first argument.
    pub fn apply<const N: usize>(&mut self, intrinsic: Intrinsic, args: [&Operand; N]) -> Operand {
        self.code.call(
            intrinsic,
            self.ty(args[0]),
            args.into_iter().cloned().collect(),
        )
    }

    pub fn negative_magnitude(&mut self, value: Operand) -> Operand {
        let magnitude = self.apply(Intrinsic::Fabs, [&value]);
        self.code.fneg(magnitude)
    }

    pub fn with_sign_operation(&mut self, value: Operand) -> Operand {
        match self.dice.below(5) {
            0..=2 => self.code.fneg(value),
            3 => self.apply(Intrinsic::Fabs, [&value]),
            _ => self.negative_magnitude(value),
        }
    }

    /// The two operands, in either order.
    pub fn either_order(&mut self, a: Operand, b: Operand) -> (Operand, Operand) {
        if self.dice.percent(40) {
            (b, a)
        } else {
            (a, b)
        }
    }

    pub fn compare(&mut self, value: Operand) -> Operand {
        let other = self.partner(&value);
        self.compare_with(value, other)
    }

    pub fn compare_with(&mut self, a: Operand, b: Operand) -> Operand {
        if self.ty(&a).is_float() {
            self.code.fcmp(float_predicate(self.dice), a, b)
        } else {
            self.code.icmp(self.dice.pick(IntPredicate::ALL), a, b)
        }
    }

    /// A condition for a `select` of values like `value`.
    pub fn condition(&mut self, value: &Operand) -> Operand {
        let ty = self.ty(value);
        let shape = if self.dice.percent(35) {
            Type::I32
        } else {
            ty.with_scalar(Type::I32)
        };
        let compared = match self.dice.below(4) {
            0 => return self.variable(&shape.with_scalar(Type::I1)),
            1 => self.variable(&shape),
            _ => self.variable(&ty),
        };
        self.compare(compared)
    }

    /// Converts a float to another format; `None` between formats of one width.
    pub fn reformat(&mut self, value: Operand, kind: FloatKind) -> Option<Operand> {
        let ty = self.ty(&value);
        let op = match ty.scalar().bits().cmp(&kind.bits()) {
            std::cmp::Ordering::Less => CastOp::FpExt,
            std::cmp::Ordering::Equal => return None,
            std::cmp::Ordering::Greater => CastOp::FpTrunc,
        };
        Some(self.code.cast(op, value, ty.with_scalar(Type::Float(kind))))
    }

    /// Appends one row of the table that starts from `value`, and gives its result.
    pub fn step(&mut self, value: &Operand) -> Option<Operand> {
        let ty = self.ty(value);
        let suits = |takes| match (takes, ty.scalar()) {
            (Takes::Bool, scalar) | (_, scalar @ Type::Int(1)) => {
                takes == Takes::Bool && *scalar == Type::I1
            }
            (Takes::Float, _) => ty.is_float(),
            (Takes::Int, _) => ty.is_int(),
            (Takes::Number, _) => true,
        };
        for _ in 0..ATTEMPTS {
            let (code, values, rows) = (self.code.clone(), self.values.len(), self.dice.rows.len());
            let operation = self.dice.row(|what| match *what {
                What::Operation(takes, operation) if suits(takes) => Some(operation),
                _ => None,
            })?;
            let result = self.build(operation, value.clone(), &code.function);
            if let Some(result) =
                result.filter(|_| self.dice.profile.refusals(&self.code.function) == 0)
            {
                self.values.push(result.clone());
                return Some(result);
            }
            self.code = code;
            self.values.truncate(values);
            self.dice.rows.truncate(rows);
        }
        None
    }

    fn build(
        &mut self,
        operation: Operation,
        value: Operand,
        before: &Function,
    ) -> Option<Operand> {
        match operation {
            Operation::Binary(op) => Some(steps::binary(self, op, value)),
            Operation::Call(intrinsic) => steps::call(self, intrinsic, value),
            Operation::Plain(build) => build(self, value),
            Operation::Idiom(build) => {
                let result = build(self, value)?;
                for _ in 0..self.dice.pick(&[0, 0, 0, 1, 1, 1, 1, 2]) {
                    let is_new = |id: negzero_ir::ValueId| id.index() >= before.values.len();
                    mutate::one_instruction(self.dice, &mut self.code.function, is_new);
                }
                Some(result)
            }
        }
    }
}

/// A predicate, seldom one that is always true or always false.
pub(super) fn float_predicate(dice: &mut Dice) -> FloatPredicate {
    let constant = usize::from(!dice.percent(5));
    dice.pick(&FloatPredicate::ALL[constant..FloatPredicate::ALL.len() - constant])
}
