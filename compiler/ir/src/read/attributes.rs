//! Reading attributes and metadata.

use super::Read;
use super::cursor::{Cursor, malformed};
use super::lexer::{Kind, Token};
use crate::inert::{is_inert_metadata, is_inert_value_attribute};
use crate::promises;
use crate::{Constant, Denormal, DenormalMode, FpClass, FunctionAttrs, IntRange, ValueAttrs};

pub(super) fn is_linkage(word: &str) -> bool {
    matches!(
        word,
        "private"
            | "internal"
            | "available_externally"
            | "linkonce"
            | "linkonce_odr"
            | "weak"
            | "weak_odr"
            | "extern_weak"
            | "external"
            | "dso_local"
            | "dso_preemptable"
            | "default"
            | "hidden"
            | "protected"
            | "dllimport"
            | "dllexport"
    )
}

impl Cursor<'_> {
    /// Adds the attributes that come next to `attrs`.
    pub fn value_attrs(&mut self, attrs: &mut ValueAttrs) -> Read<()> {
        loop {
            let before = self.rest.clone();
            let token = self.advance();
            match token.text {
                "inreg" => attrs.inreg = true,
                "zeroext" => attrs.zeroext = true,
                "signext" => attrs.signext = true,
                "noalias" => attrs.noalias = true,
                "noundef" => attrs.noundef = true,
                "nonnull" => attrs.nonnull = true,
                "readonly" => attrs.readonly = true,
                "align" if self.peek().text == "(" => {
                    attrs.align = Some(self.parenthesized(Self::alignment)?)
                }
                "align" => attrs.align = Some(self.alignment()?),
                "dereferenceable" => {
                    attrs.dereferenceable = Some(self.parenthesized(Self::number)?)
                }
                "sret" => attrs.sret = Some(self.parenthesized(Self::memory_type)?),
                "byval" => attrs.byval = Some(self.parenthesized(Self::memory_type)?),
                "byref" => attrs.byref = Some(self.parenthesized(Self::memory_type)?),
                "nofpclass" => attrs.nofpclass |= self.parenthesized(Self::classes)?,
                "range" => {
                    let range = self.parenthesized(Self::range)?;
                    self.restrict(attrs, vec![range])?;
                }
                word if promises::WORDS.contains(&word) => {
                    let text = self.with_arguments(token)?;
                    self.promises.push(text);
                }
                _ if token.kind == Kind::String => {
                    self.attribute_value()?;
                    if !is_inert_value_attribute(&token.name()) {
                        self.note_unmodelled(format!("the attribute `{}`", token.name()));
                    }
                }
                word if is_inert_value_attribute(word) => self.skip_arguments()?,
                _ => {
                    self.rest = before;
                    return Ok(());
                }
            }
        }
    }

    /// The text from `word`, which was just read, to the end of its arguments.
    fn with_arguments(&mut self, word: Token) -> Read<String> {
        self.skip_arguments()?;
        let last = self.previous();
        let text = &self.outline.text[word.offset as usize..last.offset as usize + last.text.len()];
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn note_unmodelled(&mut self, what: String) {
        self.unmodelled.get_or_insert(what);
    }

    /// Drops the latest promises, which are modelled only on a function's parameters.
    pub fn note_promises(&mut self, place: &str) {
        if let Some(word) = std::mem::take(&mut self.promises).first() {
            self.note_unmodelled(format!("the attribute `{word}` on {place}"));
        }
    }

    /// Passes over a node of this kind, and notes the kind unless it cannot matter.
    pub fn skip_attachment(&mut self, kind: &str) -> Read<()> {
        if !is_inert_metadata(kind) {
            self.note_unmodelled(format!("the metadata `{kind}`"));
        }
        self.skip_metadata()
    }

    pub fn alignment(&mut self) -> Read<u64> {
        let power_of_two = |text: &str| text.parse().ok().filter(|n: &u64| n.is_power_of_two());
        self.keyword("an alignment that is a power of two", power_of_two)
    }

    fn classes(&mut self) -> Read<FpClass> {
        let mut classes = FpClass::empty();
        while self.peek().text != ")" {
            classes |= self.keyword("a float class", |text| {
                let named = FpClass::WORDS
                    .iter()
                    .find(|word| word.0 == text)
                    .map(|word| word.1);
                FpClass::from_bits(named.or(text.parse().ok())?)
            })?;
        }
        Ok(classes)
    }

    fn range(&mut self) -> Read<IntRange> {
        let bits = self.value_type()?.bits().max(1);
        let start = self.integer(bits)?;
        self.expect(",")?;
        Ok(IntRange {
            start,
            end: self.integer(bits)?,
        })
    }

    /// Gives a value its ranges. Two different lists would have to be intersected.
    pub fn restrict(&self, attrs: &mut ValueAttrs, ranges: Vec<IntRange>) -> Read<()> {
        if ranges.iter().any(|range| range.start == range.end) {
            return Err(self.unsupported("an empty range"));
        }
        attrs.ranges = match (&attrs.ranges[..], &ranges[..]) {
            (old, new) if old.is_empty() || old == new => ranges,
            (_, []) => return Ok(()),
            ([a], [b]) if a.start.max(b.start) < a.end.min(b.end) => {
                vec![IntRange {
                    start: a.start.max(b.start),
                    end: a.end.min(b.end),
                }]
            }
            _ => return Err(self.unsupported("two different ranges on one value")),
        };
        Ok(())
    }

    /// What follows the key of a string attribute.
    fn attribute_value(&mut self) -> Read<String> {
        match self.eat("=") {
            true => Ok(self.take(Kind::String, "a string")?.name().into_owned()),
            false => Ok(String::new()),
        }
    }

    /// Reads everything between a function's parameters and its body.
    pub fn function_attrs(&mut self) -> Read<FunctionAttrs> {
        let (mut attrs, mut groups) = (FunctionAttrs::default(), Vec::new());
        while self.peek().text != "{" && !self.rest.is_empty() {
            let token = self.peek();
            match (token.kind, token.text) {
                (Kind::Hash, _) => groups.push(self.advance().text),
                (Kind::Metadata, "!reqd_work_group_size") => {
                    self.advance();
                    let sizes = self.metadata_integers()?;
                    let sizes: Vec<_> = sizes.iter().map(u64::to_string).collect();
                    attrs.set(FunctionAttrs::WORK_GROUP_SIZE, sizes.join(","));
                }
                (Kind::Metadata, _) => {
                    self.advance();
                    self.skip_attachment(token.text)?;
                }
                (
                    _,
                    "unnamed_addr" | "local_unnamed_addr" | "comdat" | "addrspace" | "prefalign",
                ) => {
                    self.advance();
                    self.skip_arguments()?;
                }
                (_, "align" | "section" | "partition" | "gc") => self.rest.start += 2,
                (_, "prefix" | "prologue" | "personality") => {
                    self.advance();
                    return Err(self.unsupported(format!("a function with `{}`", token.text)));
                }
                _ => self.function_attr(&mut attrs)?,
            }
        }
        // As in LLVM, a group overrides what is written on the function itself.
        for name in groups {
            self.group(name, &mut attrs)?;
        }
        Ok(attrs)
    }

    /// Adds the attributes of a group, if it is defined.
    pub fn group(&mut self, name: &str, attrs: &mut FunctionAttrs) -> Read<()> {
        for group in self.outline.groups.get(name).into_iter().flatten() {
            self.visit(group.clone(), |cursor| {
                while !cursor.rest.is_empty() {
                    cursor.function_attr(attrs)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn function_attr(&mut self, attrs: &mut FunctionAttrs) -> Read<()> {
        if self.peek().kind == Kind::String {
            let (key, value) = (self.advance().name(), self.attribute_value()?);
            let is_mode = key == FunctionAttrs::DENORMAL || key == FunctionAttrs::DENORMAL_F32;
            if is_mode && DenormalMode::parse(&value).is_none() {
                return Err(self.unsupported(format!("the denormal mode `{value}`")));
            }
            attrs.set(&key, value);
            return Ok(());
        }
        let word = self.take(Kind::Word, "an attribute")?;
        if word.text == "denormal_fpenv" {
            return self.parenthesized(|cursor| cursor.denormal_environment(attrs));
        }
        // Groups spell alignments as `alignstack=4`. They do not bear on values.
        if self.eat("=") {
            return self.skip();
        }
        attrs.plain.insert(self.with_arguments(word)?);
        Ok(())
    }

    fn denormal_environment(&mut self, attrs: &mut FunctionAttrs) -> Read<()> {
        let denormal = |cursor: &mut Self| {
            cursor.keyword("a denormal mode", |text| {
                Denormal::ALL
                    .iter()
                    .copied()
                    .find(|mode| mode.name().replace('-', "") == text)
            })
        };
        loop {
            let is_f32 = self.eat_pair("float", ":");
            let output = denormal(self)?;
            let input = if self.eat("|") {
                denormal(self)?
            } else {
                output
            };
            let key = if is_f32 {
                FunctionAttrs::DENORMAL_F32
            } else {
                FunctionAttrs::DENORMAL
            };
            attrs.set(key, DenormalMode { output, input });
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Passes over `!1`, `!{...}` or `!DILocation(...)`.
    pub fn skip_metadata(&mut self) -> Read<()> {
        if self.eat("!") {
            return self.skip();
        }
        self.take(Kind::Metadata, "metadata")?;
        self.skip_arguments()
    }

    /// The constants in a node, named or written in place.
    pub fn metadata_constants(&mut self) -> Read<Vec<Constant>> {
        let tuple = |cursor: &mut Self| {
            cursor.eat("distinct");
            cursor.expect("!")?;
            cursor.expect("{")?;
            let mut constants = Vec::new();
            while cursor.list_continues("}", constants.is_empty())? {
                constants.push(cursor.typed_constant()?);
            }
            Ok(constants)
        };
        if self.peek().kind != Kind::Metadata {
            return tuple(self);
        }
        let name = self.advance();
        match self.outline.metadata.get(name.text) {
            Some(node) => self.visit(node.clone(), tuple),
            None => Err(malformed(
                name,
                format!("the metadata {} is not defined", name.text),
            )),
        }
    }

    pub fn metadata_integers(&mut self) -> Read<Vec<u64>> {
        let start = self.peek();
        let integers: Option<_> = self
            .metadata_constants()?
            .iter()
            .map(Constant::bits)
            .collect();
        integers.ok_or_else(|| malformed(start, "expected metadata that holds integers"))
    }

    /// The strings in a node, named or written in place. There are none if it holds anything else.
    pub fn metadata_strings(&mut self) -> Read<Vec<String>> {
        let strings = |cursor: &mut Self| {
            let mut strings = Vec::new();
            let mut goes_on = cursor.eat("!") && cursor.eat("{");
            while goes_on && cursor.eat("!") && cursor.peek().kind == Kind::String {
                strings.push(cursor.advance().name().into_owned());
                goes_on = cursor.eat(",");
            }
            Ok(if cursor.peek().text == "}" {
                strings
            } else {
                Vec::new()
            })
        };
        let node = self.outline.metadata.get(self.peek().text).cloned();
        let found = self.visit(node.unwrap_or(self.rest.clone()), strings)?;
        self.skip_metadata().map(|()| found)
    }
}
