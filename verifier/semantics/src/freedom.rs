//! The IR's nondeterminism, as unknowns that a proof may choose.
//!
//! Where the LangRef allows several results, the interpreter makes a choice: a fresh unknown that
//! selects among them. Code is right if some value of the choices matches it, and a counterexample
//! must rule out every value.
//!
//! Every choice is arranged so that zero is the plain reading: a quiet NaN, the IEEE sign of zero,
//! no fusing, flushing as the hardware does it.

use std::collections::HashMap;

use negzero_term::{Format, Graph, Kind, Term};

use crate::envelope::{Envelope, Radius};
use crate::role;

/// The rule of the IR that gives a freedom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rule {
    NanBits,
    SignedZero,
    Contraction,
    Reciprocal,
    Flushing,
    Undef,
    Freeze,
    SignallingNan,
    ZeroTie,
    Quieting,
    /// Versions of LLVM differ on what an intrinsic means, and the version is not known.
    Version,
    /// An accepted way to approximate an operation.
    Formula,
    /// Any value within an error bound.
    Tolerance,
    /// Results that cannot be listed, such as those of `reassoc`. No proof may rest on this, and a
    /// counterexample must lie outside a generous tolerance.
    Unlisted,
    /// The order in which lanes make an atomic.
    Order,
    /// A `cmpxchg weak` may fail.
    SpuriousFailure,
}

impl Rule {
    /// The rule in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::NanBits => "the sign and payload of an arithmetic NaN are free",
            Self::SignedZero => "`nsz` leaves the sign of a zero free",
            Self::Contraction => "a multiply and an add may be contracted into one rounding",
            Self::Reciprocal => "`arcp` allows multiplying by the reciprocal",
            Self::Flushing => "the denormal mode allows flushing, and does not require it",
            Self::Undef => "`undef` may be any value at each use",
            Self::Freeze => "`freeze` of poison may be any value",
            Self::SignallingNan => "minnum and maxnum may give a NaN for a signalling NaN",
            Self::ZeroTie => "minnum and maxnum may give either zero when the operands are equal",
            Self::Quieting => "a signalling NaN may be quieted where 16-bit floats travel as f32",
            Self::Version => "versions of LLVM differ on what the intrinsic means",
            Self::Formula => "the operation may be approximated by an accepted formula",
            Self::Tolerance => "the operation may be approximated within its error bound",
            Self::Order => "lanes may make an atomic in any order",
            Self::SpuriousFailure => "a weak `cmpxchg` may fail for no reason",
            Self::Unlisted => {
                "`reassoc`, `afn`, a contracted conversion or approximation, or the size of an angle allows results that cannot be listed"
            }
        }
    }
}

/// How far from the true result an approximation may be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bound {
    /// The inputs for which it holds.
    pub domain: String,
    pub bound: String,
}

/// One freedom of one instruction.
#[derive(Clone, Debug)]
pub struct Choice {
    pub rule: Rule,
    pub line: u32,
    /// One bit that turns on a departure from the plain reading.
    pub gate: Option<Term>,
    /// Freely chosen bits. With a gate, they stand for the whole of `ite(gate, _, _)`.
    pub value: Option<Term>,
    /// What a proof that uses this choice has shown.
    pub bound: Option<Bound>,
    /// The gate and the value of the same freedom in the function being compared with.
    pub twin: Option<(Option<Term>, Option<Term>)>,
}

/// The freedoms of one function, collected while it is read.
#[derive(Debug, Default)]
pub(crate) struct Freedoms {
    pub choices: Vec<Choice>,
    pub envelopes: Vec<Envelope>,
    /// The function is the target of a refinement, so every one of its readings must be right.
    pub is_target: bool,
    site: (String, u32),
    used_at_site: HashMap<(String, Rule), usize>,
    by_site: HashMap<(String, Rule, usize), usize>,
    target: Option<Box<Freedoms>>,
}

impl Freedoms {
    pub fn of_target() -> Freedoms {
        Freedoms {
            is_target: true,
            ..Freedoms::default()
        }
    }

    /// For the source of a refinement, whose instructions of the same name may be unchanged.
    pub fn mirroring(mut target: Freedoms) -> Freedoms {
        Freedoms {
            envelopes: std::mem::take(&mut target.envelopes),
            target: Some(Box::new(target)),
            ..Freedoms::default()
        }
    }

    /// Names the instruction that the next choices belong to.
    pub fn enter(&mut self, name: &str, line: u32) {
        self.site = (name.to_owned(), line);
    }

    /// Any `width` bits.
    pub fn bits(&mut self, g: &Graph, rule: Rule, width: u32) -> Term {
        let value = self.unknown(g, rule, width);
        self.record(g, rule, None, Some(value), None);
        value
    }

    /// Any truth value.
    pub fn flag(&mut self, g: &Graph, rule: Rule) -> Term {
        let gate = self.unknown(g, rule, 1);
        self.record(g, rule, Some(gate), None, None);
        gate
    }

    /// Any truth value, which all lanes choose together.
    pub fn common_flag(&mut self, g: &Graph, rule: Rule) -> Term {
        role::common(g, self.flag(g, rule))
    }

    /// `plain` or `other`.
    pub fn either(&mut self, g: &Graph, rule: Rule, plain: Term, other: Term) -> Term {
        if plain == other {
            plain
        } else {
            g.ite(self.flag(g, rule), other, plain)
        }
    }

    /// `plain` or an accepted approximation of it.
    pub fn formula(&mut self, g: &Graph, bound: Bound, plain: Term, formula: Term) -> Term {
        let gate = self.unknown(g, Rule::Formula, 1);
        self.record(g, Rule::Formula, Some(gate), None, Some(bound));
        g.ite(gate, formula, plain)
    }

    /// `plain`, or what `allowed` makes of any value as wide as it.
    pub fn departure(
        &mut self,
        g: &Graph,
        rule: Rule,
        bound: Option<Bound>,
        plain: Term,
        allowed: impl FnOnce(Term) -> Term,
    ) -> Term {
        let (gate, value) = (
            self.unknown(g, rule, 1),
            self.unknown(g, rule, g.width(plain)),
        );
        self.record(g, rule, Some(gate), Some(value), bound);
        g.ite(gate, allowed(value), plain)
    }

    /// `plain`, or any value at all: see [`Rule::Unlisted`]. On well-conditioned inputs, that value
    /// is taken to be near `center`.
    pub fn unlisted(&mut self, g: &Graph, format: Format, plain: Term, center: Term) -> Term {
        let mut value = plain;
        let result = self.departure(g, Rule::Unlisted, None, plain, |any| {
            value = any;
            any
        });
        self.envelopes.push(Envelope {
            value,
            format,
            center,
            radius: Radius::Steps(0),
            applies: g.bool(true),
            is_assumed: true,
        });
        result
    }

    fn unknown(&self, g: &Graph, rule: Rule, width: u32) -> Term {
        let kind = match (self.is_target, rule) {
            (false, _) => Kind::Choice,
            // LLVM takes `pow(x, 2)` for `x * x`, so a target is not blamed for its last place.
            (true, Rule::Tolerance) => Kind::Approximation,
            (true, Rule::Formula | Rule::Unlisted) => Kind::Unbounded,
            (true, _) => Kind::Input,
        };
        let whose = if self.is_target {
            "the target's choice"
        } else {
            "choice"
        };
        role::chosen(
            g,
            g.fresh(&format!("{whose} at %{}", self.site.0), kind, width),
        )
    }

    fn record(
        &mut self,
        g: &Graph,
        rule: Rule,
        gate: Option<Term>,
        value: Option<Term>,
        bound: Option<Bound>,
    ) {
        let mut twin = None;
        if self.is_target || self.target.is_some() {
            // A pass moves an `undef` about, so those are paired by their order alone.
            let (site, class) = match rule {
                Rule::Undef | Rule::Freeze => (String::new(), Rule::Undef),
                _ => (self.site.0.clone(), rule),
            };
            let count = self.used_at_site.entry((site.clone(), class)).or_default();
            let key = (site, class, *count);
            *count += 1;
            let width = |value: Option<Term>| value.map(|value| g.width(value));
            twin = (self.target.as_ref())
                .and_then(|target| Some(&target.choices[*target.by_site.get(&key)?]))
                .filter(|other| width(other.value) == width(value) && other.bound == bound)
                .map(|other| (other.gate, other.value));
            self.by_site.insert(key, self.choices.len());
        }
        self.choices.push(Choice {
            rule,
            line: self.site.1,
            gate,
            value,
            bound,
            twin,
        });
    }
}
