//! Reading types.

use super::Read;
use super::cursor::{Cursor, malformed};
use super::lexer::Kind;
use crate::limits::{MAX_ELEMENTS, MAX_INT_BITS};
use crate::{FloatKind, Type};

const UNMODELLED: [&str; 9] = [
    "fp128",
    "x86_fp80",
    "ppc_fp128",
    "x86_mmx",
    "x86_amx",
    "token",
    "label",
    "metadata",
    "target",
];

/// A type, or the name of one that is not modelled. A pointer to either is modelled.
type Parsed = Result<Type, String>;

/// The width in a word such as `i32`.
fn width(word: &str, letter: char) -> Option<u32> {
    word.strip_prefix(letter)?
        .parse()
        .ok()
        .filter(|&bits| bits > 0)
}

/// The number of members of a value, nested ones included.
pub(super) fn element_count(ty: &Type) -> usize {
    match ty {
        Type::Vector(count, element) | Type::Array(count, element) => element_count(element)
            .max(1)
            .saturating_mul(*count as usize),
        Type::Struct { fields, .. } => fields
            .iter()
            .map(|field| element_count(field).max(1))
            .fold(0, usize::saturating_add),
        _ => 1,
    }
}

impl Cursor<'_> {
    pub fn at_type(&self) -> bool {
        let token = self.peek();
        matches!(token.text, "void" | "ptr" | "<" | "[" | "{")
            || token.kind == Kind::Local
            || FloatKind::from_name(token.text).is_some()
            || width(token.text, 'i').or(width(token.text, 'b')).is_some()
            || UNMODELLED.contains(&token.text)
    }

    /// A type of any size, such as the one that a `getelementptr` steps over.
    pub fn memory_type(&mut self) -> Read<Type> {
        self.any_type()?
            .map_err(|name| self.unsupported(format!("the type {name}")))
    }

    /// The type of a result, which may be `void`. A function type gives its result's.
    pub fn result_type(&mut self) -> Read<Type> {
        let ty = self.memory_type()?;
        if element_count(&ty) > MAX_ELEMENTS as usize {
            return Err(self.unsupported(format!("a value of more than {MAX_ELEMENTS} elements")));
        }
        Ok(ty)
    }

    pub fn value_type(&mut self) -> Read<Type> {
        match self.result_type()? {
            Type::Void => Err(malformed(
                self.previous(),
                "a value cannot have the type void",
            )),
            ty => Ok(ty),
        }
    }

    /// `addrspace(N)`, or 0 where there is none.
    pub fn address_space(&mut self) -> Read<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.parenthesized(|cursor| match cursor.peek().text {
            "\"A\"" => cursor.keyword("", |_| Some(5)),
            "\"G\"" => cursor.keyword("", |_| Some(1)),
            "\"P\"" => cursor.keyword("", |_| Some(0)),
            _ => cursor.number(),
        })
    }

    fn at_pointer_suffix(&self) -> bool {
        self.peek().text == "*" || (self.peek().text, self.peek_at(4).text) == ("addrspace", "*")
    }

    fn any_type(&mut self) -> Read<Parsed> {
        self.enter()?;
        let mut ty = self.base_type()?;
        loop {
            self.skip_arguments()?;
            if !self.at_pointer_suffix() {
                self.leave();
                return Ok(ty);
            }
            ty = Ok(Type::Ptr(self.address_space()?));
            self.expect("*")?;
        }
    }

    fn base_type(&mut self) -> Read<Parsed> {
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        let token = self.advance();
        Ok(match token.text {
            "void" => Ok(Type::Void),
            "ptr" => Ok(Type::Ptr(self.address_space()?)),
            "{" => self.struct_type(false)?,
            "<" if self.eat("{") => {
                let ty = self.struct_type(true)?;
                self.expect(">")?;
                ty
            }
            "<" | "[" => self.sequence_type(token.text == "<")?,
            // A typed pointer's target is not expanded: it may be the type being read.
            _ if token.kind == Kind::Local && self.at_pointer_suffix() => {
                Err(token.text.to_owned())
            }
            _ if token.kind == Kind::Local => {
                let Some(body) = self.outline.types.get(&token.name()) else {
                    return Err(malformed(
                        token,
                        format!("the type {} is not defined", token.text),
                    ));
                };
                self.visit(body.clone(), |cursor| match cursor.eat("opaque") {
                    true => Ok(Err(token.text.to_owned())),
                    false => cursor.any_type(),
                })?
            }
            word => {
                let int = width(word, 'i')
                    .filter(|&bits| bits <= MAX_INT_BITS)
                    .map(Type::Int);
                int.or(FloatKind::from_name(word).map(Type::Float))
                    .ok_or_else(|| word.to_owned())
            }
        })
    }

    fn member_type(&mut self) -> Read<Parsed> {
        match self.any_type()? {
            Ok(Type::Void) => Err(malformed(
                self.previous(),
                "a member cannot have the type void",
            )),
            other => Ok(other),
        }
    }

    fn struct_type(&mut self, packed: bool) -> Read<Parsed> {
        let mut fields = Vec::new();
        while self.list_continues("}", fields.is_empty())? {
            fields.push(self.member_type()?);
        }
        let fields: Result<_, _> = fields.into_iter().collect();
        Ok(fields.map(|fields| Type::Struct { fields, packed }))
    }

    fn sequence_type(&mut self, is_vector: bool) -> Read<Parsed> {
        let scalable = self.eat_pair("vscale", "x");
        let (start, count) = (self.peek(), self.number::<u64>()?);
        self.expect("x")?;
        let element = self.member_type()?;
        self.expect(if is_vector { ">" } else { "]" })?;
        Ok(match (element, u32::try_from(count)) {
            (Err(name), _) => Err(name),
            (Ok(element), _) if scalable => Err(format!("<vscale x {count} x {element}>")),
            (Ok(element), Err(_)) => Err(format!("of {count} x {element}")),
            (Ok(element), Ok(count)) if !is_vector => Ok(Type::Array(count, Box::new(element))),
            (Ok(element), _) if count == 0 || element.is_vector() || element.is_aggregate() => {
                return Err(malformed(start, "a vector needs one or more scalars"));
            }
            (Ok(element), Ok(count)) => Ok(Type::vector(count, element)),
        })
    }
}
