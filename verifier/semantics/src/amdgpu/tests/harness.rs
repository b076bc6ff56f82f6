//! Runs a few lines of assembly in a small world, by default with lane 0 alone active.

use std::collections::{BTreeMap, BTreeSet};

use negzero_isa::{Program, Target};
use negzero_term::{Graph, Kind, Op, Term, scalar};

use crate::Unsupported;
use crate::address::{Apertures, Byte};
use crate::amdgpu::{
    Access, CallSite, Environment, Exit, Location, Meeting, RegisterAccess, Returned, emulate,
};
use crate::caveat::{self, CaveatKind};
use crate::event::Orders;
use crate::memory::{Contents, Memory};
use crate::role;
use crate::wave::{Expansion, Lanes, Wave};

/// MODE in functions and kernels: IEEE, DX10_CLAMP, all denormals kept, round to nearest.
pub const DEFAULT: u64 = 0x3f0;
/// The last word of a descriptor that stands for one of the IR's.
const RAW_BUFFER: u64 = 0x3102_7000;
/// What a register holds if a test neither writes nor sets it.
pub const GARBAGE: u64 = 0xdead_beef;

/// Registers are variables named after themselves. No event orders anything.
struct World<'g> {
    g: &'g Graph,
    accesses: Vec<Access>,
    memory: Memory,
}

impl Environment for World<'_> {
    fn initial(&mut self, location: Location) -> Term {
        let unknown = self.g.variable(&location.to_string(), Kind::Input, 32);
        if location.is_per_lane() {
            role::per_lane(self.g, unknown)
        } else {
            unknown
        }
    }

    fn may_be_generic(&self, _: Term) -> bool {
        true
    }

    fn is_scratch(&mut self, descriptor: [Term; 4]) -> bool {
        descriptor == [0, 1, 2, 3].map(|index| self.initial(Location::Scalar(index)))
    }

    fn is_buffer(&self, descriptor: [Term; 4]) -> bool {
        self.g.value(descriptor[3]) == Some(RAW_BUFFER)
    }

    fn apertures(&self) -> Option<Apertures> {
        None
    }

    fn splits_groups(&self) -> bool {
        false
    }

    fn symbol(&mut self, name: &str, _: bool) -> Term {
        self.g.variable(name, Kind::Input, 64)
    }

    fn meet(&mut self, _: Meeting) -> Option<Orders> {
        None
    }

    fn callee(&self, _: Term) -> Option<String> {
        None
    }

    fn call(&mut self, site: &CallSite) -> Result<Returned, Unsupported> {
        Err(Unsupported::new("a call", site.line))
    }

    fn update(&mut self, access: &Access, new: &dyn Fn(Term) -> Term) -> Result<Term, Unsupported> {
        let (g, place) = (self.g, (access.start(), access.size.into()));
        let found = self.memory.load_in_turn(g, access.guard, place, 0);
        let old = g.join(&Vec::from_iter(found.iter().map(|it| it.bits)));
        let bytes = (0..access.size).map(|at| g.extract(new(old), 8 * at, 8));
        self.store(access, &Vec::from_iter(bytes)).map(|()| old)
    }

    fn load(&mut self, access: &Access) -> Result<Vec<Term>, Unsupported> {
        self.accesses.push(*access);
        self.memory.exchange();
        Ok(self.memory.bits(self.g, access.start(), access.size.into()))
    }

    fn store(&mut self, access: &Access, bytes: &[Term]) -> Result<(), Unsupported> {
        self.accesses.push(*access);
        let bytes = bytes.iter().map(|&bits| Byte::defined(self.g, bits));
        self.memory
            .store(self.g, access.start(), bytes, access.guard);
        Ok(())
    }

    /// Every block copies v0 to v1.
    fn inline_asm(
        &mut self,
        _: &str,
        _: Term,
        _: u32,
        registers: &mut dyn RegisterAccess,
    ) -> Result<(), Unsupported> {
        let value = registers.read(Location::Vector(0));
        let value = value.unwrap_or_else(|| self.initial(Location::Vector(0)));
        registers.write(Location::Vector(1), value);
        Ok(())
    }
}

pub struct Run {
    pub g: Graph,
    pub exit: Exit,
    pub accesses: Vec<Access>,
    /// The byte at an address that nobody has stored to.
    pub initial_byte: fn(u64) -> u64,
}

/// `cpu` may be followed by a blank and `-mattr` switches. ` | ` ends a line, as a newline does.
pub fn try_run(cpu: &str, mode: u64, code: &str) -> Result<Run, Unsupported> {
    try_run_in(Lanes::Lone, cpu, mode, code)
}

/// The registers as one lane of a wave has them. Another's `v0` is the input `v0 in lane 1`.
pub fn try_run_in(lanes: Lanes, cpu: &str, mode: u64, code: &str) -> Result<Run, Unsupported> {
    let (cpu, attributes) = cpu.split_once(' ').unwrap_or((cpu, ""));
    let target = Target::new(cpu)
        .unwrap()
        .with_attributes(attributes)
        .unwrap();
    let code = code.replace(" | ", "\n");
    let program = Program::read_body("test", (1..).zip(code.lines()));
    let g = Graph::new();
    let wave = Wave::new(&g, target.wave_size());
    let log = (lanes.count() > 1).then(|| wave.new_log());
    let mut world = World {
        g: &g,
        accesses: Vec::new(),
        memory: Memory::new(Contents::default(), log),
    };
    let mode = g.constant(32, mode);
    let mut exit = emulate(&g, &wave, &program, &target, mode, &mut world)?;
    let mut accesses = world.accesses;
    let mut expansion = Expansion::new(&wave, lanes);
    let terms = (exit.registers.values_mut())
        .chain([&mut exit.active, &mut exit.mode])
        .chain(exit.caveats.iter_mut().map(|it| &mut it.condition))
        .chain(exit.trace.iter_mut().map(|it| &mut it.guard))
        .chain(
            accesses
                .iter_mut()
                .flat_map(|it| [&mut it.guard, &mut it.address]),
        );
    terms.for_each(|term| *term = expansion.own(*term));
    Ok(Run {
        g,
        exit,
        accesses,
        initial_byte: |address| address & 0xff,
    })
}

pub fn run(cpu: &str, mode: u64, code: &str) -> Run {
    try_run(cpu, mode, code).unwrap_or_else(|refusal| panic!("{code}: {refusal}"))
}

/// Initial values of registers, by name.
pub type Inputs<'a> = &'a [(&'a str, u64)];

impl Run {
    /// The final value of a register, or of several joined by `:`, the first one lowest.
    pub fn register(&self, names: &str) -> Term {
        let one = |name: &str| {
            let mut written = self.exit.registers.iter();
            let found = written.find(|(location, _)| location.to_string() == name);
            found.map_or_else(|| self.g.variable(name, Kind::Input, 32), |(_, &term)| term)
        };
        self.g.join(&names.split(':').map(one).collect::<Vec<_>>())
    }

    /// The value under the likeliest facts, with approximations correctly rounded.
    pub fn value(&self, term: Term, inputs: Inputs) -> u64 {
        self.evaluate(term, inputs, &BTreeMap::new())
    }

    /// The values under every reading of the disputed facts.
    pub fn candidates(&self, term: Term, inputs: Inputs) -> BTreeSet<u64> {
        let mut readings = vec![BTreeMap::new()];
        for node in self.g.cone(&[term]).into_iter().map(|t| self.g.node(t)) {
            if let Op::Unknown(id) = node.op
                && self.g.kind(id) == Kind::Fact
            {
                let with = |reading: &BTreeMap<_, _>, value| {
                    let mut reading = reading.clone();
                    reading.insert(id.index(), value);
                    reading
                };
                let each = |reading| (0..1 << node.width).map(move |value| with(reading, value));
                readings = readings.iter().flat_map(each).collect();
            }
        }
        let values = readings
            .iter()
            .map(|facts| self.evaluate(term, inputs, facts));
        values.collect()
    }

    fn evaluate(&self, term: Term, inputs: Inputs, facts: &BTreeMap<usize, u64>) -> u64 {
        let values = scalar::evaluate(&self.g, &[term], |id, arguments| {
            let unknown = self.g.unknown(id);
            match unknown.kind {
                Kind::Input if arguments.len() == 1 => (self.initial_byte)(arguments[0]),
                Kind::Input => {
                    let given = inputs.iter().find(|(name, _)| *name == unknown.name);
                    given.map_or(GARBAGE, |&(_, value)| value)
                }
                _ => facts.get(&id.index()).copied().unwrap_or(0),
            }
        });
        values[&term]
    }

    pub fn unroll_limit(&self) -> Term {
        caveat::unroll_limit(&self.g, &self.exit.caveats)
    }

    pub fn never_blocks_proof(&self) -> bool {
        caveat::of_kind(&self.exit.caveats, CaveatKind::BlocksProof).count() == 0
    }

    /// The reasons of the caveats that block a proof on these inputs.
    pub fn proof_blockers(&self, inputs: Inputs) -> Vec<&str> {
        let caveats = caveat::of_kind(&self.exit.caveats, CaveatKind::BlocksProof);
        let holding = caveats.filter(|caveat| self.value(caveat.condition, inputs) == 1);
        holding.map(|caveat| caveat.reason.as_str()).collect()
    }
}

/// Checks a table of cases, in hexadecimal.
///
/// A line `on CPU MODE` applies to the cases after it. A case is `CODE with INPUTS gives OUTPUTS`,
/// where both lists hold `register=value`, `v2:v3` is a pair, and `a/b` lists the candidates.
pub fn check(cases: &str) {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).unwrap();
    let settings = |list| str::split_whitespace(list).map(|item| item.split_once('=').unwrap());
    let (mut cpu, mut mode, mut wrong) = ("", 0, Vec::new());
    for line in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some((name, bits)) = line.strip_prefix("on ").and_then(|on| on.rsplit_once(' ')) {
            (cpu, mode) = (name, hex(bits));
            continue;
        }
        let (setup, outputs) = line.split_once(" gives ").unwrap();
        let (code, inputs) = setup.split_once(" with ").unwrap_or((setup, ""));
        let dwords = settings(inputs).flat_map(|(names, value)| {
            let names = names.split(':').zip([0, 32]);
            names.map(move |(name, low)| (name, hex(value) >> low))
        });
        let inputs: Vec<_> = dwords.collect();
        let run = run(cpu, mode, code);
        assert_eq!(run.proof_blockers(&inputs), [""; 0], "{line}");
        for (names, expected) in settings(outputs) {
            let actual = run.candidates(run.register(names), &inputs);
            if actual != expected.split('/').map(hex).collect() {
                wrong.push(format!("{names} is {actual:x?} on {cpu} {mode:x}: {line}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
