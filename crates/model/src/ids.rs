//! Indices into the tables of a [`Program`](crate::Program).

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The id of the entry at `index` of a table.
            #[inline]
            pub fn at(index: usize) -> $name {
                $name(u32::try_from(index).unwrap_or(u32::MAX))
            }
        }
    )*};
}

ids! {
    /// A call within a case. It stays the same when calls are inserted or removed around it.
    CallId,
    CallableId,
    ConstantId,
    /// One outcome of a site: the unit of coverage.
    Point,
    RoutineId,
    ShapeId,
    /// A place in instrumented code. Ids past [`Program::sites`](crate::Program::sites) lie in other files.
    SiteId,
    /// An unknown type. Positions with the same slot have the same type.
    SlotId,
    TypeId,
}

impl SiteId {
    /// Stands in where no site is known.
    pub const NONE: SiteId = SiteId(u32::MAX >> 1);

    /// A site with one outcome has only the point for `true`.
    #[inline]
    pub fn point(self, outcome: bool) -> Point {
        Point(self.0 << 1 | u32::from(outcome))
    }
}

impl Point {
    #[inline]
    pub fn site(self) -> SiteId {
        SiteId(self.0 >> 1)
    }

    #[inline]
    pub fn outcome(self) -> bool {
        self.0 & 1 == 1
    }
}
