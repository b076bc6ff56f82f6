//! What the unknowns of a lifted kernel stand for in a launch.

use std::hash::BuildHasher;

use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::FxBuildHasher;

use super::group::Group;
use crate::inputs;
use crate::role::{self, Role};
use crate::wave::{Collective, Wave};

/// A number that the hardware gives each lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum Id {
    Lane,
    /// Whether the lane has a work-item.
    Entered,
    WorkItem(usize),
    WorkGroup(usize),
    Wave,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Leaf {
    Id(Id),
    Across(Collective),
    /// What an operation of the tape reads.
    Loaded,
    /// A choice of the IR, which each lane makes for itself.
    Choice,
    /// An approximation's error, or a disputed fact.
    Hardware,
    /// An input that the launch does not set, such as an undefined register.
    Garbage {
        seed: u64,
        is_per_lane: bool,
    },
}

impl Leaf {
    /// `term` is an unknown of `wave`'s graph.
    pub fn of(g: &Graph, wave: &Wave, term: Term) -> Leaf {
        let Op::Unknown(id) = g.node(term).op else {
            unreachable!("only an unknown is a leaf");
        };
        if let Some(collective) = wave.collective(term) {
            return Leaf::Across(collective);
        }
        let axis = |id_of: fn(&Graph, usize) -> Term| (0..3).find(|&it| id_of(g, it) == term);
        match (g.kind(id), Role::of(g, id)) {
            (Kind::Choice, _) => Leaf::Choice,
            (Kind::Approximation | Kind::Unbounded | Kind::Fact, _) => Leaf::Hardware,
            _ if term == wave.entered => Leaf::Id(Id::Entered),
            (_, Role::Lane) => Leaf::Id(Id::Lane),
            (_, Role::WorkItemId) => Leaf::Id(Id::WorkItem(axis(inputs::workitem).unwrap_or(0))),
            (_, Role::WorkGroupId) => {
                Leaf::Id(axis(inputs::workgroup).map_or(Id::Wave, Id::WorkGroup))
            }
            (_, Role::Loaded) => Leaf::Loaded,
            _ => Leaf::Garbage {
                seed: FxBuildHasher.hash_one(g.unknown(id).name),
                is_per_lane: role::is_per_lane(g, id),
            },
        }
    }
}

impl Id {
    pub fn value(self, group: &Group, lane: usize) -> u64 {
        match self {
            Id::Lane => (lane % group.wave_size) as u64,
            Id::Entered => u64::from(lane < group.items()),
            Id::WorkItem(axis) => group.workitem_id(axis, lane),
            Id::WorkGroup(axis) => group.workgroup_id(axis),
            Id::Wave => (lane / group.wave_size) as u64,
        }
    }
}

/// Arbitrary bits that are the same each time.
pub(super) fn garbage(seed: u64, keys: impl IntoIterator<Item = u64>) -> u64 {
    let mix = |state: u64, key: u64| {
        let product = (state ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 29
    };
    keys.into_iter().fold(mix(seed, 1), mix)
}

/// The value in one lane of a garbage input, at `arguments`.
pub(super) fn garbage_in(
    (seed, is_per_lane): (u64, bool),
    lane: usize,
    arguments: impl Iterator<Item = u64>,
) -> u64 {
    garbage(seed, arguments.chain(is_per_lane.then_some(lane as u64)))
}

/// What a collective gives in all lanes of a wave, from its operand in each of them. That is
/// unknown where a lane's operand is and matters.
pub(super) fn over_wave(
    collective: Collective,
    size: usize,
    operand: impl Fn(usize) -> Option<u64>,
) -> Option<u64> {
    match collective {
        Collective::Ballot { is_high } => {
            let first = 32 * usize::from(is_high);
            (0..32).try_fold(0, |mask, at| Some(mask | operand(first + at)? << at))
        }
        Collective::Any | Collective::AnyToRuleOut => {
            match (0..size).any(|it| operand(it) == Some(1)) {
                true => Some(1),
                false => (0..size).try_fold(0, |_, lane| operand(lane)),
            }
        }
        Collective::First => match (0..size).find(|&it| operand(it) != Some(0)) {
            Some(lane) => operand(lane).map(|_| lane as u64),
            None => Some(0),
        },
        Collective::At | Collective::Stored(_) => unreachable!("each lane has a value of its own"),
    }
}
