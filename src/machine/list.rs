//! A vector that is cheap, in download size, to index.
//!
//! Indexing a plain one compiles a bounds check and a source location into each of the hundreds of
//! places that name a message or a turn. These share one, except in debug builds.

use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::slice::SliceIndex;

#[derive(Clone, Debug)]
pub struct List<T>(Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self(items)
    }
}

impl<T> List<T> {
    #[cfg_attr(debug_assertions, track_caller)]
    #[inline(never)]
    fn at<I: SliceIndex<[T]>>(&self, index: I) -> &I::Output {
        &self.0[index]
    }

    #[cfg_attr(debug_assertions, track_caller)]
    #[inline(never)]
    fn at_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> &mut I::Output {
        &mut self.0[index]
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for List<T> {
    type Output = I::Output;

    #[inline(always)]
    fn index(&self, index: I) -> &I::Output {
        self.at(index)
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for List<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        self.at_mut(index)
    }
}

impl<T> Deref for List<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}
