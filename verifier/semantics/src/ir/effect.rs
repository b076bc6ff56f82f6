//! What a function does besides computing, and the accesses that it must not make.
//!
//! Each load, store and block of inline assembly is recorded with the condition under which it
//! runs. Afterwards each store is compared with every access, to find the overlaps that `noalias`
//! and constant memory forbid.

use negzero_ir::FunctionAttrs;
use negzero_term::{Format, Graph, Term};

use super::interpreter::Interpreter;
use super::meaning::{Effect, EffectKind};
use super::value::{Lane, Object, Origin, Pointer};
use crate::address::AddressSpace;
use crate::memory::overlaps;
use crate::role::Role;

/// Whether an access of `size` bytes leaves the private object that its pointer is based on.
fn leaves_object(g: &Graph, object: Object, address: Term, size: u64) -> Term {
    let size = g.constant(32, size);
    let last_start = g.sub(object.size, size);
    g.or(
        g.ult(object.size, size),
        g.ult(last_start, g.sub(address, object.start)),
    )
}

impl Interpreter<'_> {
    pub(super) fn record(
        &mut self,
        kind: EffectKind,
        pointer: Option<Pointer>,
        scalars: Vec<(u64, Lane, Option<Format>)>,
        constant: bool,
    ) {
        let (address, origin) = (
            pointer.map(|pointer| pointer.address),
            pointer.map_or(Origin::Plain, |pointer| pointer.origin),
        );
        self.meaning.effects.push(Effect {
            kind,
            address,
            guard: self.guard,
            line: self.line,
            scalars,
            origin,
            constant,
            tags: self.tags.iter().map(|&tag| tag.to_owned()).collect(),
        });
    }

    /// A value that comes from outside, named by its place among such values.
    pub(super) fn source(&self, position: usize, width: u32) -> Lane {
        let earlier = self
            .meaning
            .effects
            .iter()
            .filter(|effect| effect.address.is_none())
            .count();
        let name = format!("source {earlier}.{position} of {width} bits");
        Lane::defined(self.g, Role::Source.variable(self.g, &name, width))
    }

    /// It is undefined to leave a private object, or to write what is constant, read-only, or
    /// reached through another pointer that is `noalias`.
    pub(super) fn restrict_accesses(&mut self) {
        let g = self.g;
        let attrs = |effect: &Effect| match effect.origin {
            Origin::Parameter(position) => Some(&self.function.params[position].attrs),
            _ => None,
        };
        let effects = self.meaning.effects.iter();
        let accesses = effects.filter_map(|effect| Some((effect, effect.address?)));
        let has_metadata = self.function.attrs.has(FunctionAttrs::ALIAS_METADATA);
        let (mut broken, mut suspect) = (Vec::new(), Vec::new());
        for (access, address) in accesses.clone() {
            if address.space == AddressSpace::Private {
                let outside =
                    leaves_object(g, Object::of(g, access.origin), address.bits, access.size());
                broken.push(g.and(access.guard, outside));
            }
            if !access.is_store() {
                continue;
            }
            if attrs(access).is_some_and(|attrs| attrs.readonly) {
                broken.push(access.guard);
            }
            for (other, other_address) in accesses.clone() {
                let both = [access, other].map(attrs);
                let is_restricted = access.origin != other.origin
                    && both.iter().flatten().any(|attrs| attrs.noalias);
                let has_other_base =
                    g.base_and_offset(address.bits).0 != g.base_and_offset(other_address.bits).0;
                // A pointer of unknown origin may yet be based on the `noalias` one.
                let list = if other.constant || is_restricted && both.iter().all(Option::is_some) {
                    &mut broken
                } else if is_restricted || has_metadata && has_other_base {
                    &mut suspect
                } else {
                    continue;
                };
                let meet = overlaps(g, (address, access.size()), (other_address, other.size()));
                list.push(g.all([access.guard, other.guard, meet]));
            }
        }
        self.meaning.undefined = g.or(self.meaning.undefined, g.any(broken));
        self.meaning.overlap = g.any(suspect);
    }
}
