/* The functions and the instructions on floats. */
#include "case.h"
#include <math.h>

REAL(arithmetic) { return (u + v) * u - v / u; }
REAL(single) { float f = u, g = v; return -(f * g + f / g); }
REAL(from_integers) { return (double)x + (float)(unsigned long)y + (float)(int)x; }
CASE(risky_to_integers) { return mix((int)u, (unsigned long)v); }
CASE(orders) { return (u < v) + 2 * (u == v) + 4 * (u != v) + 8 * !(u >= v) + 16 * islessgreater(u, v) + 32 * isunordered(u, v); }
CASE(classes) { return mix(mix(!!isnan(u), !!isfinite(u)), mix(fpclassify(u), fpclassify((float)v))); }
CASE(class_functions) { return mix(mix(!!__isnan(u), __isinf(u)), mix(mix(__fpclassify(u), __fpclassifyf(v)), !!finite(v))); }
CASE(signs) { return isnan(u) ? 2 : !!__signbit(u); }

#define EXACT(name) REAL(name) { return name(u); } REAL(name##f) { return name##f(u); }
EXACT(sqrt) EXACT(fabs) EXACT(floor) EXACT(ceil) EXACT(trunc) EXACT(round) EXACT(rint) EXACT(nearbyint)
REAL(floorl) { return floorl(u); }
REAL(intrinsics) { return __builtin_floor(u) + __builtin_ceilf(v) + __builtin_round(v); }
REAL(fmin) { return fmin(u, v) + 0.0; }
REAL(fmaxf) { return fmaxf(u, v) + 0.0; }
REAL(maxnum) { return __builtin_fmax(u, v) + 0.0; }
REAL(copysign) { return isnan(v) ? 0 : copysign(u, v); }
REAL(fdim) { return fdim(u, v); }
REAL(square) { return pow(u, 2); }
REAL(powers) { return pow(u, 1) + powf(v, 0); }
REAL(modf) { double whole, part = modf(u, &whole); return x & 1 ? whole : part; }
CASE(lround) { return fabs(u) < 1e18 ? mix(mix(lround(u), llroundf(u)), lrint(u)) : 0; }
CASE(sqrt_errno) { sqrt(u); return errno; }
CASE(square_errno) { pow(u, 2); return errno; }

#define HOST(name, ...) REAL(lossy_##name) { return name(__VA_ARGS__); } \
    CASE(lossy_##name##_errno) { name(__VA_ARGS__); return mix(errno, x & 1); }
HOST(sin, u) HOST(cosf, u) HOST(acos, u) HOST(exp, u) HOST(expf, u) HOST(log, u) HOST(log10f, u) HOST(cbrt, u) HOST(tgamma, u)
HOST(pow, u, v) HOST(atan2, u, v) HOST(fmod, u, v) HOST(hypotf, u, v) HOST(nextafter, u, v) HOST(ldexp, u, x % 2000)
HOST(fma, u, v, u) HOST(ilogb, u) HOST(lgamma, u)
REAL(lossy_frexp) { int power = 0; double part = frexp(u, &power); return part + power; }
REAL(lossy_sincos) { double sine, cosine; sincos(u, &sine, &cosine); return sine - cosine; }
REAL(lossy_powi) { return __builtin_powi(u, x % 5); }
REAL(lossy_logl) { return (float)logl(u); }
REAL(nan) { return x & 1 ? nan("") : 0; }
