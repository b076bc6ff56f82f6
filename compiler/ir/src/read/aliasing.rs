//! Reading alias metadata.
//!
//! Its meaning is not modelled. Each node is reduced to a digest, which is enough to tell whether a
//! pass has kept an access's metadata or given it another.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};

use super::Read;
use super::cursor::Cursor;
use super::lexer::Kind;

pub(super) const KINDS: [&str; 6] = [
    "!tbaa",
    "!noalias",
    "!alias.scope",
    "!llvm.access.group",
    "!llvm.mem.parallel_loop_access",
    "!amdgpu.noclobber",
];

/// The alias metadata of one function.
#[derive(Default)]
pub(super) struct AliasTags<'o> {
    /// The tags of each load and store so far.
    pub accesses: Vec<Vec<String>>,
    /// Whether an atomic or a call has some too.
    pub has_others: bool,
    digests: FxHashMap<&'o str, u64>,
    /// Distinct nodes may look alike, so they are numbered as they are met.
    distinct: u32,
}

impl<'o> AliasTags<'o> {
    /// Reads the node that comes next, as a tag of the latest access.
    pub fn read(&mut self, cursor: &mut Cursor<'o>, kind: &str) -> Read<()> {
        let start = cursor.rest.start;
        cursor.skip_metadata()?;
        let tokens = start..cursor.rest.start;
        let digest = self.digest(cursor, tokens)?;
        if let Some(tags) = self.accesses.last_mut() {
            tags.push(format!("{}#{digest:x}", &kind[1..]));
        }
        Ok(())
    }

    /// The value of `FunctionAttrs::ALIAS_METADATA`, if any access has a tag.
    pub fn spelling(&self) -> Option<String> {
        let Some(last) = self.accesses.iter().rposition(|tags| !tags.is_empty()) else {
            return self.has_others.then(String::new);
        };
        let accesses = self.accesses[..=last].iter().map(|tags| tags.join(" "));
        Some(accesses.collect::<Vec<_>>().join(","))
    }

    fn digest(&mut self, cursor: &mut Cursor<'o>, tokens: Range<usize>) -> Read<u64> {
        let (outline, mut hasher) = (cursor.outline, FxHasher::default());
        cursor.enter()?;
        for token in &outline.tokens[tokens] {
            match (token.kind, outline.metadata.get(token.text)) {
                (Kind::Metadata, Some(node)) => {
                    if !self.digests.contains_key(token.text) {
                        // A scope refers to itself.
                        self.digests.insert(token.text, 0);
                        let digest = cursor
                            .visit(node.clone(), |cursor| self.digest(cursor, node.clone()))?;
                        self.digests.insert(token.text, digest);
                    }
                    self.digests[token.text].hash(&mut hasher);
                }
                _ if token.text == "distinct" => {
                    self.distinct += 1;
                    self.distinct.hash(&mut hasher);
                }
                _ => token.text.hash(&mut hasher),
            }
        }
        cursor.leave();
        Ok(hasher.finish())
    }
}
