//! What a function's attributes promise about its accesses and its result.
//!
//! These are checked after the run, when every access is known. A promise that can be broken is
//! recorded as a [`Breach`](super::meaning::Breach). LLVM's tests often carry attributes that are
//! untrue of them, and code for those is still held to what the instructions say.

use negzero_ir::{CallingConv, Intrinsic, Permission, Promises, Type};
use negzero_term::{Graph, Op, Term};
use rustc_hash::FxHashMap;

use super::interpreter::Interpreter;
use super::meaning::{Effect, Region, Severity};
use super::value::{Lane, Origin, any_poison};
use crate::address::{Address, AddressSpace, Byte, overlaps};

/// How many pairs of a byte and an access are compared for one `initializes`.
const MOST_PAIRS: u64 = 100_000;

/// An access to memory that the caller can see.
struct Access {
    effect: Effect,
    address: Address,
}

/// For each of `roots`, the condition under which it is `base` plus some offset.
fn based_on(g: &Graph, base: Term, roots: &[Term]) -> Vec<Term> {
    let mut based: FxHashMap<Term, Term> = FxHashMap::default();
    for term in g.cone(roots) {
        let node = g.node(term);
        let condition = match node.op {
            _ if term == base => g.bool(true),
            Op::Ite => g.ite(node[0], based[&node[1]], based[&node[2]]),
            Op::Add => g.or(based[&node[0]], based[&node[1]]),
            _ => g.bool(false),
        };
        based.insert(term, condition);
    }
    roots.iter().map(|root| based[root]).collect()
}

impl Interpreter<'_> {
    pub(super) fn check_promises(&mut self) {
        let (g, function) = (self.g, self.function);
        let outside = |effect: &Effect| {
            let effect = Effect {
                guard: effect.outside_frame(g),
                ..effect.clone()
            };
            let address = effect.address?;
            (g.value(effect.guard) != Some(0)).then_some(Access { effect, address })
        };
        let accesses: Vec<Access> = self.meaning.effects.iter().filter_map(outside).collect();
        let mut through_any = vec![g.bool(false); accesses.len()];
        for (position, param) in function.params.iter().enumerate() {
            let promises = function.promises(param.value);
            let lanes = self.values[param.value.index()].clone().unwrap_or_default();
            if promises.returned {
                let pairs = lanes.iter().zip(&self.meaning.result);
                let differs = g.any(pairs.map(|(given, result)| g.ne(given.bits, result.bits)));
                let is_value = g.not(any_poison(g, &self.meaning.result));
                let broken = g.all([self.returns, is_value, differs]);
                self.parameter_breach(broken, Severity::Undefined, "returned", position);
            }
            if !function.value_type(param.value).is_ptr() {
                continue;
            }
            let through = self.accesses_through(position, lanes[0].bits, &accesses);
            for (any, &this) in through_any.iter_mut().zip(&through) {
                *any = g.or(*any, this);
            }
            self.check_use(position, &promises, &accesses, &through);
            self.check_escapes(position, lanes[0].bits, &promises, &accesses);
            self.check_initializes(position, lanes[0].bits, &promises, &accesses, &through);
            if let Some(size) = promises.dead_on_return {
                self.kill_stores(lanes[0].bits, size, &accesses, &through);
            }
        }
        self.check_memory_effects(&accesses, &through_any);
        if function.attrs.has("noreturn") {
            self.meaning
                .breach(self.returns, Severity::Undefined, "`noreturn`");
        }
    }

    fn parameter_breach(&mut self, broken: Term, severity: Severity, word: &str, position: usize) {
        let promise = format!("`{word}` on parameter {}", position + 1);
        self.meaning.breach(broken, severity, &promise);
    }

    /// For each access, the condition under which it happens through this parameter.
    fn accesses_through(&self, position: usize, pointer: Term, accesses: &[Access]) -> Vec<Term> {
        let g = self.g;
        let unplain = |access: &&Access| !matches!(access.effect.origin, Origin::Parameter(_));
        let addresses = accesses.iter().filter(unplain).map(|it| it.address.bits);
        let mut traced = based_on(g, pointer, &addresses.collect::<Vec<_>>()).into_iter();
        let through = |access: &Access| {
            let is_based = match access.effect.origin {
                Origin::Parameter(own) => g.bool(own == position),
                _ => traced.next().expect("each such address was traced"),
            };
            g.and(access.effect.guard, is_based)
        };
        accesses.iter().map(through).collect()
    }

    /// `readnone`, `writeonly`, and what `restrict_accesses` cannot see of `readonly` and `noalias`.
    fn check_use(
        &mut self,
        position: usize,
        promises: &Promises,
        accesses: &[Access],
        through: &[Term],
    ) {
        let (g, attrs) = (self.g, &self.function.params[position].attrs);
        let all = || accesses.iter().zip(through.iter().copied());
        let any = |stores| {
            let chosen = all().filter(|(access, _)| access.effect.is_store() == stores);
            g.any(chosen.map(|(_, through)| through))
        };
        if promises.readnone {
            let broken = g.or(any(false), any(true));
            self.parameter_breach(broken, Severity::Undefined, "readnone", position);
        }
        if promises.writeonly {
            // A load is allowed if its value has no effect.
            self.parameter_breach(any(false), Severity::Doubtful, "writeonly", position);
        }
        if attrs.readonly {
            self.parameter_breach(any(true), Severity::Undefined, "readonly", position);
        }
        if attrs.noalias {
            let is_plain = |access: &Access| matches!(access.effect.origin, Origin::Parameter(_));
            let mut meetings = Vec::new();
            for (ours, through) in all().filter(|it| g.value(it.1) != Some(0)) {
                for (other, also) in all() {
                    let writes = ours.effect.is_store() || other.effect.is_store();
                    if writes && !(is_plain(ours) && is_plain(other)) {
                        let [a, b] = [ours, other].map(|it| (it.address, it.effect.size()));
                        let apart = g.and(other.effect.guard, g.not(also));
                        meetings.push(g.all([through, apart, overlaps(g, a, b)]));
                    }
                }
            }
            // A pointer that was loaded may be based on this one too.
            self.parameter_breach(g.any(meetings), Severity::Doubtful, "noalias", position);
        }
    }

    /// `nocapture` and `captures`.
    fn check_escapes(
        &mut self,
        position: usize,
        pointer: Term,
        promises: &Promises,
        accesses: &[Access],
    ) {
        let g = self.g;
        let stores = accesses.iter().map(|access| &access.effect);
        let stored = stores
            .filter(|effect| promises.never_stored && effect.is_store())
            .flat_map(|store| store.scalars.iter().map(|it| (store.guard, it.1.bits)));
        let returned = (self.meaning.result.iter())
            .filter(|_| promises.never_returned)
            .map(|lane| (self.returns, lane.bits));
        let (guards, values): (Vec<_>, Vec<_>) = (stored.chain(returned))
            .filter(|&(_, bits)| g.width(bits) == g.width(pointer))
            .unzip();
        let escapes = guards.into_iter().zip(based_on(g, pointer, &values));
        let broken = g.any(escapes.map(|(guard, based)| g.and(guard, based)));
        // It is undefined only if the caller goes on to use the copy.
        self.parameter_breach(broken, Severity::Doubtful, "captures", position);
    }

    /// A byte that is read too early is poison, and one that is never written becomes `undef`.
    fn check_initializes(
        &mut self,
        position: usize,
        pointer: Term,
        promises: &Promises,
        accesses: &[Access],
        through: &[Term],
    ) {
        let g = self.g;
        let lengths = (promises.initializes.iter()).map(|range| range.end.abs_diff(range.start));
        let bytes = lengths.fold(0, u64::saturating_add);
        if bytes.saturating_mul(accesses.len() as u64 + 1) > MOST_PAIRS {
            return self.parameter_breach(
                g.bool(true),
                Severity::Doubtful,
                "initializes",
                position,
            );
        }
        let mut broken = Vec::new();
        for offset in promises.initializes.iter().cloned().flatten() {
            let mut unwritten = g.bool(true);
            for (access, &through) in accesses.iter().zip(through) {
                if g.value(through) == Some(0) || g.width(access.address.bits) != g.width(pointer) {
                    continue;
                }
                let byte = Address {
                    bits: g.offset(pointer, offset),
                    ..access.address
                };
                let reached = (access.address, access.effect.size());
                let hit = g.and(through, overlaps(g, (byte, 1), reached));
                if access.effect.is_store() && !access.effect.is_volatile() {
                    unwritten = g.and(unwritten, g.not(hit));
                } else {
                    broken.push(g.and(unwritten, hit));
                }
            }
            broken.push(g.and(unwritten, self.returns));
        }
        self.parameter_breach(g.any(broken), Severity::Doubtful, "initializes", position);
    }

    /// `dead_on_return`: what was stored through the pointer, within `size` bytes, becomes poison.
    fn kill_stores(&mut self, pointer: Term, size: u64, accesses: &[Access], through: &[Term]) {
        let g = self.g;
        for (access, &through) in accesses.iter().zip(through) {
            let is_ours = g.value(through) != Some(0) && access.effect.is_store();
            if !is_ours || g.width(access.address.bits) != g.width(pointer) {
                continue;
            }
            for offset in 0..access.effect.size() {
                let byte = access.address.offset(g, offset as i64);
                let inside = match size {
                    u64::MAX => g.bool(true),
                    _ => overlaps(
                        g,
                        (byte, 1),
                        (
                            Address {
                                bits: pointer,
                                ..byte
                            },
                            size,
                        ),
                    ),
                };
                (self.meaning.memory).store(g, byte, [Byte::poison(g)], g.and(through, inside));
            }
        }
    }

    /// `memory(...)`, and the attributes that it replaced.
    fn check_memory_effects(&mut self, accesses: &[Access], through_any: &[Term]) {
        const PROMISE: &str = "the memory attribute";
        let (g, effects) = (self.g, self.function.attrs.memory_effects());
        let (mut certain, mut doubtful) = (Vec::new(), Vec::new());
        for (Access { effect, .. }, &through) in accesses.iter().zip(through_any) {
            let permits = |permission: Permission| match effect.is_store() {
                true => permission.write,
                false => permission.read || effect.constant,
            };
            let breaks = |permission: Permission| {
                !permits(permission) && (effect.is_store() || !permission.write)
            };
            // The origin of other pointers is not known for sure.
            let is_certain = breaks(effects.arguments)
                && (matches!(effect.origin, Origin::Parameter(_)) || breaks(effects.other));
            let [arguments, other] = [effects.arguments, effects.other].map(|it| !permits(it));
            let broken = g.and(
                effect.guard,
                g.ite(through, g.bool(arguments), g.bool(other)),
            );
            if is_certain {
                &mut certain
            } else {
                &mut doubtful
            }
            .push(broken);
        }
        if !effects.inaccessible.write {
            let ports = self.meaning.effects.iter().filter(|it| it.is_volatile());
            doubtful.extend(ports.map(|effect| effect.outside_frame(g)));
        }
        self.meaning
            .breach(g.any(certain), Severity::Undefined, PROMISE);
        self.meaning
            .breach(g.any(doubtful), Severity::Doubtful, PROMISE);
    }

    /// Checks the attribute by which a function says that it never calls this intrinsic.
    pub(super) fn check_input_is_wanted(&mut self, intrinsic: Intrinsic) {
        let Some(input) = intrinsic.name().strip_prefix("llvm.amdgcn.") else {
            return;
        };
        let attribute = format!("amdgpu-no-{}", input.replace('.', "-"));
        // A kernel is always given the x ids, so LLVM leaves their attributes on one that uses them.
        let is_given =
            self.function.calling_conv == CallingConv::Kernel && input.ends_with(".id.x");
        if self.function.attrs.has(&attribute) && !is_given {
            (self.meaning).breach(self.guard, Severity::Doubtful, &format!("`{attribute}`"));
        }
    }

    /// Notes that `size` bytes can be read at a pointer, where `condition` holds.
    pub(super) fn promise_region(
        &mut self,
        (pointer, ty): (Lane, &Type),
        size: u64,
        condition: Term,
        writable: bool,
    ) {
        let g = self.g;
        let space = match (g.width(pointer.bits), ty.scalar()) {
            (64, _) => AddressSpace::Global,
            (_, Type::Ptr(3)) => AddressSpace::Local,
            _ => AddressSpace::Private,
        };
        let address = Address {
            space,
            bits: pointer.bits,
        };
        // No object wraps round the end of its address space.
        // A target's region is held against the source's, which settles that for it as well.
        if !self.meaning.freedoms.is_target {
            let last = g.constant(g.width(pointer.bits), size.saturating_sub(1));
            self.undefined_if(g.and(condition, g.carry(pointer.bits, last)));
        }
        self.meaning.regions.push(Region {
            address,
            size,
            guard: g.and(self.guard, condition),
            origin: pointer.origin,
            writable,
            constant: false,
            line: self.line,
        });
    }

    /// Whether LLVM takes no object to lie at the null pointer of this type.
    pub(super) fn null_is_invalid(&self, ty: &Type) -> bool {
        *ty == Type::Ptr(0) && !self.function.attrs.has("null_pointer_is_valid")
    }
}
