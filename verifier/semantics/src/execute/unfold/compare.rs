//! Pairs what the two sides of an unfolded group leave in memory.

use std::collections::BTreeSet;
use std::time::Instant;

use negzero_term::{Graph, Term};

use super::lanes::Lanes;
use super::memory::Memory;
use super::tape::{Findings, Player};
use super::world::World;
use crate::caveat::{Caveat, CaveatKind};
use crate::execute::emulate::Emulation;
use crate::execute::fault::{Fault, Touch};
use crate::execute::launched::{Launched, Stop};
use crate::execute::watch::{Spot, Watch};
use crate::ir::Lane;
use crate::launch::Side;
use crate::observe::observation;
use crate::{Argument, Bound, Observation, Place, Refinement};

const FOLLOWS_MEMORY: &str = "how long a loop runs depends on what the buffers hold";

/// An element of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Output {
    pub buffer: usize,
    pub index: usize,
}

/// What an observation of a launch is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Observed {
    /// An element, with its last store on each side.
    Output(Output, [Option<Touch>; 2]),
    /// Something else that a proof needs. This is the reason if it cannot be shown.
    Rule(String),
}

/// Some groups of a launch, as terms.
#[non_exhaustive]
pub struct Unfolded {
    /// Its arguments are elements of the buffers.
    pub problem: Refinement,
    /// For each observation.
    pub observed: Vec<Observed>,
    /// For each argument.
    pub inputs: Vec<Output>,
    /// The bounds of the IR's operations that are approximate whatever is chosen.
    pub approximations: Vec<Bound>,
    /// For each entry of the code's trace, and last for the store, the entries and their scalars
    /// that it is computed from.
    pub feeds: Vec<Vec<(usize, usize)>>,
    /// Why the terms do not describe the groups, if they do not.
    pub obstacle: Option<String>,
}

/// An [`Unfolded`] whose graph is still being built.
struct Draft<'a> {
    world: &'a World<'a>,
    unfolded: Unfolded,
}

impl<'a> Draft<'a> {
    fn new(world: &'a World<'a>, wave_size: usize) -> Self {
        let never = world.g.bool(false);
        let problem = Refinement {
            undefined: never,
            caveats: Vec::new(),
            ..Refinement::empty(Graph::default(), wave_size as u32)
        };
        let unfolded = Unfolded {
            problem,
            observed: Vec::new(),
            inputs: Vec::new(),
            approximations: Vec::new(),
            feeds: Vec::new(),
            obstacle: None,
        };
        Draft { world, unfolded }
    }

    fn play(
        &mut self,
        deadline: Option<Instant>,
        lanes: &mut Lanes<'a>,
        memories: &mut [Memory; 2],
        watches: &mut [Watch; 2],
    ) -> Result<Findings, Stop> {
        let mut findings = Findings::default();
        for (memory, watch) in memories.iter_mut().zip(watches) {
            let mut player = Player {
                lanes,
                memory,
                watch,
                findings: &mut findings,
            };
            player.play(deadline)?;
        }
        self.give_up(findings.obstacle.take());
        Ok(findings)
    }

    fn give_up(&mut self, reason: Option<String>) {
        self.unfolded.obstacle = self.unfolded.obstacle.take().or(reason);
    }

    /// Each value is some bytes, and a bit for each that is poison. Where `excused` holds, any will do.
    fn observe(
        &mut self,
        observed: Observed,
        mut seen: Observation,
        [expected, actual]: [[Term; 2]; 2],
        excused: Term,
    ) {
        let (g, [bits, flags]) = (self.world.g, expected);
        let all = g.equals(flags, u64::MAX);
        let flags = Vec::from_iter((0..g.width(flags)).map(|at| g.bit(flags, at)));
        // Where only some bytes are poison, the others still have to match.
        seen.expected = match flags.iter().all(|&it| it == flags[0]) {
            true => bits,
            false => {
                let byte = |(&flag, at): (&Term, u32)| {
                    g.ite(
                        flag,
                        g.extract(actual[0], 8 * at, 8),
                        g.extract(bits, 8 * at, 8),
                    )
                };
                g.join(&Vec::from_iter(flags.iter().zip(0..).map(byte)))
            }
        };
        (seen.actual, seen.poison) = (actual[0], g.or(all, excused));
        if self.world.is_one_run || g.value(seen.allowed(g)) != Some(1) {
            self.unfolded.problem.observations.push(seen);
            self.unfolded.observed.push(observed);
        }
    }

    fn blank(&self, place: Place, spot: Option<Spot>, size: usize) -> Observation {
        let element = spot
            .and_then(|it| self.world.plan.objects.get(it.object))
            .map(|it| it.element);
        let format = element
            .filter(|it| it.size() == size)
            .and_then(|it| it.format());
        let nothing = Lane::defined(self.world.g, self.world.g.bool(false));
        observation(place, format, nothing, nothing)
    }

    /// Compares an element of a buffer, or a byte of a global.
    fn observe_element(
        &mut self,
        output: Output,
        memories: [&Memory; 2],
        excused: impl Fn(Touch) -> Term,
    ) {
        let (world, g) = (self.world, self.world.g);
        let object = &world.plan.objects[output.buffer];
        let size = object.element.size();
        let spot = Spot {
            object: output.buffer,
            offset: output.index * size,
        };
        let writers =
            memories.map(|it| (0..size).find_map(|at| Some(it.cells.get(&spot.after(at))?.writer)));
        let observed = match output.buffer < world.plan.buffers {
            true => Observed::Output(output, writers),
            false => Observed::Rule(format!(
                "the code may leave another value in {}",
                object.name
            )),
        };
        let address = g.constant(64, object.start + spot.offset as u64);
        let seen = self.blank(Place::Memory { address }, Some(spot), size);
        let excused = writers[0].map_or(g.bool(false), excused);
        self.observe(
            observed,
            seen,
            memories.map(|it| it.read(world, spot, size)),
            excused,
        );
    }

    fn observe_memory(&mut self, memories: [&Memory; 2], excused: impl Fn(Touch) -> Term) {
        let (g, objects) = (self.world.g, &self.world.plan.objects);
        let spots = memories.iter().flat_map(|it| it.cells.keys());
        let outputs = BTreeSet::from_iter(spots.filter_map(|spot| {
            Some(Output {
                buffer: spot.object,
                index: spot.offset / objects.get(spot.object)?.element.size(),
            })
        }));
        for output in outputs {
            self.observe_element(output, memories, &excused);
        }
        let [ours, theirs] = memories.map(|it| &it.exchanges);
        let key = |it: &super::memory::Exchange| (it.touch.item, it.spot, g.width(it.after[0]));
        if !ours.iter().map(key).eq(theirs.iter().map(key)) {
            return self.give_up(Some(
                "the two sides do not make the same atomics in each work-item".to_owned(),
            ));
        }
        for (ours, theirs) in ours.iter().zip(theirs) {
            let reason = format!(
                "the atomic of line {} may leave another value",
                ours.touch.line
            );
            let seen = self.blank(
                Place::Behaviour,
                Some(ours.spot),
                g.width(ours.after[1]) as usize,
            );
            let (excused, observed) = (excused(ours.touch), Observed::Rule(reason.clone()));
            self.observe(
                observed.clone(),
                seen.clone(),
                [ours.before, theirs.before],
                excused,
            );
            self.observe(
                observed,
                seen,
                [ours.after, theirs.after],
                g.or(excused, g.not(ours.guard)),
            );
            self.rule_out(g.ne(ours.guard, theirs.guard), &reason, excused);
        }
    }

    fn rule_out(&mut self, condition: Term, reason: &str, excused: Term) {
        let (g, never) = (self.world.g, self.world.g.bool(false));
        match g.value(condition) {
            Some(0) => {}
            Some(_) => self.give_up(Some(reason.to_owned())),
            None => {
                let [expected, actual] = [Lane::new(never, excused), Lane::defined(g, condition)];
                (self.unfolded.problem.observations).push(observation(
                    Place::Behaviour,
                    None,
                    expected,
                    actual,
                ));
                self.unfolded
                    .observed
                    .push(Observed::Rule(reason.to_owned()));
            }
        }
    }

    /// Adds all that a proof must show of one compilation besides its results.
    fn add_rules(&mut self, lanes: &mut Lanes<'a>, findings: &Findings) {
        let (path, never) = (lanes.path, self.world.g.bool(false));
        let excused = |lane| findings.undefined.get(&lane).copied().unwrap_or(never);
        for &premise in &path.premises {
            if lanes.settled(premise) != Some(true) {
                let holds = (0..lanes.group.lanes())
                    .all(|it| self.world.g.value(lanes.value(premise, it)) == Some(1));
                self.give_up((!holds).then(|| FOLLOWS_MEMORY.to_owned()));
            }
        }
        for caveat in path.lifted.proof_obligations() {
            if lanes.settled(caveat.condition) != Some(false) {
                for lane in 0..lanes.group.items() {
                    self.rule_out(
                        lanes.value(caveat.condition, lane),
                        &caveat.reason,
                        excused(lane),
                    );
                }
            }
        }
        for (lane, condition, reason) in &findings.obligations {
            self.rule_out(*condition, reason, excused(*lane));
        }
        let is_impossible = lanes.settled(path.lifted.undefined) != Some(false)
            && (0..lanes.group.items())
                .any(|it| self.world.g.value(lanes.value(path.lifted.undefined, it)) != Some(0));
        self.give_up(
            is_impossible.then(|| "the kernel's attributes rule this launch out".to_owned()),
        );
    }

    /// Adds all that stands against a counterexample in one group.
    fn add_caveats(&mut self, lanes: &mut Lanes<'a>, findings: &Findings) {
        let (g, path, group) = (self.world.g, lanes.path, lanes.group);
        let mut in_some = |count: usize, condition: Term, wanted: bool| match lanes
            .settled(condition)
        {
            Some(holds) => g.bool(holds == wanted),
            None => g.any((0..count).map(|it| g.eq(lanes.value(condition, it), g.bool(wanted)))),
        };
        let strays = g.any(
            path.premises
                .iter()
                .map(|&it| in_some(group.lanes(), it, false)),
        );
        let impossible = in_some(group.items(), path.lifted.undefined, true);
        let problem = &mut self.unfolded.problem;
        problem.undefined = g.any(findings.undefined.values().copied().chain([
            problem.undefined,
            strays,
            impossible,
        ]));
        for caveat in path.lifted.caveats_of(CaveatKind::BlocksCounterexample) {
            let condition = in_some(group.items(), caveat.condition, true);
            problem.caveats.push(Caveat {
                condition,
                ..caveat.clone()
            });
        }
    }

    fn add_choices(&mut self, lanes: &mut Lanes<'a>) {
        let problem = &mut self.unfolded.problem;
        lanes.add_choices(&mut problem.choices, &mut problem.envelopes);
        problem.formats.extend(&lanes.path.lifted.formats);
        let bounds = lanes
            .path
            .lifted
            .approximations
            .iter()
            .map(|it| it.1.clone());
        self.unfolded
            .approximations
            .extend(BTreeSet::from_iter(bounds));
    }

    fn finish(mut self) -> Unfolded {
        let (g, problem) = (self.world.g, &mut self.unfolded.problem);
        problem.caveats.push(Caveat::unroll_limit(g.bool(false)));
        problem.formats.sort_unstable();
        problem.formats.dedup();
        for ((buffer, index), term) in self.world.elements.take() {
            let object = &self.world.plan.objects[buffer];
            self.unfolded.inputs.push(Output { buffer, index });
            problem.arguments.push(Argument {
                name: format!("{}[{index}]", object.name),
                ty: object.element.ty(),
                leaves: vec![term],
            });
        }
        self.unfolded
    }
}

fn with_graph(mut unfolded: Unfolded, graph: Graph) -> Unfolded {
    unfolded.problem.graph = graph;
    unfolded
}

/// One compilation while its groups are unfolded.
struct Compilation<'a> {
    launched: &'a Launched<'a>,
    emulation: &'a Emulation,
    watches: [Watch<'a>; 2],
}

/// Unfolds a launch group by group, for a proof about any contents of its buffers.
pub struct Proving<'a> {
    /// With two, the first one's code stands in place of the IR.
    compilations: Vec<Compilation<'a>>,
    contents: &'a [Option<&'a [u8]>],
    gathered: BTreeSet<usize>,
    deadline: Instant,
}

impl<'a> Proving<'a> {
    /// Each compilation comes with a run of both its sides. One is held against its IR, and two
    /// against each other. The buffers without `contents` may hold anything.
    pub fn new(
        compilations: &[(&'a Launched<'a>, &'a Emulation)],
        contents: &'a [Option<&'a [u8]>],
        deadline: Instant,
    ) -> Self {
        let compilation = |&(launched, emulation): &(&'a Launched<'a>, _)| Compilation {
            launched,
            emulation,
            watches: Side::BOTH.map(|side| Watch::new(&launched.plan, side)),
        };
        Proving {
            compilations: compilations.iter().map(compilation).collect(),
            contents,
            gathered: BTreeSet::new(),
            deadline,
        }
    }

    /// Groups must be asked for in order.
    pub fn group(&mut self, number: u32) -> Result<Unfolded, Stop> {
        let (graph, first) = (Graph::new(), self.compilations[0].launched);
        let world = World::new(&graph, &first.plan, self.contents, false);
        let (mut draft, mut played) = (Draft::new(&world, first.wave_size), Vec::new());
        for Compilation {
            launched,
            emulation,
            watches,
        } in &mut self.compilations
        {
            if launched.plan.objects.iter().map(|it| &it.fixed).ne(first
                .plan
                .objects
                .iter()
                .map(|it| &it.fixed))
            {
                draft.give_up(Some(
                    "the two compilations have different constants or arguments".to_owned(),
                ));
            }
            let mut lanes = Lanes::new(
                &world,
                &emulation.paths[number as usize],
                launched.group(number),
            );
            let mut memories = Side::BOTH.map(Memory::new);
            let findings = draft.play(Some(self.deadline), &mut lanes, &mut memories, watches)?;
            if draft.unfolded.obstacle.is_none() {
                draft.add_rules(&mut lanes, &findings);
            }
            draft.add_choices(&mut lanes);
            self.gathered.extend(&findings.gathered);
            played.push((memories, findings));
        }
        let (memories, findings) = &played[0];
        let first_item = first.group(number).item(0);
        let excused = |touch: Touch| {
            let undefined = findings
                .undefined
                .get(&((touch.item - first_item) as usize));
            undefined.copied().unwrap_or(graph.bool(false))
        };
        match played.get(1) {
            Some((other, _)) => {
                draft.observe_memory([&memories[1], &other[1]], |_| graph.bool(false))
            }
            None => draft.observe_memory(memories.each_ref(), excused),
        }
        let mut watches = self.compilations.iter().flat_map(|it| &it.watches);
        if watches.any(|watch| self.gathered.iter().any(|&it| watch.is_written[it])) {
            let reason =
                "a buffer is written, and read at an address that depends on what the buffers hold";
            draft.give_up(Some(reason.to_owned()));
        }
        Ok(with_graph(draft.finish(), graph))
    }

    /// The faults that the groups so far may have, on some contents.
    pub fn faults(&self) -> Vec<Fault> {
        let watches = self.compilations.iter().flat_map(|it| &it.watches);
        watches.flat_map(|it| it.faults.clone()).collect()
    }
}

impl Launched<'_> {
    /// Whether the code makes the store outside its buffers that a run has shown, and the IR is
    /// defined, whatever is chosen and whatever the hardware's errors are.
    pub fn surely_strays(
        &self,
        (emulation, contents): (&Emulation, &[Vec<u8>]),
        stray: &Fault,
    ) -> bool {
        let (graph, contents) = (
            Graph::new(),
            Vec::from_iter(contents.iter().map(|it| Some(&it[..]))),
        );
        let world = World::new(&graph, &self.plan, &contents, true);
        let mut draft = Draft::new(&world, self.wave_size);
        let (mut memories, mut watches) = (
            Side::BOTH.map(Memory::new),
            Side::BOTH.map(|side| Watch::new(&self.plan, side)),
        );
        let number = stray.touch.item / self.launch.items();
        let mut lanes = Lanes::new(
            &world,
            &emulation.paths[number as usize],
            self.group(number),
        );
        let Ok(findings) = draft.play(self.deadline, &mut lanes, &mut memories, &mut watches)
        else {
            return false;
        };
        draft.add_caveats(&mut lanes, &findings);
        let problem = &draft.unfolded.problem;
        let mut doubts = problem
            .caveats
            .iter()
            .map(|it| it.condition)
            .chain([problem.undefined]);
        doubts.all(|it| graph.value(it) == Some(0))
            && watches[Side::Code as usize].faults.contains(stray)
    }

    /// Some `outputs` of the run that `emulation` was, under every choice of the IR and every error
    /// of the hardware. With `is_traced`, the traces are those of the work-item that stores the first.
    pub fn unfold(
        &self,
        (emulation, contents): (&Emulation, &[Vec<u8>]),
        outputs: &[Output],
        is_traced: bool,
    ) -> Result<Unfolded, Stop> {
        let (graph, contents) = (
            Graph::new(),
            Vec::from_iter(contents.iter().map(|it| Some(&it[..]))),
        );
        let world = World::new(&graph, &self.plan, &contents, true);
        let mut draft = Draft::new(&world, self.wave_size);
        let (mut memories, mut watches) = (
            Side::BOTH.map(Memory::new),
            Side::BOTH.map(|side| Watch::new(&self.plan, side)),
        );
        let mut groups = Vec::new();
        for number in BTreeSet::from_iter(
            outputs
                .iter()
                .flat_map(|&it| emulation.groups_behind(it.buffer, it.index)),
        ) {
            let mut lanes = Lanes::new(
                &world,
                &emulation.paths[number as usize],
                self.group(number),
            );
            let findings = draft.play(self.deadline, &mut lanes, &mut memories, &mut watches)?;
            draft.add_caveats(&mut lanes, &findings);
            draft.add_choices(&mut lanes);
            groups.extend(is_traced.then_some(lanes));
        }
        for &output in outputs {
            draft.observe_element(output, memories.each_ref(), |_| graph.bool(false));
        }
        if let Some(&Observed::Output(output, [ir, code])) = draft.unfolded.observed.first()
            && let Some(Touch { item, .. }) = code.or(ir)
            && let Some(lanes) = groups
                .iter_mut()
                .find(|it| it.group.number == item / self.launch.items())
        {
            let (lane, lifted) = ((item % self.launch.items()) as usize, &lanes.path.lifted);
            draft.unfolded.problem.source_trace = lanes.traced(&lifted.source_trace, lane);
            draft.unfolded.problem.target_trace = lanes.traced(&lifted.target_trace, lane);
            let object = &self.plan.objects[output.buffer];
            draft.unfolded.feeds = lanes.feeds(
                lane,
                object.start + (output.index * object.element.size()) as u64,
            );
            draft.add_choices(lanes);
        }
        drop(groups);
        Ok(with_graph(draft.finish(), graph))
    }
}
