//! What each unknown input stands for.
//!
//! An unknown's [`Kind`] says how a proof quantifies over it. Its role says what it is, so that a
//! sampler can pick fitting values and a witness can file it in the right place. The role is kept
//! in the graph, as the unknown's tag.

use negzero_term::{Graph, Kind, Op, Term, UnknownId};

use crate::address::AddressSpace;

/// What an unknown stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Any other input, such as padding or a dynamic mode, and every unknown that is no input.
    Other,
    /// A scalar of one of the IR's parameters.
    Argument,
    WorkItemId,
    WorkGroupId,
    /// The function from an address to the byte that it holds on entry.
    Memory(AddressSpace),
    /// A value that inline assembly or a volatile load through `undef` or `poison` gives.
    Source,
    /// What a register holds on entry, where the calling convention does not say.
    Register,
    /// The lane's number within its wave.
    Lane,
    /// The address of a global or a function, without the low bits that its alignment clears.
    Symbol,
    /// What an access reads in a launch, until the launch is run.
    Loaded,
}

/// The bits of a tag, above the role, for an input that each lane has for itself and for a choice.
const PER_LANE: u8 = 0x80;
const CHOSEN: u8 = 0x40;

fn marked(g: &Graph, term: Term, mark: u8) -> Term {
    if let Op::Unknown(id) = g.node(term).op {
        g.set_tag(id, g.tag(id) | mark);
    }
    term
}

/// Marks an unknown as one that each lane has for itself. Any other input is the same in all lanes.
pub(crate) fn per_lane(g: &Graph, unknown: Term) -> Term {
    marked(g, unknown, PER_LANE)
}

/// Marks an unknown as a choice of either side, which each lane makes for itself.
pub(crate) fn chosen(g: &Graph, unknown: Term) -> Term {
    marked(g, unknown, CHOSEN)
}

/// Marks a choice as one that all lanes make together.
pub(crate) fn common(g: &Graph, choice: Term) -> Term {
    if let Op::Unknown(id) = g.node(choice).op {
        g.set_tag(id, g.tag(id) & !CHOSEN);
    }
    choice
}

pub(crate) fn is_per_lane(g: &Graph, id: UnknownId) -> bool {
    g.tag(id) & PER_LANE != 0
}

pub(crate) fn is_chosen(g: &Graph, id: UnknownId) -> bool {
    g.tag(id) & CHOSEN != 0
}

/// Each role stands at its tag. An unknown that was given none has tag zero.
const BY_TAG: [Role; 12] = [
    Role::Other,
    Role::Argument,
    Role::WorkItemId,
    Role::WorkGroupId,
    Role::Memory(AddressSpace::Global),
    Role::Memory(AddressSpace::Private),
    Role::Source,
    Role::Register,
    Role::Lane,
    Role::Memory(AddressSpace::Local),
    Role::Symbol,
    Role::Loaded,
];

impl Role {
    pub fn of(g: &Graph, id: UnknownId) -> Role {
        let role = BY_TAG.get(usize::from(g.tag(id) & !(PER_LANE | CHOSEN)));
        role.copied().unwrap_or(Role::Other)
    }

    /// Whether it is a work-item or work-group id, or the number of the lane.
    pub fn is_id(self) -> bool {
        matches!(self, Role::WorkItemId | Role::WorkGroupId | Role::Lane)
    }

    /// The unknown input of this name, with this role: the same term each time.
    pub fn variable(self, g: &Graph, name: &str, width: u32) -> Term {
        self.function(g, name, width, &[])
    }

    pub(crate) fn function(self, g: &Graph, name: &str, width: u32, arguments: &[Term]) -> Term {
        let term = g.function(name, Kind::Input, width, arguments);
        let tag = BY_TAG.iter().position(|&role| role == self);
        let varies = matches!(self, Role::WorkItemId | Role::Memory(AddressSpace::Private));
        marked(
            g,
            term,
            tag.expect("every role is listed") as u8 | if varies { PER_LANE } else { 0 },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_keeps_the_role_that_it_was_made_with() {
        let g = Graph::new();
        let role_of = |term| match g.node(term).op {
            Op::Unknown(id) => Role::of(&g, id),
            _ => unreachable!(),
        };
        for role in BY_TAG {
            assert_eq!(role_of(role.variable(&g, &format!("{role:?}"), 8)), role);
        }
        assert_eq!(role_of(g.variable("source", Kind::Input, 8)), Role::Other);
    }
}
