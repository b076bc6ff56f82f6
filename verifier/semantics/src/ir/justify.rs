//! What the target of a refinement assumes, held against what its source does.
//!
//! The target may have no undefined behaviour that the source lacks. Running it does not show all
//! of that: whether memory can be accessed, and whether alias metadata is true, are known only from
//! the source. One reading of the source is enough to justify an assumption, because a source that
//! is undefined in one reading allows everything.

use negzero_ir::{CallingConv, Function, Type};
use negzero_term::{Graph, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::meaning::{Effect, Meaning, Region, Severity};
use super::value::Origin;
use crate::address::{Address, distance, overlaps};
use crate::caveat::Caveat;
use crate::kernel::KernelInputs;

/// How many pairs of regions are compared. Past that, nothing more counts as justified.
const MOST_PAIRS: usize = 200_000;
/// The largest region that is justified byte by byte.
const MOST_BYTES: u64 = 256;
const DISPATCH_PACKET_SIZE: u64 = 64;
const HIDDEN_ARGUMENTS_SIZE: u64 = 256;
const NO_CLOBBER: &str = "amdgpu.noclobber";

/// What the target adds to the source.
pub(crate) struct Additions {
    /// Where the target is undefined.
    pub undefined: Term,
    /// Where the source breaks a promise of its own, so that the target may.
    pub excused: Term,
    pub caveats: Vec<Caveat>,
    pub assumptions: Vec<String>,
}

pub(crate) fn additions(
    g: &Graph,
    (source_function, source): (&Function, &Meaning),
    (target_function, target): (&Function, &Meaning),
    kernel: &KernelInputs,
) -> Additions {
    let certain = |meaning: &Meaning| {
        let breaches = meaning.breaches.iter();
        let certain = breaches.filter(|breach| breach.severity == Severity::Undefined);
        g.any(certain.map(|breach| breach.condition))
    };
    let mut additions = Additions {
        undefined: g.or(target.undefined, certain(target)),
        excused: certain(source),
        caveats: Vec::new(),
        assumptions: Vec::new(),
    };
    let mut justifier = Justifier {
        g,
        source,
        target,
        pairs: 0,
    };
    justifier.promises(&mut additions);
    justifier.accesses(source_function, kernel, &mut additions);
    justifier.alias_metadata(&mut additions);
    // This speaks of every input, even of those on which the source is undefined.
    let is_speculatable = |function: &Function| function.attrs.has("speculatable");
    let may_trap = g.value(additions.undefined) != Some(0) || !target.effects.is_empty();
    if may_trap && is_speculatable(target_function) && !is_speculatable(source_function) {
        let reason = "the target adds `speculatable`, but may have effects or be undefined";
        (additions.caveats).push(Caveat::blocks_proof(g.bool(true), reason));
    }
    (additions.caveats).retain(|caveat| g.value(caveat.condition) != Some(0));
    additions
}

struct Justifier<'a> {
    g: &'a Graph,
    source: &'a Meaning,
    target: &'a Meaning,
    pairs: usize,
}

/// The memory outside its frame that a function accesses, or promises to be accessible.
fn regions(g: &Graph, meaning: &Meaning) -> Vec<Region> {
    let accessed = meaning.effects.iter().filter_map(|effect| effect.region(g));
    (accessed.chain(meaning.regions.iter().copied()))
        .filter(|region| region.size > 0 && g.value(region.guard) != Some(0))
        .collect()
}

impl Justifier<'_> {
    /// Terms of the source, in the reading that makes the same choices as the target.
    fn mirrored(&self, terms: &[Term]) -> Vec<Term> {
        let g = self.g;
        let mut twins = FxHashMap::default();
        for choice in &self.source.freedoms.choices {
            let (gate, value) = choice.twin.unwrap_or_default();
            for (own, twin) in [(choice.gate, gate), (choice.value, value)] {
                twins.extend(own.map(|own| (own, twin.unwrap_or(g.constant(g.width(own), 0)))));
            }
        }
        g.transform(terms, |term, _| twins.get(&term).copied())
    }

    fn mirrored_regions(&self, mut regions: Vec<Region>) -> Vec<Region> {
        let terms = regions.iter().flat_map(|it| [it.guard, it.address.bits]);
        let terms = self.mirrored(&terms.collect::<Vec<_>>());
        for (region, terms) in regions.iter_mut().zip(terms.chunks(2)) {
            (region.guard, region.address.bits) = (terms[0], terms[1]);
        }
        regions
    }

    /// A doubt about the target stands, unless the source raises it too.
    fn promises(&self, additions: &mut Additions) {
        let g = self.g;
        let breaches = self.target.breaches.iter();
        for breach in breaches.filter(|breach| breach.severity == Severity::Doubtful) {
            let same = (self.source.breaches.iter()).filter(|it| it.promise == breach.promise);
            let excuse = g.or(additions.excused, g.any(same.map(|it| it.condition)));
            additions.caveats.push(Caveat::blocks_proof(
                g.and(breach.condition, g.not(self.mirrored(&[excuse])[0])),
                format!("the target may break {}", breach.promise),
            ));
        }
    }

    /// The condition under which `needed` is reached, and has a byte that none of `known` has.
    fn uncovered(&mut self, needed: &Region, known: &[&Region]) -> Term {
        let g = self.g;
        let mut covered = |address: Address, size: u64| {
            self.pairs += known.len();
            let known = if self.pairs > MOST_PAIRS { &[] } else { known };
            let fitting =
                (known.iter()).filter(|it| it.address.space == address.space && it.size >= size);
            g.any(fitting.map(|region| {
                let offset = distance(g, address.bits, region.address.bits);
                let inside = g.ule(offset, g.constant(g.width(offset), region.size - size));
                g.and(
                    g.or(g.bool(region.guard == needed.guard), region.guard),
                    inside,
                )
            }))
        };
        let mut whole = covered(needed.address, needed.size);
        if g.value(whole) != Some(1) && needed.size <= MOST_BYTES {
            whole =
                g.all((0..needed.size).map(|at| covered(needed.address.offset(g, at as i64), 1)));
        }
        g.and(needed.guard, g.not(whole))
    }

    /// The target may read what the source reads, writes or calls dereferenceable. It may write only
    /// what the source writes or calls writable.
    fn accesses(&mut self, function: &Function, kernel: &KernelInputs, additions: &mut Additions) {
        let g = self.g;
        let own = regions(g, self.source);
        let mut known = self.mirrored_regions(own.clone());
        let given = [
            (kernel.dispatch_pointer, DISPATCH_PACKET_SIZE),
            (kernel.implicit_pointer, HIDDEN_ARGUMENTS_SIZE),
        ];
        known.extend(given.into_iter().filter_map(|(pointer, size)| {
            Some(Region {
                address: Address::global(pointer?),
                size,
                guard: g.bool(true),
                origin: Origin::Plain,
                writable: false,
                constant: true,
                line: 0,
            })
        }));
        let key = |it: &Region| (it.address, it.size, it.guard, it.writable, it.constant);
        let unchanged: FxHashSet<_> = known.iter().map(key).collect();
        let words: Vec<Region> = known.iter().map(|region| whole_words(g, region)).collect();
        for needed in regions(g, self.target) {
            if unchanged.contains(&key(&needed)) {
                continue;
            }
            let adds_constant = needed.constant && may_change(function, needed.origin);
            let serves = |region: &&Region| {
                (region.writable || !needed.writable) && (region.constant || !adds_constant)
            };
            let mut serving: Vec<&Region> = known.iter().filter(serves).collect();
            let mut lacking = self.uncovered(&needed, &serving);
            if needed.constant && needed.size == 4 && g.value(lacking) != Some(0) {
                serving.extend(words.iter().filter(serves));
                lacking = self.uncovered(&needed, &serving);
                let premise = "constant memory can be read in whole, aligned words".to_owned();
                additions.assumptions = vec![premise];
            }
            let kind = match (needed.writable, adds_constant) {
                (true, _) => "writable",
                (_, true) => "constant",
                _ => "dereferenceable",
            };
            let line = needed.line;
            additions.caveats.push(Caveat::blocks_proof(
                lacking,
                format!("line {line} of the target takes memory to be {kind}, which the source does not show"),
            ));
            // Bytes near one that the source touches may lie in the same object. If the source
            // touches nothing through a parameter, the caller need not give it an object at all.
            if matches!(needed.origin, Origin::Parameter(_)) && self.pairs <= MOST_PAIRS {
                let related = own.iter().filter(|region| {
                    region.origin == needed.origin || !matches!(region.origin, Origin::Parameter(_))
                });
                let untouched = g.not(g.any(related.map(|region| region.guard)));
                additions.undefined = g.or(additions.undefined, g.and(lacking, untouched));
            }
        }
    }

    /// Two accesses of the target must not meet if it gives one of them alias metadata that the
    /// source does not have on that address.
    fn alias_metadata(&mut self, additions: &mut Additions) {
        let g = self.g;
        let tagged = self.source.effects.iter().filter(|it| !it.tags.is_empty());
        let (tags, known): (Vec<_>, Vec<_>) = tagged
            .filter_map(|effect| Some((&effect.tags, effect.whole_region()?)))
            .unzip();
        let known = self.mirrored_regions(known);
        let accesses = self.target.effects.iter().enumerate();
        let accesses =
            accesses.filter_map(|(at, effect)| Some((at, effect, effect.whole_region()?)));
        for (at, effect, region) in accesses.clone() {
            for tag in &effect.tags {
                let alike = known.iter().zip(&tags).filter(|it| it.1.contains(tag));
                let added = self.uncovered(&region, &alike.map(|it| it.0).collect::<Vec<_>>());
                if g.value(added) == Some(0) {
                    continue;
                }
                let kind = tag.split('#').next().unwrap_or(tag);
                let conflicts = |other_at: usize, other: &Effect| match kind {
                    NO_CLOBBER => other_at < at && other.is_store(),
                    // Accesses of one type may alias.
                    "tbaa" if other.tags.contains(tag) => false,
                    _ => {
                        other_at != at
                            && !other.tags.is_empty()
                            && (effect.is_store() || other.is_store())
                    }
                };
                let rivals = accesses.clone().filter(|it| conflicts(it.0, it.1));
                let meetings = rivals.map(|(_, _, other)| {
                    self.pairs += 1;
                    if self.pairs > MOST_PAIRS {
                        return g.bool(true);
                    }
                    let [a, b] = [region, other].map(|it| (it.address, it.size));
                    g.and(other.guard, overlaps(g, a, b))
                });
                additions.caveats.push(Caveat::blocks_proof(
                    g.and(added, g.any(meetings)),
                    format!(
                        "the target adds `!{kind}` on line {}, where accesses may alias",
                        effect.line
                    ),
                ));
            }
        }
    }
}

/// The aligned word in which a region starts. The backend widens small constant loads to that.
fn whole_words(g: &Graph, region: &Region) -> Region {
    let bits = region.address.bits;
    let address = Address {
        bits: g.and(bits, g.constant(g.width(bits), !3)),
        ..region.address
    };
    Region {
        address,
        size: 4,
        writable: false,
        ..*region
    }
}

/// Whether a caller may change what lies behind a pointer of this origin between two calls.
fn may_change(function: &Function, origin: Origin) -> bool {
    let Origin::Parameter(position) = origin else {
        return false;
    };
    function.calling_conv != CallingConv::Kernel
        && *function.value_type(function.params[position].value) != Type::Ptr(4)
}
