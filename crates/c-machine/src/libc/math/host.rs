//! The functions that have no terms. The host's libm computes them, on operands that the search then leaves alone.

use std::ffi::{CString, c_int};
use std::sync::LazyLock;

use pathcomb_c_code::FloatKind;

use super::kind_of;
use crate::calls::Invocation;
use crate::libc::Model;
use crate::{Flow, Machine, Val};

/// Declares each function in both precisions, and gives `find` for them.
macro_rules! functions {
    ($($double:ident $single:ident ($($operand:ident),*);)*) => {
        // SAFETY: these are the prototypes of math.h, and the functions take any numbers.
        unsafe extern "C" {$(
            safe fn $double($($operand: f64),*) -> f64;
            safe fn $single($($operand: f32),*) -> f32;
        )*}

        fn find_plain(name: &str) -> Option<Model> {
            Some(match name {
                $(stringify!($double) => |machine, call| {
                    type Of<T> = extern "C" fn($($operand: T),*) -> T;
                    static BOTH: LazyLock<(Of<f64>, Of<f32>)> = LazyLock::new(|| {
                        // SAFETY: each name is that of the function beside it, which has this type.
                        unsafe {
                            let double = of_libm::<Of<f64>>(stringify!($double), $double);
                            (double, of_libm::<Of<f32>>(stringify!($single), $single))
                        }
                    });
                    let (double, single) = *BOTH;
                    compute(machine, call, |[$($operand),*]| double($($operand),*), |[$($operand),*]| {
                        single($($operand),*)
                    })
                },)*
                _ => return None,
            })
        }
    };
}

/// Rust's runtime has its own `cbrt`, `fmod` and more, which the linker prefers. They round differently, and set no
/// `errno`.
///
/// # Safety
///
/// `F` is the type of a pointer to libm's function of this name.
unsafe fn of_libm<F: Copy>(name: &str, linked: F) -> F {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: the name ends with a zero, and outlives the call.
    let address = unsafe { ::libc::dlsym(::libc::RTLD_NEXT, name.as_ptr()) };
    // SAFETY: the caller vouches for the type.
    if address.is_null() { linked } else { unsafe { std::mem::transmute_copy(&address) } }
}

functions! {
    sin sinf (x); cos cosf (x); tan tanf (x); asin asinf (x); acos acosf (x); atan atanf (x);
    sinh sinhf (x); cosh coshf (x); tanh tanhf (x); asinh asinhf (x); acosh acoshf (x); atanh atanhf (x);
    exp expf (x); exp2 exp2f (x); exp10 exp10f (x); expm1 expm1f (x); cbrt cbrtf (x);
    log logf (x); log2 log2f (x); log10 log10f (x); log1p log1pf (x); logb logbf (x);
    erf erff (x); erfc erfcf (x); tgamma tgammaf (x); j0 j0f (x); j1 j1f (x); y0 y0f (x); y1 y1f (x);
    pow powf (x, y); atan2 atan2f (x, y); hypot hypotf (x, y); fmod fmodf (x, y);
    remainder remainderf (x, y); nextafter nextafterf (x, y); fma fmaf (x, y, z);
}

// SAFETY: these are the prototypes of math.h. The functions take any numbers, and write one `int` through a pointer.
unsafe extern "C" {
    safe fn ldexp(x: f64, power: c_int) -> f64;
    safe fn ldexpf(x: f32, power: c_int) -> f32;
    safe fn frexp(x: f64, power: &mut c_int) -> f64;
    safe fn ilogb(x: f64) -> c_int;
    safe fn lgamma_r(x: f64, sign: &mut c_int) -> f64;
    safe fn lgammaf_r(x: f32, sign: &mut c_int) -> f32;
    safe fn remquo(x: f64, y: f64, quotient: &mut c_int) -> f64;
}

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "lgamma" => {
            |machine, call| compute(machine, call, |[x]| lgamma_r(x, &mut 0), |[x]| lgammaf_r(x, &mut 0))
        }
        "ldexp" | "scalbn" | "scalbln" => |machine, call| {
            let power = integer(machine, call, 1)?;
            compute(machine, call, |[x]| ldexp(x, power), |[x]| ldexpf(x, power))
        },
        "powi" => |machine, call| {
            let power = integer(machine, call, 1)?;
            compute(machine, call, |[x]| x.powi(power), |[x]| x.powi(power))
        },
        "ilogb" => |machine, call| {
            let [x] = operands(machine, call)?;
            Ok(Val::signed(with_host_errno(machine, || ilogb(x))?.into()))
        },
        "frexp" => |machine, call| with_integer(machine, call, |[x], power| frexp(x, power)),
        "remquo" => |machine, call| with_integer(machine, call, |[x, y], quotient| remquo(x, y, quotient)),
        "sincos" => |machine, call| {
            let sine = compute(machine, call, |[x]| sin(x), |[x]| sinf(x))?;
            let cosine = compute(machine, call, |[x]| cos(x), |[x]| cosf(x))?;
            for (index, value) in [(1, sine), (2, cosine)] {
                let holder = machine.argument(call, index)?;
                machine.store(holder, call.arguments[0].width / 8, value)?;
            }
            Ok(Val::ZERO)
        },
        _ => return find_plain(name),
    })
}

pub(super) fn power(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    compute(machine, call, |[x, y]| pow(x, y), |[x, y]| powf(x, y))
}

/// Runs a function of the host's libc, and passes on the `errno` that it sets.
pub(crate) fn with_host_errno<T>(machine: &mut Machine, function: impl FnOnce() -> T) -> Flow<T> {
    // SAFETY: libc gives the address of this thread's own `errno`, which lives as long as the thread.
    unsafe { *::libc::__errno_location() = 0 };
    // LLVM knows libm's functions, and must not move one past the reading of `errno`.
    let result = std::hint::black_box(function());
    match std::io::Error::last_os_error().raw_os_error() {
        None | Some(0) => Ok(result),
        Some(number) => machine.set_errno(number).map(|()| result),
    }
}

fn operation<'a>(call: &Invocation<'a>) -> &'a str {
    call.name.trim_start_matches("llvm.")
}

fn operands<const N: usize>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<[f64; N]> {
    let mut numbers = [0.0; N];
    for (index, number) in numbers.iter_mut().enumerate() {
        let value = machine.argument(call, index)?;
        *number = machine.concretise_float(value, kind_of(call), operation(call));
    }
    Ok(numbers)
}

fn integer(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<c_int> {
    let value = machine.argument(call, index)?;
    let number =
        crate::value::signed(machine.concretise(value, operation(call)), call.arguments[index].width);
    Ok(number.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int)
}

fn compute<const N: usize>(
    machine: &mut Machine,
    call: &Invocation<'_>,
    double: impl FnOnce([f64; N]) -> f64,
    single: impl FnOnce([f32; N]) -> f32,
) -> Flow<Val> {
    let (numbers, kind) = (operands(machine, call)?, kind_of(call));
    if !matches!(kind, FloatKind::Single | FloatKind::Double) {
        machine.lose("long double, which is computed as a double");
    }
    let number = with_host_errno(machine, || match (kind, std::hint::black_box(numbers)) {
        (FloatKind::Single, numbers) => single(numbers.map(|number| number as f32)).into(),
        (_, numbers) => double(numbers),
    })?;
    Ok(machine.float_from(number, kind))
}

/// For an exact function that also writes an `int`, through its last argument.
fn with_integer<const N: usize>(
    machine: &mut Machine,
    call: &Invocation<'_>,
    function: fn([f64; N], &mut c_int) -> f64,
) -> Flow<Val> {
    let (numbers, holder, mut integer) = (operands(machine, call)?, machine.argument(call, N)?, 0);
    let number = with_host_errno(machine, || function(numbers, &mut integer))?;
    machine.store(holder, 4, Val::signed(integer.into()))?;
    Ok(machine.float_from(number, kind_of(call)))
}
