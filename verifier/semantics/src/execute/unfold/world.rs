//! The graph that groups are unfolded into, and the unknowns that all of them share.

use std::cell::RefCell;

use negzero_term::{Graph, Kind, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use crate::address::AddressSpace;
use crate::execute::storage::stray_byte;
use crate::execute::watch::Spot;
use crate::launch::{Plan, Side};
use crate::role::Role;

pub(super) struct World<'a> {
    pub g: &'a Graph,
    pub plan: &'a Plan,
    /// What each buffer holds at first, unless it may hold anything.
    pub contents: &'a [Option<&'a [u8]>],
    /// Whether this is one run, in which garbage has its usual bits and atomics their usual order.
    /// Otherwise it stands for all runs, as a proof needs.
    pub is_one_run: bool,
    /// By buffer and index.
    pub elements: RefCell<FxHashMap<(usize, usize), Term>>,
    functions: RefCell<FxHashMap<(&'static str, usize, u32), UnknownId>>,
}

impl<'a> World<'a> {
    pub fn new(
        g: &'a Graph,
        plan: &'a Plan,
        contents: &'a [Option<&'a [u8]>],
        is_one_run: bool,
    ) -> Self {
        World {
            g,
            plan,
            contents,
            is_one_run,
            elements: RefCell::default(),
            functions: RefCell::default(),
        }
    }

    /// An unknown that is told from others by a name, a number and some keys.
    pub fn unknown(
        &self,
        (name, number): (&'static str, usize),
        kind: Kind,
        width: u32,
        keys: &[u64],
    ) -> Term {
        let g = self.g;
        let keys = Vec::from_iter(keys.iter().map(|&it| g.constant(64, it)));
        if let Some(&id) = self.functions.borrow().get(&(name, number, width)) {
            return g.build(Op::Unknown(id), width, &keys);
        }
        let term = g.function(
            &format!("{name} {number} of {width} bits"),
            kind,
            width,
            &keys,
        );
        if let Op::Unknown(id) = g.node(term).op {
            self.functions
                .borrow_mut()
                .insert((name, number, width), id);
        }
        term
    }

    /// A byte that nothing has set.
    pub fn stray(&self, spot: Spot) -> Term {
        match self.is_one_run {
            true => self.g.constant(8, stray_byte(spot).into()),
            false => self.unknown(
                ("stray byte", spot.object),
                Kind::Input,
                8,
                &[spot.offset as u64],
            ),
        }
    }

    /// The term that a byte is a part of when the launch starts, and which of its bytes that is.
    pub fn initial(&self, side: Side, spot: Spot) -> (Term, u32) {
        let Some(object) = self.plan.objects.get(spot.object) else {
            return (self.stray(spot), 0);
        };
        let (element, size) = (object.element, object.element.size());
        let index = spot.offset / size;
        let fixed = object.fixed.as_ref().map(|it| &it[side as usize][..]);
        let term = match fixed.or_else(|| self.contents[spot.object]) {
            Some(bytes) => self.g.constant(element.width(), element.get(bytes, index)),
            None => {
                *(self.elements.borrow_mut().entry((spot.object, index))).or_insert_with(|| {
                    self.unknown(
                        ("buffer", spot.object),
                        Kind::Input,
                        element.width(),
                        &[index as u64],
                    )
                })
            }
        };
        (term, (spot.offset % size) as u32)
    }

    /// The byte at an unknown offset in an object that nothing writes.
    pub fn gathered(&self, side: Side, object: usize, offset: Term) -> Term {
        let fixed = self.plan.objects[object].fixed.as_ref();
        let differs = side == Side::Code && fixed.is_some_and(|it| it[0] != it[1]);
        let name = format!(
            "{} object {object}",
            if differs { "listed" } else { "whole" }
        );
        Role::Memory(AddressSpace::Global).function(self.g, &name, 8, &[offset])
    }
}
