//! Finding things by name. One type does for all, as each kind of map is compiled again.

use fnv::FnvHashMap;

/// An index for each name. As a set of names, its indexes are not used.
#[derive(Clone, Debug, Default)]
pub struct Lookup(FnvHashMap<String, usize>);

impl Lookup {
    /// Has the index of each item, or of the last that has its name.
    pub fn of<T>(items: &[T], name_of: impl Fn(&T) -> &str) -> Self {
        let mut lookup = Self::default();
        lookup.0.reserve(items.len());
        for (index, item) in items.iter().enumerate() {
            lookup.set(name_of(item), index);
        }
        lookup
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn set(&mut self, name: &str, index: usize) {
        self.0.insert(name.to_owned(), index);
    }

    pub fn add(&mut self, name: &str) {
        self.set(name, 0);
    }

    /// Forgets the names of this index and later ones.
    pub fn truncate(&mut self, first: usize) {
        self.0.retain(|_, index| *index < first);
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// The index that the name has, which is this one if it had none.
    pub fn get_or_set(&mut self, name: &str, index: usize) -> usize {
        self.get(name).unwrap_or_else(|| {
            self.set(name, index);
            index
        })
    }
}
