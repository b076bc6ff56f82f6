//! What a campaign sets out to do, and how far one shard of it has come.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Statistics;
use crate::generate::Weights;

/// One shard of a campaign.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Campaign {
    /// What all shards have in common.
    pub plan: Plan,
    /// Which shard this is.
    pub shard: Shard,
    /// What tells its `llc` from another build of the same version. Other shards may run elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// A digest of the corpus that it started from, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corpus: Option<String>,
    /// How many of its batches are done and counted. It resumes with the next.
    pub batches: u64,
    /// For how long it has run, over all its starts.
    pub seconds: f64,
    /// What came of those batches.
    pub statistics: Statistics,
}

impl Campaign {
    /// A shard that has not begun.
    pub fn new(plan: Plan, shard: Shard) -> Self {
        Campaign {
            plan,
            shard,
            build: None,
            corpus: None,
            batches: 0,
            seconds: 0.0,
            statistics: Statistics::default(),
        }
    }

    /// Why one cannot resume the other, if it cannot.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        let (own, their) = (&self.plan, &other.plan);
        let parts = [
            (own.negzero != their.negzero, "another version of negzero"),
            (own.compiler != their.compiler, "another compiler"),
            (self.build != other.build, "another build of llc or opt"),
            (own.seed != their.seed, "another --seed"),
            (own.limit != their.limit, "another --cases or --time"),
            (
                own.configurations != their.configurations,
                "other targets or flags",
            ),
            (own.weights != their.weights, "other weights"),
            (own != their, "other files to mutate"),
            (self.corpus != other.corpus, "another --corpus"),
            (self.shard != other.shard, "another --shard"),
        ];
        parts
            .into_iter()
            .find(|(differs, _)| *differs)
            .map(|(_, part)| part)
    }
}

/// All that decides which cases there are, and how each is compiled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The version of negzero, and so of the generator.
    pub negzero: String,
    /// The compiler's name and version, with any injected fault.
    pub compiler: String,
    /// `--seed`.
    pub seed: u64,
    /// When it ends.
    pub limit: Limit,
    /// Case N is compiled with entry N modulo their number. Some are there several times.
    pub configurations: Vec<Configuration>,
    /// The generator's weights.
    pub weights: Weights,
    /// A digest of the functions that are mutated, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub originals: Option<String>,
}

/// When a campaign ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// After this many cases, in all shards together.
    Cases(u64),
    /// When each shard has run for this long.
    Seconds(u64),
}

/// One way to compile a case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Configuration {
    /// The processor.
    pub cpu: String,
    /// Further arguments of `llc`.
    pub flags: Vec<String>,
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cpu)?;
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

/// One of the parts into which a campaign is split, written `I/N` with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u16,
    count: u16,
}

impl Shard {
    /// The only shard of a campaign that is not split.
    pub const WHOLE: Self = Shard { index: 0, count: 1 };

    /// Which part this is, from 0.
    pub fn index(self) -> u16 {
        self.index
    }

    /// How many parts there are.
    pub fn count(self) -> u16 {
        self.count
    }

    /// This shard and all the others of its campaign.
    pub(super) fn siblings(self) -> impl Iterator<Item = Shard> {
        (0..self.count).map(move |index| Shard { index, ..self })
    }
}

/// Text that does not name a [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a shard is I/N, with I from 0 to N - 1 and N at most 65535, such as 0/4")]
#[non_exhaustive]
pub struct NotAShard;

impl FromStr for Shard {
    type Err = NotAShard;

    fn from_str(text: &str) -> Result<Self, NotAShard> {
        let (index, count) = text.split_once('/').ok_or(NotAShard)?;
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if index < count => Ok(Shard { index, count }),
            _ => Err(NotAShard),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = NotAShard;

    fn try_from(text: String) -> Result<Self, NotAShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}
