//! A point's parameters, in no more memory than they need.

use std::fmt;

use ranksweep_protocol::{Params, Value};
use serde::{Deserialize, Serialize, Serializer};

/// Values in the order of their names. It is stored and printed as [`Params`] is.
///
/// That map sets aside room for eleven entries, which is most of what a row of a table would take.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Params")]
pub struct ParamList(Box<[(String, Value)]>);

impl ParamList {
    pub fn get(&self, name: &str) -> Option<&Value> {
        let place = (self.0).binary_search_by(|(other, _)| other.as_str().cmp(name));
        place.ok().map(|place| &self.0[place].1)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> + Clone {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> + Clone {
        self.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        self.iter().map(|(_, value)| value)
    }

    pub fn to_map(&self) -> Params {
        self.0.iter().cloned().collect()
    }
}

impl From<Params> for ParamList {
    fn from(params: Params) -> Self {
        // Collecting would first make room for four.
        let mut entries = Vec::with_capacity(params.len());
        entries.extend(params);
        Self(entries.into())
    }
}

impl PartialEq<Params> for ParamList {
    fn eq(&self, params: &Params) -> bool {
        self.iter().eq(params)
    }
}

impl Serialize for ParamList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl fmt::Debug for ParamList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}
