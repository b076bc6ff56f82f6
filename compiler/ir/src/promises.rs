//! What attributes and metadata promise about memory.
//!
//! The reader keeps those that [`ValueAttrs`](crate::ValueAttrs) has no field for among the
//! function's string attributes, and this module gives them their types.

use std::ops::Range;

use crate::{Function, FunctionAttrs, InstructionKind, Operand, ValueId};

/// Followed by a value's index, the key of its further attributes. They are separated by `;`.
pub(crate) const PROMISES: &str = "negzero-promises-of-";

/// The attributes that [`Promises`] stands for.
pub(crate) const WORDS: [&str; 9] = [
    "nocapture",
    "captures",
    "readnone",
    "writeonly",
    "returned",
    "writable",
    "dead_on_return",
    "initializes",
    "dereferenceable_or_null",
];

/// What a function may do to some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Permission {
    /// It may load.
    pub read: bool,
    /// It may store.
    pub write: bool,
}

impl Permission {
    fn named(word: &str) -> Self {
        Self {
            read: word.contains("read"),
            write: word.contains("write"),
        }
    }
}

/// `memory(...)`, or the attributes that it replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryEffects {
    /// For pointers that are based on parameters.
    pub arguments: Permission,
    /// For what the module cannot address, which stands for side effects.
    pub inaccessible: Permission,
    /// For all other memory.
    pub other: Permission,
}

/// The attributes of a parameter or a loaded pointer beyond its [`ValueAttrs`](crate::ValueAttrs).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Promises {
    /// Nothing is accessed through the pointer.
    pub readnone: bool,
    /// Nothing that is read through the pointer has an effect.
    pub writeonly: bool,
    /// The function returns this value.
    pub returned: bool,
    /// The bytes that are dereferenceable can be written too.
    pub writable: bool,
    /// The pointer is not stored where the caller could find it.
    pub never_stored: bool,
    /// The pointer is not returned.
    pub never_returned: bool,
    /// Stores to this many bytes become poison on return. `u64::MAX` stands for all.
    pub dead_on_return: Option<u64>,
    /// The offsets that are written before they are read, and before the function returns.
    pub initializes: Vec<Range<i64>>,
    /// How many bytes can be read, unless the pointer is null.
    pub dereferenceable_or_null: Option<u64>,
}

impl FunctionAttrs {
    /// The memory that the function may touch.
    pub fn memory_effects(&self) -> MemoryEffects {
        let stated = self.plain.iter().find_map(|it| it.strip_prefix("memory"));
        let access = |location: &str| match stated {
            Some(list) => {
                let parts = || list.trim_matches([' ', '(', ')']).split(',');
                let own = parts().find_map(|part| part.trim().strip_prefix(location));
                let default = parts().find(|part| !part.contains(':'));
                Permission::named(own.or(default).unwrap_or("none"))
            }
            None => {
                let mut limits = self.plain.iter().filter(|it| it.ends_with("memonly"));
                let any = !self.has("readnone") && limits.all(|limit| limit.contains(location));
                Permission {
                    read: any && !self.has("writeonly"),
                    write: any && !self.has("readonly"),
                }
            }
        };
        MemoryEffects {
            arguments: access("argmem"),
            inaccessible: access("inaccessiblemem"),
            other: access("other"),
        }
    }

    /// The attributes behind [`Function::promises`], as written.
    pub(crate) fn promised(&self, value: ValueId) -> impl Iterator<Item = &str> {
        let text = self.get(&format!("{PROMISES}{}", value.0));
        text.into_iter().flat_map(|text| text.split(';'))
    }

    pub(crate) fn promise(&mut self, value: ValueId, words: &[String]) {
        if !words.is_empty() {
            self.set(&format!("{PROMISES}{}", value.0), words.join(";"));
        }
    }
}

impl Function {
    /// What further attributes say of a parameter, or metadata of a loaded pointer.
    pub fn promises(&self, value: ValueId) -> Promises {
        let mut promises = Promises::default();
        for text in self.promised(value) {
            let (word, rest) = text.split_once('(').unwrap_or((text, ""));
            let numbers: Vec<i64> = (rest.split([' ', ',', '(', ')']))
                .filter_map(|number| number.parse().ok())
                .collect();
            let bytes = numbers.first().map(|&bytes| bytes as u64);
            match word.trim_end() {
                "readnone" => promises.readnone = true,
                "writeonly" => promises.writeonly = true,
                "returned" => promises.returned = true,
                "writable" => promises.writable = true,
                "nocapture" | "captures" => {
                    let (elsewhere, result) = rest.split_once("ret").unwrap_or((rest, rest));
                    promises.never_stored = !elsewhere.contains("provenance");
                    promises.never_returned = !result.contains("provenance");
                }
                "dead_on_return" => promises.dead_on_return = Some(bytes.unwrap_or(u64::MAX)),
                "initializes" => {
                    promises.initializes = numbers.chunks_exact(2).map(|n| n[0]..n[1]).collect()
                }
                "dereferenceable_or_null" => promises.dereferenceable_or_null = bytes,
                _ => {}
            }
        }
        promises
    }

    /// The promises as written, without those that an edit has left on a value of another type.
    pub(crate) fn promised(&self, value: ValueId) -> impl Iterator<Item = &str> {
        let ty = self.value_type(value);
        self.attrs.promised(value).filter(move |&word| match word {
            "returned" => *ty == self.return_type,
            _ => ty.is_ptr(),
        })
    }

    /// The alias metadata of each load and store, in the order of the text. A tag is the kind, `#`
    /// and a digest of the node. The list may end early.
    pub fn alias_tags(&self) -> Vec<Vec<&str>> {
        let accesses = self.attrs.get(FunctionAttrs::ALIAS_METADATA).into_iter();
        (accesses.flat_map(|text| text.split(',')))
            .map(|tags| tags.split_whitespace().collect())
            .collect()
    }
}

impl InstructionKind {
    /// Whether this is a `load` or a `store`.
    pub fn is_access(&self) -> bool {
        matches!(self, Self::Load { .. } | Self::Store { .. })
    }

    /// For `llvm.lifetime.start` and `llvm.lifetime.end`: the pointer, and whether it is the start.
    pub fn lifetime_marker(&self) -> Option<(&Operand, bool)> {
        let Self::Opaque { what, operands } = self else {
            return None;
        };
        let marker = what.strip_prefix("call to @llvm.lifetime.")?;
        Some((operands.last()?, marker.starts_with("start")))
    }
}
