//! How a replay stores the types of crates that do not use serde.

pub(super) mod format {
    use negzero_term::Format;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(format: &Option<Format>, to: S) -> Result<S::Ok, S::Error> {
        format.map(Format::name).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Format>, D::Error> {
        let named = |name: String| {
            let format = Format::ALL.into_iter().find(|it| it.name() == name);
            format.ok_or_else(|| D::Error::custom(format!("no format is called {name}")))
        };
        Option::deserialize(from)?.map(named).transpose()
    }
}

pub(super) mod value {
    use negzero_ir::ValueId;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &Option<ValueId>, to: S) -> Result<S::Ok, S::Error> {
        value.map(|it| it.0).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<ValueId>, D::Error> {
        Ok(Option::deserialize(from)?.map(ValueId))
    }
}
