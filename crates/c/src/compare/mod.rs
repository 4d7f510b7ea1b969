//! What `diff` needs: inputs of one form in both versions, what a call leaves behind, and the same natively.

mod align;
mod ending;
mod observe;
mod walk;

pub(crate) use self::align::align;
pub(crate) use self::observe::observe;
