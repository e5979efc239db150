//! Indices that say what they count. Each indexes a slice or a `Vec` directly.

use std::ops::{Index, IndexMut};

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        index!($name in [T]);
        index!($name in Vec<T>);
    };
    ($name:ident in $values:ty) => {
        impl<T> Index<$name> for $values {
            type Output = T;
            #[inline]
            fn index(&self, index: $name) -> &T {
                &self[index.0 as usize]
            }
        }

        impl<T> IndexMut<$name> for $values {
            #[inline]
            fn index_mut(&mut self, index: $name) -> &mut T {
                &mut self[index.0 as usize]
            }
        }
    };
}

index!(Vertex);
index!(Face);
index! {
    /// Number `3 * face + k` runs from the face's corner `k` to the next, and has the face on its left.
    HalfEdge
}

impl Face {
    #[inline]
    pub fn half_edges(self) -> [HalfEdge; 3] {
        [HalfEdge(3 * self.0), HalfEdge(3 * self.0 + 1), HalfEdge(3 * self.0 + 2)]
    }
}

impl HalfEdge {
    #[inline]
    pub fn face(self) -> Face {
        Face(self.0 / 3)
    }

    /// The corner of its face that it leaves.
    #[inline]
    pub fn corner(self) -> usize {
        (self.0 % 3) as usize
    }

    #[inline]
    pub fn next(self) -> Self {
        Self(if self.0 % 3 == 2 { self.0 - 2 } else { self.0 + 1 })
    }

    #[inline]
    pub fn previous(self) -> Self {
        Self(if self.0.is_multiple_of(3) { self.0 + 2 } else { self.0 - 1 })
    }
}
