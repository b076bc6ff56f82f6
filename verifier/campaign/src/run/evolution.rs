//! A campaign's corpus: which cases come from it, and which go into it.
//!
//! Every other case of a batch is a stored one, until each has been run again. Those that still
//! reach something new are kept, and so is any other case that does. Most of the remaining cases
//! are offspring of those.
//!
//! With a limit on cases, only the stored ones are parents. What is kept then steers the next run
//! and not this one, so that no case depends on the jobs or the shards.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use negzero_term::work::MILLISECOND;
use negzero_triage::Lead;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::schedule::owns;
use crate::corpus::{self, FOLDER, StoredCase};
use crate::feedback::Features;
use crate::generate::{Case, Generator};
use crate::store::{Configuration, Limit, Plan, Statistics, StoreError, Writer};

/// The share of the new cases that are offspring.
const OFFSPRING: f64 = 0.6;
/// With fewer parents than this, fewer cases are offspring.
const ENOUGH_PARENTS: usize = 1000;
/// The offspring of a case that is slow to check would take the time of many others.
const MOST_WORK_OF_A_PARENT: u64 = 4 * MILLISECOND;
/// The offspring that a reduced failure gets. Bugs have neighbours in other types, modes and
/// processors, and one that is met in a small case is quickly reduced.
const NEIGHBOURS: usize = 32;
/// The most of the new cases that are those.
const NEIGHBOUR_SHARE: f64 = 0.08;
/// How many parents are tried for one case. Some suit only their own configuration.
const ATTEMPTS: usize = 8;

/// Where a case came from.
#[derive(Clone)]
pub(super) enum Lineage {
    Fresh,
    Offspring,
    Stored(Arc<StoredCase>),
}

/// A case as the corpus sees it.
pub(super) struct Candidate {
    pub case: StoredCase,
    pub lineage: Lineage,
    /// What its check took.
    pub work: u64,
    /// None if it failed or could not be checked. Its offspring would mostly do so too.
    pub features: Option<Features>,
}

#[derive(Default)]
struct Parents {
    /// For each opcode, the shortest case that has it. Through these a rare opcode gets as many
    /// offspring as a common one.
    shortest: Vec<Arc<StoredCase>>,
    places: FxHashMap<u64, usize>,
    /// Those that reached a new opcode or modifier.
    favoured: Vec<Arc<StoredCase>>,
    all: Vec<Arc<StoredCase>>,
}

impl Parents {
    fn add(&mut self, case: Arc<StoredCase>, opcodes: &[u64]) {
        let length = |it: &StoredCase| it.function.instructions().count();
        for &opcode in opcodes {
            let place = *self.places.entry(opcode).or_insert(self.shortest.len());
            match self.shortest.get_mut(place) {
                Some(held) if length(held) < length(&case) => {}
                Some(held) => *held = case.clone(),
                None => self.shortest.push(case.clone()),
            }
        }
        self.all.push(case);
    }
}

pub(super) struct Evolution<'a> {
    options: &'a Options,
    plan: &'a Plan,
    /// For each of the plan's configurations, the stored cases that it runs again.
    stored: Vec<Vec<Arc<StoredCase>>>,
    /// Those that no configuration of this run takes.
    idle: Vec<Arc<StoredCase>>,
    parents: RwLock<Parents>,
    seen: Mutex<FxHashSet<u64>>,
    /// Reduced failures, each once for every offspring that it has yet to get.
    failures: Mutex<Vec<Arc<StoredCase>>>,
}

/// The cases in an order of their own, each once.
fn sorted(cases: &[StoredCase]) -> Vec<(String, &StoredCase)> {
    let named = cases.iter().map(|it| (it.file_name(), it));
    Vec::from_iter(BTreeMap::from_iter(named))
}

/// What tells one stored corpus from another, unless it is empty.
pub(super) fn digest(cases: &[StoredCase]) -> Option<String> {
    let names = BTreeSet::from_iter(cases.iter().map(StoredCase::file_name));
    let digest = blake3::hash(String::from_iter(names).as_bytes());
    (!cases.is_empty()).then(|| digest.to_hex()[..16].to_owned())
}

fn path(case: &StoredCase) -> String {
    format!("{FOLDER}/{}", case.file_name())
}

impl<'a> Evolution<'a> {
    pub fn new(options: &'a Options, plan: &'a Plan) -> Self {
        let (mut stored, mut idle) = (vec![Vec::new(); plan.configurations.len()], Vec::new());
        let profiles = Vec::from_iter(
            plan.configurations
                .iter()
                .map(|it| it.profile(&options.compiler)),
        );
        for (_, case) in sorted(&options.corpus) {
            let suits = |&at: &usize| {
                plan.configurations[at] == case.configuration && profiles[at].takes(&case.function)
            };
            let columns = (0..stored.len()).filter(suits);
            match columns.min_by_key(|&at| stored[at].len()) {
                Some(at) => stored[at].push(Arc::new(case.clone())),
                None => idle.push(Arc::new(case.clone())),
            }
        }
        let mut parents = Parents::default();
        if matches!(plan.limit, Limit::Cases(_)) {
            parents.all = stored.concat();
        }
        Evolution {
            options,
            plan,
            stored,
            idle,
            parents: parents.into(),
            seen: Mutex::default(),
            failures: Mutex::default(),
        }
    }

    /// Starts the folder's corpus with this shard's part of the stored cases, so that a short run
    /// loses none. A run that is resumed takes up what its folder has.
    pub fn begin(&self, writer: &Writer, is_resumed: bool) -> Result<(), StoreError> {
        if is_resumed {
            if matches!(self.plan.limit, Limit::Seconds(_)) {
                let kept = corpus::read(&self.options.out)
                    .unwrap_or_default()
                    .cases
                    .into_iter();
                let is_used =
                    |it: &StoredCase| self.plan.configurations.contains(&it.configuration);
                self.parents
                    .write()
                    .unwrap_or_else(PoisonError::into_inner)
                    .all
                    .extend(kept.filter(is_used).map(Arc::new));
            }
            return Ok(());
        }
        let shard = self.options.shard;
        let own = (0..).zip(&self.stored).flat_map(|(column, cases)| {
            let rows = (1..).step_by(2).zip(cases);
            rows.filter(move |&(row, _)| owns(shard, row, column))
                .map(|it| it.1)
        });
        let idle = self.idle.iter().filter(|_| shard.index() == 0);
        own.chain(idle)
            .try_for_each(|case| writer.put_lightly(&path(case), &case.to_string()))
    }

    /// The case with this number, which `generator` is for.
    pub fn case(&self, generator: &Generator, number: u64) -> (Case, Lineage) {
        let columns = self.stored.len() as u64;
        let (row, column) = (number / columns, (number % columns) as usize);
        let stored = self.stored[column]
            .get(row as usize / 2)
            .filter(|_| row % 2 == 1);
        let (mut case, lineage) = match stored {
            Some(stored) => (
                Case::new(stored.function.clone(), Vec::new()),
                Lineage::Stored(stored.clone()),
            ),
            None => match self.offspring(generator, column, number) {
                Some(case) => (case, Lineage::Offspring),
                None => (generator.case(self.plan.seed, number), Lineage::Fresh),
            },
        };
        case.function.name = format!("case_{number}");
        (case, lineage)
    }

    fn offspring(&self, generator: &Generator, column: usize, number: u64) -> Option<Case> {
        let stream = SmallRng::seed_from_u64(!self.plan.seed).random::<u64>();
        let rng = &mut SmallRng::seed_from_u64(stream.wrapping_add(number));
        let own = &self.plan.configurations[column];
        let child_of = |parent: &StoredCase, rng: &mut SmallRng| {
            let suits = generator.takes(&parent.function)
                || parent
                    .configuration
                    .has_same_cases(own, &self.options.compiler);
            suits.then(|| generator.offspring(&parent.function, rng.random()))?
        };
        if let Some(child) = self.next_failure(rng).and_then(|it| child_of(&it, rng)) {
            return Some(child);
        }
        let parents = self.parents.read().unwrap_or_else(PoisonError::into_inner);
        let ripeness = parents.all.len().min(ENOUGH_PARENTS) as f64 / ENOUGH_PARENTS as f64;
        rng.random_bool(OFFSPRING * ripeness.sqrt()).then_some(())?;
        (0..ATTEMPTS).find_map(|_| {
            let pools = [
                &parents.shortest,
                &parents.shortest,
                &parents.favoured,
                &parents.all,
            ];
            let parent = pools
                .choose(rng)?
                .choose(rng)
                .or_else(|| parents.all.choose(rng))?;
            child_of(parent, rng)
        })
    }

    /// Now and then, a failure whose turn it is to have an offspring.
    fn next_failure(&self, rng: &mut SmallRng) -> Option<Arc<StoredCase>> {
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        (!failures.is_empty() && rng.random_bool(NEIGHBOUR_SHARE)).then_some(())?;
        let at = rng.random_range(0..failures.len());
        Some(failures.swap_remove(at))
    }

    /// Makes a parent of the reduced function of a new finding. A crash is none, since each of its
    /// offspring would spoil a batch.
    pub fn explore_around(&self, configuration: &Configuration, lead: &Lead) {
        let is_timed = matches!(self.plan.limit, Limit::Seconds(_));
        if is_timed && lead.is_reduced && lead.failure.replay().is_some() {
            let case = StoredCase::new(configuration.clone(), lead.failure.function.clone());
            let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
            failures.extend(std::iter::repeat_n(Arc::new(case), NEIGHBOURS));
        }
    }

    /// Keeps a case if it reached something new, and drops a stored one that no longer does.
    pub fn select(
        &self,
        candidate: Candidate,
        writer: &Writer,
        statistics: &mut Statistics,
    ) -> Result<(), StoreError> {
        let Candidate {
            case,
            lineage,
            work,
            features,
        } = candidate;
        statistics.offspring += u64::from(matches!(lineage, Lineage::Offspring));
        statistics.replayed += u64::from(matches!(lineage, Lineage::Stored(_)));
        // A stored case that fails tonight is worth running again tomorrow.
        let Some(Features {
            coarse,
            opcodes,
            fine,
        }) = features
        else {
            return Ok(());
        };
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let [is_favoured, has_detail] =
            [coarse, fine].map(|own| own.into_iter().filter(|&it| seen.insert(it)).count() > 0);
        let case = match (lineage, is_favoured || has_detail) {
            (Lineage::Stored(case), false) => return writer.remove(&path(&case)),
            (_, false) => return Ok(()),
            (Lineage::Stored(case), true) => case,
            (_, true) => {
                writer.put_lightly(&path(&case), &case.to_string())?;
                Arc::new(case)
            }
        };
        statistics.kept += 1;
        if matches!(self.plan.limit, Limit::Seconds(_)) && work <= MOST_WORK_OF_A_PARENT {
            let mut parents = self.parents.write().unwrap_or_else(PoisonError::into_inner);
            parents.favoured.extend(is_favoured.then(|| case.clone()));
            parents.add(case, &opcodes);
        }
        Ok(())
    }
}
