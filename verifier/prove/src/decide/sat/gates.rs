//! A graph of one-bit gates in which equal structure is the same gate.

use rustc_hash::FxHashMap;

/// The output of a gate, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

impl Bit {
    pub const FALSE: Bit = Bit(0);
    pub const TRUE: Bit = Bit(1);

    pub fn constant(value: bool) -> Bit {
        Bit(value.into())
    }

    /// The number of the gate. Operands have lower numbers than their users.
    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// The output of the gate with this number.
    pub fn of(index: usize) -> Bit {
        Bit((index as u32) << 1)
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn inverted_if(self, invert: bool) -> Bit {
        Bit(self.0 ^ u32::from(invert))
    }

    pub fn plain(self) -> Bit {
        Bit(self.0 & !1)
    }
}

impl std::ops::Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    False,
    Input,
    And([Bit; 2]),
    Xor([Bit; 2]),
    /// Condition, value if it is set, value if it is clear.
    Mux([Bit; 3]),
}

impl Gate {
    pub fn operands(&self) -> &[Bit] {
        match self {
            Gate::False | Gate::Input => &[],
            Gate::And(operands) | Gate::Xor(operands) => operands,
            Gate::Mux(operands) => operands,
        }
    }
}

pub struct Gates {
    gates: Vec<Gate>,
    outputs: FxHashMap<Gate, Bit>,
}

impl Gates {
    pub fn new() -> Gates {
        Gates {
            gates: vec![Gate::False],
            outputs: FxHashMap::default(),
        }
    }

    /// Every gate, by its [`Bit::index`].
    pub fn list(&self) -> &[Gate] {
        &self.gates
    }

    pub fn gate(&self, bit: Bit) -> Gate {
        self.gates[bit.index()]
    }

    pub fn input(&mut self) -> Bit {
        self.gates.push(Gate::Input);
        Bit::of(self.gates.len() - 1)
    }

    fn intern(&mut self, gate: Gate) -> Bit {
        *self.outputs.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Bit::of(self.gates.len() - 1)
        })
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        let (a, mut b) = (a.min(b), a.max(b));
        if a == Bit::TRUE {
            return b;
        }
        // The result matters only where `a` is set, which may decide the top gates of `b`.
        loop {
            if a == Bit::FALSE || b == Bit::FALSE || a == !b {
                return Bit::FALSE;
            }
            if a == b || b == Bit::TRUE {
                return a;
            }
            match self.gate(b) {
                Gate::And(operands) if !b.is_inverted() && operands.contains(&a) => return b,
                _ if self.given(a, b) != b => b = self.given(a, b),
                _ => return self.intern(Gate::And([a.min(b), a.max(b)])),
            }
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let invert = a.is_inverted() != b.is_inverted();
        let (a, b) = (a.min(b).plain(), a.max(b).plain());
        let plain = match self.gate(b) {
            _ if a == Bit::FALSE => b,
            _ if a == b => Bit::FALSE,
            Gate::Xor([x, y]) if x == a => y,
            Gate::Xor([x, y]) if y == a => x,
            _ => self.intern(Gate::Xor([a, b])),
        };
        plain.inverted_if(invert)
    }

    pub fn mux(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        if condition.is_inverted() {
            return self.mux(!condition, otherwise, then);
        }
        if condition == Bit::FALSE {
            return otherwise;
        }
        if then == otherwise {
            return then;
        }
        match (
            self.given(condition, then),
            self.given(!condition, otherwise),
        ) {
            (then, otherwise) if then == otherwise => then,
            (Bit::FALSE, otherwise) => self.and(!condition, otherwise),
            (Bit::TRUE, otherwise) => self.or(condition, otherwise),
            (then, Bit::FALSE) => self.and(condition, then),
            (then, Bit::TRUE) => self.or(!condition, then),
            (then, otherwise) if then == !otherwise => self.xor(condition, otherwise),
            (then, otherwise) => {
                let invert = then.is_inverted();
                let gate = Gate::Mux([condition, then.plain(), otherwise.inverted_if(invert)]);
                self.intern(gate).inverted_if(invert)
            }
        }
    }

    /// A bit that equals `bit` wherever `premise` is set: a constant or an operand of `bit` if
    /// the premise decides its gate, and otherwise `bit` itself.
    fn given(&self, premise: Bit, bit: Bit) -> Bit {
        let on_premise = |operand: Bit| operand.index() == premise.index();
        let plain = match self.gate(bit) {
            _ if on_premise(bit) => return Bit::constant(bit == premise),
            Gate::And(operands) if operands.contains(&!premise) => Bit::FALSE,
            Gate::And([x, y]) if x == premise => y,
            Gate::And([x, y]) if y == premise => x,
            Gate::Xor([x, y]) if on_premise(x) => y.inverted_if(x == premise),
            Gate::Xor([x, y]) if on_premise(y) => x.inverted_if(y == premise),
            Gate::Mux([condition, then, _]) if condition == premise => then,
            Gate::Mux([condition, _, otherwise]) if condition == !premise => otherwise,
            _ => return bit,
        };
        plain.inverted_if(bit.is_inverted())
    }
}
