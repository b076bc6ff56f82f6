//! The intrinsics that reach an image, or a buffer through a format.

use negzero_ir::{Atomic, AtomicAccess, BufferAccess, Intrinsic, Operand, Type};
use negzero_isa::Generation;
use negzero_term::Term;

use super::atomic::Operation;
use super::interpreter::Interpreter;
use super::value::{Lane, Origin, Pointer, any_poison, regroup};
use crate::Unsupported;
use crate::address::Part;
use crate::caveat::Caveat;
use crate::hardware::texel::{DIMENSIONS, ImageOperation, Texel};

/// What the name of such an intrinsic says.
pub(super) enum TexelCall<'a> {
    /// The words of the operation, and the number of the dimension.
    Image(Vec<&'a str>, usize),
    Buffer {
        is_indexed: bool,
        is_typed: bool,
        stores: bool,
    },
}

pub(super) fn texel_call_named(name: &str) -> Option<TexelCall<'_>> {
    let words = Vec::from_iter(name.split('.').filter(|&word| word != "ptr"));
    match words[..] {
        [
            "image",
            "load" | "store" | "atomic" | "sample" | "gather4" | "getresinfo" | "getlod",
            ..,
        ] => {
            let dimension = |word: &&str| DIMENSIONS.iter().position(|it| it.0 == *word);
            let end = words.iter().position(|it| dimension(it).is_some())?;
            Some(TexelCall::Image(
                words[1..end].to_vec(),
                dimension(&words[end])?,
            ))
        }
        [
            form @ ("raw" | "struct"),
            "buffer",
            verb @ ("load" | "store"),
            "format",
            ..,
        ]
        | [
            form @ ("raw" | "struct"),
            "tbuffer",
            verb @ ("load" | "store"),
            ..,
        ] => Some(TexelCall::Buffer {
            is_indexed: form == "struct",
            is_typed: words[1] == "tbuffer",
            stores: verb == "store",
        }),
        _ => None,
    }
}

fn pointer_to(part: Part) -> Pointer {
    Pointer {
        parts: vec![part],
        origin: Origin::Plain,
        align: 1,
        is_generic: false,
    }
}

/// Whether data of this type has 16-bit components, if it is one to four of 16 or 32 bits.
fn is_d16(ty: &Type) -> Option<bool> {
    let fits =
        (ty.is_float() || ty.is_int()) && ty.lanes() <= 4 && matches!(ty.scalar().bits(), 16 | 32);
    fits.then(|| ty.scalar().bits() == 16)
}

impl Interpreter<'_> {
    /// `None` if the call has a form that is not modelled.
    pub(super) fn texel_call(
        &mut self,
        call: TexelCall,
        operands: &[Operand],
        ty: &Type,
        is_result_used: bool,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        // LLVM takes some texels to lie apart from other memory.
        self.meaning.has_unread_promises = true;
        if !self.dialect.is_for_code {
            let reason =
                "a pass may replace an access to a texel by another that is known to be the same";
            self.meaning
                .caveats
                .push(Caveat::blocks_all_counterexamples(self.g, reason));
        }
        match call {
            TexelCall::Image(words, dimension) => {
                self.image_access(&words, dimension, operands, ty, is_result_used)
            }
            TexelCall::Buffer {
                is_indexed,
                is_typed,
                stores,
            } => self.formatted_access([is_indexed, is_typed, stores], operands, ty),
        }
    }

    fn small_constant(&mut self, operand: Option<&Operand>) -> Result<Option<u32>, Unsupported> {
        let lanes = operand.map(|it| self.read(it)).transpose()?;
        Ok(lanes
            .and_then(|it| self.g.value(it[0].bits))
            .map(|it| it as u32))
    }

    fn formatted_access(
        &mut self,
        [is_indexed, is_typed, stores]: [bool; 3],
        operands: &[Operand],
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let (value, place) = operands.split_at(usize::from(stores).min(operands.len()));
        let ty = &value
            .first()
            .map_or(ty.clone(), |it| self.function.operand_type(it));
        let first = usize::from(is_indexed);
        let (Some(is_d16), true) = (is_d16(ty), place.len() == 4 + first + usize::from(is_typed))
        else {
            return Ok(None);
        };
        let format = self.small_constant(place.get(first + 3).filter(|_| is_typed))?;
        self.meaning.typed_accesses += u32::from(is_typed);
        if self.meaning.typed_accesses == 2 {
            let reason = "LLVM may merge accesses to a buffer into one of another format";
            self.meaning
                .caveats
                .push(Caveat::blocks_all_counterexamples(self.g, reason));
        }
        let access = BufferAccess::load(
            &place[0],
            is_indexed.then(|| &place[1]),
            &place[first + 1],
            &place[first + 2],
        );
        let (buffer, count) = (self.buffer_operands(&access, 0)?, ty.lanes());
        let texel = Texel::in_buffer(
            self.g,
            &buffer,
            format,
            if stores { count } else { 0 },
            is_d16,
        );
        self.move_components(texel, &Vec::from_iter(0..count), value.first(), ty)
            .map(Some)
    }

    /// Stores `value`, or else loads a `ty`, whose lanes past the `components` are poison.
    fn move_components(
        &mut self,
        texel: Texel,
        components: &[u32],
        value: Option<&Operand>,
        ty: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, scalar, size) = (self.g, ty.scalar(), texel.size.into());
        let (stored, mut loaded) = (value.map(|it| self.read(it)).transpose()?, Vec::new());
        for (at, &number) in components.iter().enumerate().take(ty.lanes() as usize) {
            let pointer = pointer_to(Part::whole(g, texel.component(g, number), size));
            match &stored {
                Some(lanes) => {
                    let scalars = self.padded(scalar, vec![lanes[at]])?;
                    self.store_through(&pointer, &scalars, size, false)?;
                }
                None => loaded.extend(self.load_through(&pointer, scalar, false, false)?),
            }
        }
        let count = if value.is_some() { 0 } else { ty.lanes() };
        loaded.resize(
            count as usize,
            Lane::new(g.constant(scalar.bits(), 0), g.bool(true)),
        );
        Ok(loaded)
    }

    /// The words of an address. Of 16-bit operands, those of one of the `groups` share words.
    fn address_words(&mut self, groups: &[&[Operand]]) -> Result<Vec<Term>, Unsupported> {
        let (g, mut words) = (self.g, Vec::new());
        for group in groups {
            let lanes: Result<Vec<_>, _> = group.iter().map(|it| self.read(it)).collect();
            let lanes = lanes?.concat();
            self.undefined_if(any_poison(g, &lanes));
            let bits = Vec::from_iter(lanes.iter().map(|it| it.bits));
            let is_short = bits.iter().all(|&it| g.width(it) == 16);
            words.extend(bits.chunks(1 + usize::from(is_short)).map(|it| g.join(it)));
        }
        Ok(words)
    }

    fn image_access(
        &mut self,
        words: &[&str],
        dimension: usize,
        operands: &[Operand],
        ty: &Type,
        is_result_used: bool,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let (g, generation) = (self.g, self.dialect.generation.unwrap_or(Generation::Gfx12));
        let atomic = match words {
            ["atomic", name] => Atomic::named(name),
            _ => None,
        };
        let is_swap = matches!(&atomic, Some(it) if matches!(it.access, AtomicAccess::CompareExchange { .. }));
        let mut name = match words[0] {
            "atomic" if atomic.is_none() => return Ok(None),
            "atomic" => words[0].to_owned(),
            _ => words.join("_").replacen("get", "get_", 1),
        };
        let has = |word| usize::from(words.contains(&word));
        let (_, spelled, axes) = DIMENSIONS[dimension];
        let gradients = axes * (has("d") + has("cd"));
        let counts = [
            has("store") + has("atomic") + usize::from(is_swap),
            1 - has("atomic"),
            has("o"),
            has("b"),
            has("c"),
            gradients,
            gradients,
        ];
        let descriptors = if ImageOperation::has_sampler(&name) {
            3
        } else {
            1
        };
        let coordinates = operands
            .len()
            .saturating_sub(counts.iter().sum::<usize>() + descriptors + 2);
        if coordinates == 0 {
            return Ok(None);
        }
        let mut rest = operands;
        let mut take = |count| rest.split_off(..count).expect("the operands were counted");
        let [values, dmask, address @ ..] = counts.map(&mut take);
        let (coordinates, descriptors, fails) = (take(coordinates), take(descriptors), take(1));
        let is_short = |operands: &[Operand]| {
            operands
                .first()
                .is_some_and(|it| self.function.operand_type(it).bits() == 16)
        };
        if is_short(address[3]) && generation >= Generation::Gfx10 {
            name += "_g16";
        }
        let operation = ImageOperation {
            name,
            dimension: match spelled {
                _ if generation >= Generation::Gfx10 => spelled,
                _ if spelled == "CUBE" || spelled.ends_with("ARRAY") => "da",
                _ => "",
            },
            has_short_address: is_short(coordinates),
        };
        let ty = &values
            .first()
            .map_or(ty.clone(), |it| self.function.operand_type(it));
        let is_plain = self.small_constant(fails.first())? == Some(0)
            && self.function.operand_type(&descriptors[0]).bits() == 256;
        let dmask = self.small_constant(dmask.first())?.unwrap_or(0) & 15;
        let fits = values.is_empty() || dmask.count_ones() <= ty.lanes();
        let (Some(is_d16), true) = (
            is_d16(ty).or((*ty == Type::I64 && atomic.is_some()).then_some(false)),
            is_plain && fits,
        ) else {
            return Ok(None);
        };
        let address = self.address_words(&[&address[..], &[coordinates]].concat())?;
        let mut key = Vec::new();
        for descriptor in descriptors {
            let lanes = self.read(descriptor)?;
            self.undefined_if(any_poison(g, &lanes));
            let words = if lanes.len() > 1 {
                regroup(g, &lanes, 32)
            } else {
                lanes
            };
            key.extend(words.iter().map(|it| it.bits));
        }
        key.extend(&address);
        let (texel, components) = operation.texel(g, dmask, is_d16, &key);
        if operation.needs_helper_lanes() {
            let reason = "a sample takes its gradients from helper lanes, which are not followed";
            self.meaning
                .caveats
                .push(Caveat::blocks_proof(self.guard, reason.to_owned()));
            // Helper lanes are active, so a cross-lane operation sees them.
            if self.function.calls_intrinsic(Intrinsic::involves_lanes) {
                self.meaning
                    .caveats
                    .push(Caveat::blocks_all_counterexamples(g, reason));
            }
        }
        self.meaning
            .image_forms
            .push((operation, address.iter().map(|&it| g.width(it)).collect()));
        let Some(atomic) = &atomic else {
            let components = if dmask == 0 { &[] } else { &components[..] };
            return self
                .move_components(texel, components, values.first(), ty)
                .map(Some);
        };
        // A swap takes the new value first, and `cmpxchg` last.
        let values: Result<_, _> = values.iter().rev().map(|it| self.escaping(it)).collect();
        let operation = Operation {
            atomic,
            ty,
            values: values?,
            is_result_used,
        };
        let pointer = pointer_to(Part::whole(g, texel.component(g, 0), ty.store_size()));
        let mut found = self.atomic_through(&pointer, &operation)?;
        found.truncate(ty.lanes() as usize);
        Ok(Some(found))
    }
}
