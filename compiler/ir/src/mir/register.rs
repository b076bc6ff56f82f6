//! Physical registers, as 32-bit units.

use std::fmt;

use super::Register;

/// A 32-bit physical register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unit {
    /// `$sgprN`
    Sgpr(u32),
    /// `$vgprN`
    Vgpr(u32),
    /// `$agprN`
    Agpr(u32),
}

impl Register {
    /// The units of a physical register or tuple, lowest first. `None` for a virtual
    /// register, half a register, or a special one such as `$vcc`.
    pub fn units(&self) -> Option<Vec<Unit>> {
        let unit = |name: &str| {
            let (bank, number) = name.split_once("gpr")?;
            let number = number.parse().ok()?;
            match bank {
                "s" => Some(Unit::Sgpr(number)),
                "v" => Some(Unit::Vgpr(number)),
                "a" => Some(Unit::Agpr(number)),
                _ => None,
            }
        };
        let whole = self.is_physical && self.subregister.is_none();
        self.name
            .split('_')
            .map(unit)
            .collect::<Option<_>>()
            .filter(|_| whole)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sgpr(number) => write!(f, "sgpr{number}"),
            Self::Vgpr(number) => write!(f, "vgpr{number}"),
            Self::Agpr(number) => write!(f, "agpr{number}"),
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            if self.is_physical { '$' } else { '%' },
            self.name
        )?;
        self.subregister
            .iter()
            .try_for_each(|index| write!(f, ".{index}"))
    }
}
