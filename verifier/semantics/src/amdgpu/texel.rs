//! Accesses to images, and to buffers through a format.

use negzero_isa::{Generation, Instruction, ModifierValue, Operand, OperandKind, RegisterFile};
use negzero_term::{Kind, Term};

use super::addressing::{Operands, Reached};
use super::interface::{Access, Route};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::ordering::Policy;
use super::registers::Place;
use super::row::{Atomic, B32, Family, Lanes, TexelAccess, Transfer, Update};
use super::state::{Counter, Owned, Ticket};
use crate::address::{AddressSpace, Part};
use crate::caveat::Caveat;
use crate::event::Touch;
use crate::hardware::BufferOperands;
use crate::hardware::texel::{DIMENSIONS, ImageOperation, Texel, format_named};
use crate::role;

impl Machine<'_> {
    pub(super) fn access_texel(
        &mut self,
        access: TexelAccess,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let policy = Policy::read(modifiers);
        let (stores, returns) = match access {
            TexelAccess::Image { stores } | TexelAccess::Buffer { stores, .. } => (stores, !stores),
            TexelAccess::ImageAtomic(_) => (true, policy.returns),
        };
        let operands = self.memory_operands(instruction, Family::Buffer, returns, stores.into())?;
        let name = instruction.mnemonic.trim_start_matches("image_");
        let (texel, components) = match access {
            TexelAccess::Buffer {
                is_typed,
                count,
                is_d16,
                ..
            } => {
                let format = is_typed.then(|| self.buffer_format(modifiers));
                let buffer = self.formatted_operands(&operands.address, modifiers)?;
                let stored = if stores { count } else { 0 };
                (
                    Texel::in_buffer(self.g, &buffer, format, stored, is_d16),
                    (0..count).collect(),
                )
            }
            TexelAccess::Image { .. } => {
                let dmask = modifiers.integer("dmask", |it| (1..16).contains(&it));
                let Some(dmask) = dmask else {
                    return self.refuse("an image instruction without a component");
                };
                self.image_texel(name, dmask as u32, &operands.address, modifiers)?
            }
            TexelAccess::ImageAtomic(atomic) => {
                return self.update_texel(atomic, &operands, policy, modifiers);
            }
        };
        // gfx8.0 gives each 16-bit component a register of its own.
        let stride = if matches!(self.target.version(), (8, 0, _)) {
            4
        } else {
            texel.size
        };
        let part = |(at, &number): (usize, &u32)| Part {
            start: at * stride as usize,
            ..Part::whole(self.g, texel.component(self.g, number), texel.size.into())
        };
        let accesses = self.texel_accesses(components.iter().enumerate().map(part).collect());
        let size = stride * components.len() as u32;
        let Some(destination) = operands.destination else {
            let transfer = Transfer {
                family: Family::Buffer,
                stores,
                size,
                signed: false,
                lanes: Lanes::Whole,
                stride: None,
            };
            // An image's data may have more registers than `dmask` has components.
            let mut data = operands.data[0].clone();
            if let (OperandKind::Register(register), TexelAccess::Image { .. }) =
                (&mut data.kind, access)
            {
                register.count = register.count.min(size.div_ceil(4) as u16);
            }
            return self.store(transfer, &[&data], &accesses, policy);
        };
        self.load_texel(
            destination,
            size,
            &accesses,
            ImageOperation::has_sampler(name),
            policy,
        )
    }

    fn texel_accesses(&self, parts: Vec<Part>) -> Vec<(Part, Access)> {
        self.accesses_of(&Reached {
            parts,
            route: Route::Buffer,
            stack_base: None,
        })
    }

    fn update_texel(
        &mut self,
        atomic: Atomic,
        operands: &Operands,
        policy: Policy,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let values = 1 + u32::from(matches!(atomic.update, Update::Swap { .. }));
        let dmask = modifiers
            .integer("dmask", |it| matches!(it, 1 | 3 | 15))
            .unwrap_or(0);
        let size = 4 * dmask.count_ones() / values;
        if size != 4 && (size != 8 || atomic.format.is_some()) {
            return self.refuse("this `dmask` of an atomic");
        }
        let (texel, _) = self.image_texel("atomic", 0, &operands.address, modifiers)?;
        let accesses = self.texel_accesses(vec![Part::whole(
            self.g,
            texel.component(self.g, 0),
            size.into(),
        )]);
        self.update_memory(
            Atomic { size, ..atomic },
            operands,
            values * size,
            &accesses,
            policy,
        )
    }

    fn load_texel(
        &mut self,
        destination: &Operand,
        size: u32,
        accesses: &[(Part, Access)],
        samples: bool,
        policy: Policy,
    ) -> Outcome<()> {
        let (g, locations) = (
            self.g,
            self.vector_locations(destination, size.div_ceil(4))?,
        );
        self.has_sampled |= samples;
        let tickets = if samples && self.target.generation() >= Generation::Gfx12 {
            let ticket = Ticket {
                counter: Counter::Sample,
                in_order: true,
            };
            self.check_acquired(AddressSpace::Global, true);
            self.state.outstanding.issue(ticket);
            self.state
                .outstanding
                .own(Owned::Access(AddressSpace::Global), ticket);
            vec![ticket]
        } else {
            self.begin_access(Touch::Load, true, accesses, policy)
        };
        let mut bytes = self.loaded_bytes(accesses, size.next_multiple_of(4))?;
        for (at, byte) in bytes.iter_mut().enumerate() {
            if !accesses.iter().any(|it| it.0.range().contains(&at)) {
                *byte = role::per_lane(
                    g,
                    g.fresh("a byte beside a 16-bit component", Kind::Input, 8),
                );
            }
        }
        for (location, bytes) in locations.into_iter().zip(bytes.chunks(4)) {
            self.receive(
                &Place::whole(vec![location]),
                g.join(bytes),
                &accesses[0].1,
                &tickets,
            );
        }
        Ok(())
    }

    /// One that cannot be read stays among the modifiers, and is refused with them.
    fn buffer_format(&self, modifiers: &mut Modifiers) -> u32 {
        let format = modifiers.take("format", |value| match value {
            ModifierValue::Integer(number) => u32::try_from(*number).ok(),
            ModifierValue::Identifier(name) => format_named(name, self.target.generation()),
            _ => None,
        });
        format.unwrap_or(1)
    }

    fn descriptor_words(&mut self, operand: &Operand, count: u32) -> Outcome<Vec<Term>> {
        let locations = self.scalar_locations(operand, count)?;
        Ok(locations
            .into_iter()
            .map(|it| self.read(it, u32::MAX))
            .collect())
    }

    fn formatted_operands(
        &mut self,
        operands: &[&Operand],
        modifiers: &mut Modifiers,
    ) -> Outcome<BufferOperands> {
        let &[vector, descriptor, scalar] = operands else {
            return self.refuse("this number of operands");
        };
        let (g, words) = (self.g, self.descriptor_words(descriptor, 4)?);
        let [has_index, has_offset] = ["idxen", "offen"].map(|name| modifiers.flag(name));
        let vector = match u32::from(has_index) + u32::from(has_offset) {
            0 if vector.kind == OperandKind::Off => g.constant(32, 0),
            dwords => self.read_vector(vector, dwords.max(1))?,
        };
        let offset = if has_offset {
            g.extract(vector, 32 * u32::from(has_index), 32)
        } else {
            g.constant(32, 0)
        };
        Ok(BufferOperands {
            descriptor: [0, 1, 2, 3].map(|at| words[at]),
            index: has_index.then(|| g.extract(vector, 0, 32)),
            offset: g.offset(
                offset,
                modifiers
                    .integer("offset", |it| (0..1 << 24).contains(&it))
                    .unwrap_or(0),
            ),
            scalar_offset: self.read_scalar(scalar, B32)?,
            is_wide: false,
        })
    }

    fn image_texel(
        &mut self,
        name: &str,
        dmask: u32,
        operands: &[&Operand],
        modifiers: &mut Modifiers,
    ) -> Outcome<(Texel, Vec<u32>)> {
        let (g, generation, has_sampler) = (
            self.g,
            self.target.generation(),
            ImageOperation::has_sampler(name),
        );
        let dimension = modifiers.take("dim", |value| match value {
            ModifierValue::Identifier(word) => DIMENSIONS
                .iter()
                .map(|it| it.1)
                .find(|&it| it == word.trim_start_matches("SQ_RSRC_IMG_")),
            _ => None,
        });
        let operation = ImageOperation {
            name: name.to_owned(),
            dimension: dimension.unwrap_or(if modifiers.flag("da") { "da" } else { "" }),
            has_short_address: modifiers.flag("a16"),
        };
        let is_vector = |it: &&&Operand| {
            it.register()
                .is_some_and(|it| it.file == RegisterFile::Vector)
        };
        let (address, descriptors) =
            operands.split_at(operands.iter().take_while(is_vector).count());
        let is_unnormalised = modifiers.flag("unorm");
        let is_needed = !has_sampler && generation < Generation::Gfx12;
        if descriptors.len() != 1 + usize::from(has_sampler) || is_needed && !is_unnormalised {
            return self.refuse("this form of an image instruction");
        }
        let mut key = Vec::new();
        for (descriptor, count) in descriptors.iter().zip([8, 4]) {
            key.extend(self.descriptor_words(descriptor, count)?);
        }
        key.extend(has_sampler.then(|| g.bool(is_unnormalised)));
        let mut locations = Vec::new();
        for operand in address {
            let count = operand.register().map_or(1, |it| it.count.into());
            locations.extend(self.vector_locations(operand, count)?);
        }
        let widths = self.address_widths(&operation, locations.len());
        for (location, width) in locations.into_iter().zip(widths) {
            key.push(g.extract(self.read(location, u32::MAX >> (32 - width)), 0, width));
        }
        Ok(operation.texel(g, dmask, modifiers.flag("d16"), &key))
    }

    /// How many bits are used of each of the `count` words, of which the last may be padding.
    fn address_widths(&self, operation: &ImageOperation, count: usize) -> Vec<u32> {
        let forms = self.environment.image_forms().iter();
        let forms = forms.filter(|it| it.0 == *operation && it.1.len() <= count);
        let mut widths = Vec::from_iter(forms.map(|it| &it.1));
        widths.sort_by_key(|it| (it.len(), it.iter().sum::<u32>()));
        widths.dedup();
        if widths.len() != 1 {
            let reason = "an image instruction cannot be matched for certain with one of the IR's";
            (self.notes.caveats.borrow_mut())
                .push(Caveat::blocks_all_counterexamples(self.g, reason));
        }
        widths
            .last()
            .map_or_else(|| vec![32; count], |it| it.to_vec())
    }
}
