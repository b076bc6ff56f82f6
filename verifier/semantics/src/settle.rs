//! Turns the terms of a wave into those of one lane's check, with no collective left.

use negzero_ir::Function;
use negzero_term::{Graph, Term};

use crate::caveat::{Caveat, CaveatKind};
use crate::ir::Meaning;
use crate::surroundings::Company;
use crate::unsupported::TOO_MANY_LANES;
use crate::wave::{Expansion, Lanes, Wave};
use crate::{Choice, Envelope, Observation, Place, Refinement, Unsupported, inputs, races};

const RACE: &str = "where two lanes race for memory";

fn terms_of(seen: &mut Observation) -> impl Iterator<Item = &mut Term> {
    let address = match &mut seen.place {
        Place::Memory { address } => Some(address),
        _ => None,
    };
    [
        &mut seen.expected,
        &mut seen.poison,
        &mut seen.actual,
        &mut seen.invalid,
    ]
    .into_iter()
    .chain(address)
}

impl Refinement {
    /// The terms that a counterexample rests on.
    fn decisive_terms(&mut self) -> impl Iterator<Item = &mut Term> {
        let caveats = self
            .caveats
            .iter_mut()
            .filter(|it| it.kind != CaveatKind::BlocksProof);
        (self.observations.iter_mut().flat_map(terms_of))
            .chain([&mut self.undefined])
            .chain(caveats.map(|it| &mut it.condition))
    }

    /// The other terms that a verdict rests on.
    fn further_terms(&mut self) -> impl Iterator<Item = &mut Term> {
        let caveats = self
            .caveats
            .iter_mut()
            .filter(|it| it.kind == CaveatKind::BlocksProof);
        (caveats.map(|it| &mut it.condition))
            .chain(
                self.envelopes
                    .iter_mut()
                    .flat_map(|it| [&mut it.center, &mut it.applies]),
            )
            .chain(self.approximations.iter_mut().map(|it| &mut it.0))
    }

    fn traced_terms(&mut self) -> impl Iterator<Item = &mut Term> {
        let steps = self.source_trace.iter_mut().chain(&mut self.target_trace);
        steps.flat_map(|step| {
            let values = step
                .lanes
                .iter_mut()
                .flat_map(|it| [&mut it.bits, &mut it.poison]);
            values.chain([&mut step.guard])
        })
    }

    /// Writes every term out for `self.lanes`. `source` is the meaning of `function`.
    pub(crate) fn settle(
        &mut self,
        g: &Graph,
        wave: &Wave,
        company: Company,
        (function, source): (&Function, &Meaning),
    ) -> Result<(), Unsupported> {
        self.decisive_terms()
            .for_each(|term| *term = wave.own(*term));
        self.further_terms()
            .for_each(|term| *term = wave.own(*term));
        self.traced_terms().for_each(|term| *term = wave.own(*term));
        self.caveats
            .retain(|it| it.kind == CaveatKind::UnrollLimit || g.value(it.condition) != Some(0));
        let involves_others = self
            .decisive_terms()
            .any(|term| wave.involves_others(*term));
        self.involves_others |= involves_others;
        let lanes = match self.lanes {
            Lanes::Given { .. } if !involves_others && company != Company::Lockstep => Lanes::Lone,
            lanes => lanes,
        };
        self.lanes = lanes;

        let mut expansion = Expansion::new(wave, lanes);
        if company == Company::Lockstep {
            let [width, height, _] =
                inputs::required_group_size(function).unwrap_or([Lanes::MOST_ITEMS; 3]);
            expansion.shape = Some([width, height]);
        }
        let further = Vec::from_iter(self.further_terms().map(|term| *term));
        expansion.has_second_lane = lanes == Lanes::Any && wave.asks_second_lane(&further);
        let (envelopes, approximations) = (self.envelopes.clone(), self.approximations.clone());
        let race = match company {
            Company::Lockstep => races::in_lockstep(g, &mut expansion, source, wave.size),
            _ => races::with_neighbours(g, &mut expansion, source),
        };
        let of_neighbours = self.of_neighbours(g, &mut expansion, race);
        self.decisive_terms()
            .for_each(|term| *term = expansion.own(*term));
        self.further_terms()
            .for_each(|term| *term = expansion.own(*term));
        self.add(g, of_neighbours);
        // A trace is shown only with a counterexample, which needs a wave that is given.
        if lanes == Lanes::Any {
            let mut lone = Expansion::new(wave, Lanes::Lone);
            self.traced_terms().for_each(|term| *term = lone.own(*term));
        } else {
            self.traced_terms()
                .for_each(|term| *term = expansion.own(*term));
        }

        let own_choices = self.choices.len();
        for lane in expansion.choosers.clone() {
            // Copying an envelope may copy the choices of earlier ones.
            for envelope in envelopes.iter().rev() {
                if expansion.has_copy(envelope.value, lane) {
                    let [value, center, applies] =
                        [envelope.value, envelope.center, envelope.applies]
                            .map(|it| expansion.in_item(it, lane));
                    self.envelopes.push(Envelope {
                        value,
                        center,
                        applies,
                        ..*envelope
                    });
                }
            }
            for (result, bound) in &approximations {
                self.approximations
                    .push((expansion.in_item(*result, lane), bound.clone()));
            }
        }
        for lane in expansion.choosers.clone() {
            for at in 0..own_choices {
                let Choice { gate, value, .. } = self.choices[at];
                if gate
                    .into_iter()
                    .chain(value)
                    .any(|it| expansion.has_copy(it, lane))
                {
                    let [gate, value] =
                        [gate, value].map(|it| it.map(|it| expansion.in_item(it, lane)));
                    self.choices.push(Choice {
                        gate,
                        value,
                        twin: None,
                        ..self.choices[at].clone()
                    });
                }
            }
        }
        Unsupported::if_out_of_work(function.line)?;
        if wave.is_exhausted() || expansion.is_exhausted() {
            return Err(Unsupported::new(TOO_MANY_LANES, function.line));
        }
        self.other_inputs = expansion.inputs;
        Ok(())
    }

    /// What the other lanes of a given wave add: each may be undefined, meet a caveat, or race with
    /// this one.
    fn of_neighbours(&self, g: &Graph, expansion: &mut Expansion, race: Term) -> Neighbours {
        let lanes = expansion.neighbours();
        let mut in_any = |term| g.any(lanes.iter().map(|&lane| expansion.in_item(term, lane)));
        let undefined = in_any(self.undefined);
        let caveats = self
            .caveats
            .iter()
            .map(|it| (it.kind != CaveatKind::BlocksProof).then(|| in_any(it.condition)));
        let caveats = caveats.collect();
        Neighbours {
            undefined,
            caveats,
            race,
        }
    }

    fn add(&mut self, g: &Graph, neighbours: Neighbours) {
        self.undefined = g.or(self.undefined, neighbours.undefined);
        for (caveat, theirs) in self.caveats.iter_mut().zip(neighbours.caveats) {
            caveat.condition = g.any(theirs.into_iter().chain([caveat.condition]));
        }
        if g.value(neighbours.race) != Some(0) {
            self.caveats
                .insert(0, Caveat::blocks_counterexample(neighbours.race, RACE));
        }
    }
}

struct Neighbours {
    undefined: Term,
    /// For each of the caveats.
    caveats: Vec<Option<Term>>,
    race: Term,
}
