//! The names that the machine keeps, each with a type of its own so that none passes for another.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        // One word, so that it is cheap to copy, to hand back and to make optional.
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name(Arc<String>);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(Arc::new(text))
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                text.to_owned().into()
            }
        }

        impl From<&$name> for String {
            fn from(name: &$name) -> Self {
                name.0.as_ref().clone()
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, text: &str) -> bool {
                **self == *text
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer).map(Self::from)
            }
        }
    )*};
}

names! {
    ThreadId,
    /// A message's id on this device and on screen.
    MessageId,
    /// The id of a row in the store.
    RowId,
    /// Our name for a turn, the same on every attempt at it.
    TurnId,
    /// The server's name for a turn.
    TurnKey,
}

pub type RequestId = u32;
pub type LockId = u32;
pub type TabId = u32;
