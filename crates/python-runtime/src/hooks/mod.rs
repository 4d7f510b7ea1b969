//! The functions that instrumented code calls. Each is in the built-in namespace as `__pathcomb_NAME__`.

mod control;
mod patterns;
pub(crate) mod raw;
mod unpacking;
mod values;

use pyo3::prelude::*;

use crate::cx::Cx;
use crate::meter::{self, Aborted};
use crate::object::Obj;

pub fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let builtins = py.import("builtins")?;
    macro_rules! install {
        ($($file:ident: $($name:ident)*;)*) => {$($(
            builtins.setattr(concat!("__pathcomb_", stringify!($name), "__"), raw::function!(py, $file::$name)?)?;
        )*)*};
    }
    install! {
        control: statement handler begin_loop turn spend outcome at truth hold release compare test_comparison operand;
        values: binary in_place unary attribute callee method callee_for method_for item store container attribute_place item_place update
            field join make_set make_dict spread_mapping;
        unpacking: loop_over comprehend iterate spread unpack unpack_unseen unpacked;
        patterns: matched is_tracing subject pattern;
    }
    builtins.setattr("__pathcomb_Subject__", patterns::subject_class(py)?)?;
    module.add("Aborted", py.get_type::<Aborted>())
}

/// Starts an operation at the site that the argument numbers.
#[inline]
fn operation<'py>(site: &Obj<'py>) -> PyResult<Cx<'py>> {
    let cx = Cx::new(site.py(), raw::site(site)?);
    meter::visit(cx.py, cx.site);
    Ok(cx)
}
