//! Chooses machine instructions for a legal graph. Sign changes and moves between the halves of a
//! register come out as integer instructions, and operands may not fit any encoding yet: later
//! passes see to both.

mod bits;
mod boundary;
mod float;
mod integer;
mod memory;
mod packed;

use negzero_ir::{CastOp, Intrinsic};
use negzero_isa::convention::Layout;
use negzero_isa::{Feature, Instruction, RegisterFile};
use rustc_hash::FxHashMap;

use crate::Refusal;
use crate::context::Context;
use crate::graph::{EffectKind, FABS, Graph, I1, Id, Node, Op, Scheduled};
use crate::machine::opcode::Opcode;
use crate::machine::{Code, Fixed, Inst, Kind, Place};

pub(crate) fn run(context: &Context, graph: &Graph, layout: &Layout) -> Result<Code, Refusal> {
    let mut selector = Selector {
        context,
        graph,
        layout,
        code: Code {
            keeps_denormals: graph.keeps_denormals,
            ..Code::default()
        },
        partners: packed::pair_up(context, graph),
        values: vec![None; graph.len()],
        forms: FxHashMap::default(),
        outputs: Vec::new(),
        entry: boundary::Entry::default(),
    };
    selector.enter();
    for item in graph.schedule(|id| Some(selector.partners[id.index()]?.other)) {
        match item {
            Scheduled::Node(id) if selector.values[id.index()].is_some() => {}
            Scheduled::Node(id) => selector.values[id.index()] = Some(selector.node(id)?),
            Scheduled::Effect(index) => {
                let effect = &graph.effects[index];
                let output = match &effect.kind {
                    EffectKind::Return => selector.leave(&effect.operands).map(|()| Vec::new()),
                    _ => selector.effect(effect),
                };
                selector.outputs.push(output?);
            }
        }
    }
    selector.code.remove_dead();
    Ok(selector.code)
}

/// Where the bits of a node are. The other bits of its registers are garbage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Value {
    Low(Place),
    /// Bits 16 to 31.
    High(Place),
    /// More than 32 bits: the low word, then the high one.
    Pair(Place, Place),
    /// An `i1`: one bit for each lane.
    Mask(Place),
}

/// A second form of some values, which is made only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Derived {
    Low(Id),
    High(Id),
    /// Two words as adjacent registers.
    Joined(Place, Place),
    /// Two 16-bit values in one register.
    Packed(Value, Value),
    /// A half as the f32 of the same value, where the target has no 16-bit instructions.
    Single(Id),
    /// The buffer descriptor through which gfx6 reaches global memory.
    Descriptor,
}

struct Selector<'a> {
    context: &'a Context<'a>,
    graph: &'a Graph,
    layout: &'a Layout,
    code: Code,
    partners: Vec<Option<packed::Partner>>,
    values: Vec<Option<Value>>,
    forms: FxHashMap<Derived, Place>,
    /// The words that each effect so far has given.
    outputs: Vec<Vec<Place>>,
    entry: boundary::Entry,
}

impl Selector<'_> {
    /// The schedule puts each node after its operands.
    fn value(&self, id: Id) -> Value {
        self.values[id.index()].unwrap_or(Value::Low(Place::Const(0)))
    }

    fn derive(&mut self, form: Derived, make: impl FnOnce(&mut Self) -> Place) -> Place {
        self.forms.get(&form).copied().unwrap_or_else(|| {
            let place = make(self);
            self.forms.insert(form, place);
            place
        })
    }

    fn fresh_mask(&mut self) -> Place {
        let words = self.context.target.wave_size() as usize / 32;
        self.code.fresh(RegisterFile::Scalar, words)
    }

    /// Appends a vector instruction, and gives its result.
    fn vector(&mut self, opcode: Opcode, srcs: &[Place]) -> Place {
        self.vector_with(opcode, srcs, |_| {})
    }

    fn vector_with(
        &mut self,
        opcode: Opcode,
        srcs: &[Place],
        adjust: impl FnOnce(&mut Inst),
    ) -> Place {
        let dst = match opcode.dst {
            I1 => self.fresh_mask(),
            ty => self
                .code
                .fresh(RegisterFile::Vector, ty.bits().div_ceil(32) as usize),
        };
        let mut inst = Inst::new(Kind::Vector(opcode), &[dst], srcs);
        adjust(&mut inst);
        self.code.insts.push(inst);
        dst
    }

    fn fixed(&mut self, fixed: Fixed, dsts: &[Place], srcs: &[Place]) {
        let inst = Inst::new(Kind::Fixed(Box::new(fixed)), dsts, srcs);
        self.code.insts.push(inst);
    }

    /// Appends a scalar instruction on lane masks, such as `s_and` for `s_and_b64`.
    fn on_masks(&mut self, stem: &str, dst: Place, srcs: &[Place]) -> Place {
        let mnemonic = format!("{stem}_b{}", self.context.target.wave_size());
        let mut fixed = Fixed::pure(Instruction::new(&mnemonic, []));
        fixed.has_effect = stem.ends_with("saveexec") || matches!(dst, Place::Special(_));
        self.fixed(fixed, &[dst], srcs);
        dst
    }

    fn new_mask(&mut self, stem: &str, srcs: &[Place]) -> Place {
        let dst = self.fresh_mask();
        self.on_masks(stem, dst, srcs)
    }

    /// Copies words to a new group of adjacent registers.
    fn gather(&mut self, file: RegisterFile, words: &[Place]) -> Place {
        let group = self.code.fresh(file, words.len());
        self.code.insts.push(Inst::new(Kind::Copy, &[group], words));
        group
    }

    fn node(&mut self, id: Id) -> Result<Value, Refusal> {
        let node = self.graph[id];
        let Node { op, ty, arg, .. } = node;
        if let Some(partner) = self.partners[id.index()] {
            return self.packed(id, partner);
        }
        Ok(match op {
            Op::Const(bits) => self.field(&[0, 1].map(|i| Place::Const(bits).word(i)), 0, ty),
            Op::Poison => self.field(&[Place::Const(0); 2], 0, ty),
            Op::Param { param, leaf } => self.parameter(id, param, leaf)?,
            Op::Output { effect, leaf } => {
                let words = self.outputs[effect].clone();
                self.field(&words, leaf as u32 * ty.bits(), ty)
            }
            Op::Cast(CastOp::Bitcast) | Op::Freeze | Op::Call(Intrinsic::ArithmeticFence) => {
                self.value(arg[0])
            }
            Op::Field(offset) => {
                let words = self.words(arg[0]);
                self.field(&words, offset, ty)
            }
            Op::Concat => {
                let parts = [(arg[0], 0), (arg[1], self.graph[arg[0]].ty.bits())];
                let words = self.assemble(&parts);
                self.field(&words, 0, ty)
            }
            Op::Call(Intrinsic::ReadFirstLane) => {
                let words = self.words(arg[0]).map(|word| self.uniform(word));
                self.field(&words, 0, ty)
            }
            Op::EntryMode => Value::Low(self.entry_mode()),
            Op::FNeg | FABS => self.change_sign(id),
            Op::Select => self.select(node),
            Op::Call(Intrinsic::WorkitemIdX) => self.id(self.layout.workitem_ids[0])?,
            Op::Call(Intrinsic::WorkgroupIdX) => self.id(self.layout.workgroup_ids[0])?,
            Op::Call(Intrinsic::WorkitemIdY) => self.id(self.layout.workitem_ids[1])?,
            Op::Call(Intrinsic::WorkgroupIdY) => self.id(self.layout.workgroup_ids[1])?,
            Op::Call(Intrinsic::WorkitemIdZ) => self.id(self.layout.workitem_ids[2])?,
            Op::Call(Intrinsic::WorkgroupIdZ) => self.id(self.layout.workgroup_ids[2])?,
            Op::Call(Intrinsic::ImplicitArgPtr) => {
                self.past(self.layout.kernarg_pointer.zip(self.layout.hidden_kernargs))?
            }
            Op::Call(Intrinsic::DispatchPtr) => {
                self.past(self.layout.dispatch_pointer.zip(Some(0)))?
            }
            _ => {
                let selected = self.float(node).or_else(|| self.integer(node));
                selected.ok_or_else(|| not_legal(node))?
            }
        })
    }

    fn select(&mut self, node: Node) -> Value {
        use crate::machine::opcode::{CNDMASK, CNDMASK_16};
        let [condition, if_true, if_false] = node.arg;
        let (mask, arms) = (self.mask(condition), [if_false, if_true]);
        if node.ty == I1 {
            let [no, yes] = arms.map(|arm| self.mask(arm));
            let inverse = self.new_mask("s_not", &[mask]);
            let halves = [[mask, yes], [inverse, no]].map(|both| self.new_mask("s_and", &both));
            return Value::Mask(self.new_mask("s_or", &halves));
        }
        if node.ty.bits() > 32 {
            let [no, yes] = arms.map(|arm| self.words(arm));
            let [low, high] = [0, 1].map(|i| self.vector(CNDMASK, &[no[i], yes[i], mask]));
            return Value::Pair(low, high);
        }
        let is_sixteen = node.ty.bits() == 16;
        let true16 = is_sixteen && self.context.has(Feature::RealTrue16);
        let stays_high = |arm| {
            matches!(
                self.value(arm),
                Value::High(_) | Value::Low(Place::Const(_))
            )
        };
        let any_high = arms
            .iter()
            .any(|&arm| matches!(self.value(arm), Value::High(_)));
        if !true16 && any_high && arms.into_iter().all(stays_high) {
            let [no, yes] = arms.map(|arm| self.high(arm));
            return Value::High(self.vector(CNDMASK, &[no, yes, mask]));
        }
        let [no, yes] = arms.map(|arm| self.low(arm));
        Value::Low(self.vector(if true16 { CNDMASK_16 } else { CNDMASK }, &[no, yes, mask]))
    }
}

fn not_legal(node: Node) -> Refusal {
    Refusal::new(format!(
        "the operation {:?} on {}",
        node.op,
        node.ty.to_ir()
    ))
}
