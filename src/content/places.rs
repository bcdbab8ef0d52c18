//! The one hash table, since each further kind or use of one is a kilobyte to download.

use std::collections::HashMap;

/// Where each name is in some list.
#[derive(Clone, Debug, Default)]
#[expect(clippy::box_collection, reason = "Most stay empty, in values that are often moved.")]
pub struct Places(Option<Box<HashMap<String, usize>>>);

impl Places {
    #[inline(never)]
    pub fn get(&self, name: &str) -> Option<usize> {
        self.0.as_ref()?.get(name).copied()
    }

    #[inline(never)]
    pub fn set(&mut self, name: &str, place: usize) {
        self.0.get_or_insert_default().insert(name.to_owned(), place);
    }

    /// The place of `name`, which is `next` if it is new.
    pub fn get_or_set(&mut self, name: &str, next: usize) -> usize {
        self.get(name).unwrap_or_else(|| {
            self.set(name, next);
            next
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|places| places.keys())
    }

    /// Forgets the places that a list of this length does not have.
    pub fn truncate(&mut self, length: usize) {
        for (name, place) in self.0.take().iter().flat_map(|places| places.iter()) {
            if *place < length {
                self.set(name, *place);
            }
        }
    }
}

impl<'a> FromIterator<&'a str> for Places {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let mut places = Self::default();
        names.into_iter().enumerate().for_each(|(place, name)| places.set(name, place));
        places
    }
}
