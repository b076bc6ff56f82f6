//! One input of a function, by the names that are shown to users and stored in records.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use negzero_ir::Function;
use negzero_semantics::{AddressSpace, LANE, Lanes, Refinement, Role, Unsupported, scalar_types};
use negzero_term::{Kind, Term};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::bits::Bits;
use crate::assignment::{Assignment, unknown_of};

/// Why an input cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error("unsupported: {0}")]
    Unsupported(#[from] Unsupported),
    /// The input does not fit the function.
    #[error("{0}")]
    Input(String),
}

/// The input of a function. What it leaves out holds a fixed pattern that is not zero, unless
/// the function rules that pattern out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    pub args: Vec<Bits>,
    /// Runs of bytes, lowest byte lowest, by address: `0x1000`, `private 0x1000` or `local 0x10`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub memory: BTreeMap<String, Bits>,
    /// Registers and other state that the calling convention leaves undefined, and sources.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub registers: BTreeMap<String, Bits>,
    /// Work-item and work-group ids, such as `workitem.x`. Where other lanes matter, also the
    /// failing `lane` and the `exec` of its wave on entry; those lanes' inputs are in `registers`.
    /// With several waves, `group` counts the work-items in place of `exec`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub workitem: BTreeMap<String, Bits>,
}

fn application(name: &str, arguments: &[u64]) -> String {
    let arguments: Vec<String> = arguments
        .iter()
        .map(|argument| format!("{argument:#x}"))
        .collect();
    if arguments.is_empty() {
        name.to_owned()
    } else {
        format!("{name} at {}", arguments.join(", "))
    }
}

/// The key of EXEC on entry.
const EXEC: &str = "exec";
/// The key of the number of work-items, where they fill more than one wave.
const GROUP: &str = "group";

impl Witness {
    /// The wave that it is an input of. Without `lane` and `exec`, that is lane 0 alone.
    pub fn lanes(&self) -> Lanes {
        let number = |key| Some(self.workitem.get(key)?.split([64])?[0]);
        let (lane, exec) = (number(LANE), number(EXEC));
        if let Some(items) = number(GROUP) {
            let items = items.clamp(1, Lanes::MOST_ITEMS.into());
            let (item, items) = ((lane.unwrap_or(0) % items) as u32, items as u32);
            return Lanes::Group { item, items };
        }
        if lane.or(exec).is_none() {
            return Lanes::Lone;
        }
        let lane = (lane.unwrap_or(0) % 64) as u32;
        Lanes::Given {
            lane,
            exec: exec.unwrap_or(0) | 1 << lane,
        }
    }

    pub(crate) fn set_lanes(&mut self, lanes: Lanes) {
        self.workitem
            .retain(|key, _| ![LANE, EXEC, GROUP].contains(&key.as_str()));
        if let Lanes::Group { item, items } = lanes {
            let numbers = [(LANE, item), (GROUP, items)];
            (self.workitem)
                .extend(numbers.map(|(key, it)| (key.to_owned(), Bits::join([(12, it.into())]))));
        }
        if let Lanes::Given {
            lane,
            exec: exec @ 2..,
        } = lanes
        {
            self.workitem
                .insert(LANE.to_owned(), Bits::join([(8, lane.into())]));
            self.workitem
                .insert(EXEC.to_owned(), Bits::join([(64, exec)]));
        }
    }

    /// The inputs of an assignment.
    pub(crate) fn of(problem: &Refinement, inputs: &Assignment) -> Witness {
        let g = &problem.graph;
        let mut rest = inputs.of_kinds(g, |kind| kind == Kind::Input);
        let mut witness = Witness::default();
        for argument in &problem.arguments {
            let scalars =
                argument
                    .leaves
                    .iter()
                    .zip(scalar_types(&argument.ty))
                    .map(|(&leaf, ty)| {
                        let value =
                            unknown_of(g, leaf).and_then(|id| rest.0.remove(&(id, Vec::new())));
                        (ty.bits(), value.or(g.value(leaf)).unwrap_or(0))
                    });
            witness.args.push(Bits::join(scalars));
        }
        let mut runs: Vec<(AddressSpace, u64, Vec<u64>)> = Vec::new();
        for ((id, arguments), value) in rest.0 {
            let unknown = g.unknown(id);
            if let Role::Memory(own) = problem.role(id)
                && unknown.name == own.name()
            {
                match runs.last_mut() {
                    Some((space, start, bytes))
                        if *space == own
                            && start.wrapping_add(bytes.len() as u64) == arguments[0] =>
                    {
                        bytes.push(value)
                    }
                    _ => runs.push((own, arguments[0], vec![value])),
                }
                continue;
            }
            let list = if problem.role(id).is_id() {
                &mut witness.workitem
            } else {
                &mut witness.registers
            };
            list.insert(
                application(&unknown.name, &arguments),
                Bits::join([(unknown.width, value)]),
            );
        }
        if problem.lanes != Lanes::Any {
            witness.set_lanes(problem.lanes);
        }
        if let Lanes::Given { lane, .. } = problem.lanes {
            // The low bits of the id were never read, since the lane's number stands for them.
            if let Some(id) = witness.workitem.get_mut("workitem.x") {
                let wave = id.split([64]).map_or(0, |it| it[0]) & !u64::from(problem.wave_size - 1);
                *id = Bits::join([(
                    id.width() as u32,
                    wave | u64::from(lane % problem.wave_size),
                )]);
            }
        }
        for (space, start, bytes) in runs {
            let key = if space == AddressSpace::Global {
                format!("{start:#x}")
            } else {
                format!("{} {start:#x}", space.name())
            };
            witness
                .memory
                .insert(key, Bits::join(bytes.into_iter().map(|byte| (8, byte))));
        }
        witness
    }

    /// The scalars of each argument.
    pub(crate) fn arguments(&self, function: &Function) -> Result<Vec<Vec<u64>>, ReplayError> {
        if self.args.len() != function.params.len() {
            let (wanted, given) = (function.params.len(), self.args.len());
            return Err(ReplayError::Input(format!(
                "@{} takes {wanted} arguments, and {given} were given",
                function.name
            )));
        }
        let scalars = |(bits, param): (&Bits, &negzero_ir::Param)| {
            let ty = function.value_type(param.value);
            bits.split(scalar_types(ty).iter().map(negzero_ir::Type::bits))
                .ok_or_else(|| ReplayError::Input(format!("{bits} does not fit in `{ty}`")))
        };
        self.args
            .iter()
            .zip(&function.params)
            .map(scalars)
            .collect()
    }

    /// The values of the inputs that `roots` depend on. Those that the witness leaves out are taken
    /// from `filler`, or else get their pattern.
    pub(crate) fn assignment(
        &self,
        problem: &Refinement,
        arguments: &[Vec<u64>],
        roots: &[Term],
        filler: &Assignment,
    ) -> Result<Completed, ReplayError> {
        let g = &problem.graph;
        let mut inputs = Assignment::default();
        for (&leaf, &value) in problem
            .arguments
            .iter()
            .flat_map(|argument| &argument.leaves)
            .zip(arguments.iter().flatten())
        {
            if value > negzero_term::mask(g.width(leaf)) {
                return Err(ReplayError::Input(format!(
                    "a private pointer must be below {:#x}",
                    1u64 << g.width(leaf)
                )));
            }
            inputs
                .0
                .extend(unknown_of(g, leaf).map(|id| ((id, Vec::new()), value)));
        }
        let mut given: FxHashMap<String, u64> = FxHashMap::default();
        for (name, bits) in self.registers.iter().chain(&self.workitem) {
            let value = bits
                .split([64])
                .ok_or_else(|| ReplayError::Input(format!("{bits} is too wide for {name}")))?;
            given.insert(name.clone(), value[0]);
        }
        for (key, bits) in &self.memory {
            let (space, start) = key
                .rsplit_once(' ')
                .unwrap_or((AddressSpace::Global.name(), key));
            let start = start
                .parse::<Bits>()
                .ok()
                .and_then(|start| start.split([64]));
            let start =
                start.ok_or_else(|| ReplayError::Input(format!("`{key}` is not an address")))?[0];
            let bytes = bits
                .split(vec![8; bits.width().div_ceil(8)])
                .unwrap_or_default();
            given.extend(
                bytes
                    .into_iter()
                    .zip(0..)
                    .map(|(byte, at)| (application(space, &[start.wrapping_add(at)]), byte)),
            );
        }
        let mut filled = Assignment::default();
        inputs.complete(g, roots, |id, arguments| {
            let unknown = g.unknown(id);
            let name = application(&unknown.name, arguments);
            if let Some(&value) = given.get(&name) {
                return value;
            }
            let key = (id, arguments.to_vec());
            let value = match filler.0.get(&key) {
                _ if unknown.kind != Kind::Input => return 0,
                Some(&value) => value,
                None if problem.role(id).is_id() => 0,
                None => (FxBuildHasher.hash_one(&name) | 1) & negzero_term::mask(unknown.width),
            };
            filled.0.insert(key, value);
            value
        });
        let inputs = inputs.of_kinds(g, |kind| kind == Kind::Input);
        Ok(Completed { inputs, filled })
    }
}

/// A witness with all that it left out.
pub(crate) struct Completed {
    pub inputs: Assignment,
    /// Those of the inputs that it left out.
    pub filled: Assignment,
}
