//! `math.h`, and the intrinsics that clang has for it. A function of each precision is one model, which learns the
//! precision from its argument. One on `long double` is computed as a double.

mod exact;
mod host;

use pathcomb_c_code::FloatKind;

pub(super) use self::host::with_host_errno;
use super::Model;
use crate::calls::Invocation;

pub(super) fn find(name: &str) -> Option<Model> {
    let name = match name.strip_prefix("llvm.") {
        // These return what their namesakes write through pointers.
        Some("frexp" | "modf" | "sincos") => return None,
        intrinsic => intrinsic.unwrap_or(name),
    };
    let plain = |name| exact::find(name).or_else(|| host::find(name));
    plain(name).or_else(|| plain(name.strip_suffix(['f', 'l'])?))
}

fn kind_of(call: &Invocation<'_>) -> FloatKind {
    call.arguments.first().and_then(|passed| passed.float).unwrap_or(FloatKind::Double)
}
