//! Gathering items into a list.

pub trait IntoList: Iterator + Sized {
    /// As `collect`, whose ways of sizing a `Vec` ahead are compiled again for each use of it.
    fn into_list(self) -> Vec<Self::Item> {
        let mut list = Vec::new();
        for item in self {
            list.push(item);
        }
        list
    }
}

impl<I: Iterator> IntoList for I {}
