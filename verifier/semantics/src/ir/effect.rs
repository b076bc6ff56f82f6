//! What a function does besides computing, and the accesses that it must not make.
//!
//! Each load, store and block of inline assembly is recorded with the condition under which it
//! runs. Afterwards each store is compared with every access, to find the overlaps that `noalias`
//! and constant memory forbid.

use negzero_ir::{CallingConv, FunctionAttrs};
use negzero_term::{Graph, Term};

use super::interpreter::Interpreter;
use super::meaning::{Effect, EffectKind, Scalar};
use super::value::{Lane, Object, Origin, Pointer};
use crate::address::{Address, AddressSpace, Part, overlaps};
use crate::role::Role;

/// Whether an access of `size` bytes leaves the global or private object that its pointer is based on.
fn outside_object(g: &Graph, origin: Origin, address: Address, size: u64) -> Term {
    let object = match origin {
        _ if address.space == AddressSpace::Private => Some(Object::of(g, origin)),
        Origin::Global(object) => Some(object),
        _ => None,
    };
    let Some(object) = object.filter(|it| g.width(it.start) == g.width(address.bits)) else {
        return g.bool(false);
    };
    let size = g.constant(g.width(address.bits), size);
    let last_start = g.sub(object.size, size);
    g.or(
        g.ult(object.size, size),
        g.ult(last_start, g.sub(address.bits, object.start)),
    )
}

impl Interpreter<'_> {
    /// Records inline assembly, or an access that is a source or a sink.
    pub(super) fn record(&mut self, kind: EffectKind, scalars: Vec<Scalar>) -> &mut Effect {
        let position = self.meaning.effects.len();
        self.meaning.effects.push(Effect {
            kind,
            address: None,
            guard: self.guard,
            line: self.line,
            scalars,
            align: 1,
            is_generic: false,
            epoch: self.meaning.events.len(),
            commutes: None,
            origin: Origin::Plain,
            constant: false,
            tags: self.tags.iter().map(|&tag| tag.to_owned()).collect(),
        });
        &mut self.meaning.effects[position]
    }

    /// Records one part of an access, with those of the `scalars` that lie within it.
    pub(super) fn record_part(
        &mut self,
        kind: EffectKind,
        (pointer, part): (&Pointer, &Part),
        scalars: &[Scalar],
    ) -> &mut Effect {
        let g = self.g;
        let within = scalars.iter().filter_map(|&(offset, lane, format)| {
            let offset = offset.checked_sub(part.start as u64)?;
            let end = offset + u64::from(g.width(lane.bits).div_ceil(8));
            (end <= part.size).then_some((offset, lane, format))
        });
        let is_local = part.address.space == AddressSpace::Local;
        if self.surroundings.tape.is_some() {
            let is_store = matches!(kind, EffectKind::Store { .. });
            let is_read_only = matches!(pointer.origin, Origin::Parameter(at)
                if self.function.params.get(at).is_some_and(|it| it.attrs.readonly)
                    && self.function.calling_conv == CallingConv::Kernel);
            let outside = outside_object(g, pointer.origin, part.address, part.size);
            self.undefined_if(g.and(
                part.applies,
                g.or(outside, g.bool(is_store && is_read_only)),
            ));
        } else {
            self.meaning.sees_local_addresses |=
                is_local && !matches!(pointer.origin, Origin::Global(_));
        }
        let effect = self.record(kind, within.collect());
        effect.guard = g.and(effect.guard, part.applies);
        (effect.address, effect.origin) = (Some(part.address), pointer.origin);
        (effect.align, effect.is_generic) = (pointer.align, pointer.is_generic);
        effect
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

    /// It is undefined to leave a global or a private object, or to write what is constant, read-only, or
    /// reached through another pointer that is `noalias`.
    pub(super) fn restrict_accesses(&mut self) {
        let g = self.g;
        let attrs = |effect: &Effect| match effect.origin {
            Origin::Parameter(position) => Some(&self.function.params[position].attrs),
            _ => None,
        };
        let effects = self.meaning.effects.iter();
        let accesses = effects.filter_map(|effect| Some((effect, effect.address?)));
        let has_metadata = self.function.attrs.has(FunctionAttrs::ALIAS_METADATA)
            || self.meaning.has_unread_promises;
        let (mut broken, mut suspect) = (Vec::new(), Vec::new());
        for (access, address) in accesses.clone() {
            let outside = outside_object(g, access.origin, address, access.size());
            broken.push(g.and(access.guard, outside));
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
