/* The functions and the instructions on integers. */
#include "case.h"
#include <arpa/inet.h>
#include <inttypes.h>

#define OPERATIONS(name, type) \
    CASE(name##_ring) { type i = x, j = y; return mix(mix((type)(i + 0ul + j), (type)(i - 0ul - j)), (type)(1ul * i * j)); } \
    CASE(name##_logic) { type i = x, j = y; return mix(mix(i & j, i | j), mix(i ^ j, ~i)); } \
    CASE(name##_masks) { type i = x; return mix(mix(i & 0x35, i | 0x70), mix(i ^ 0x81, i & (type)-16)); } \
    CASE(name##_order) { type i = x, j = y; return (i < j) + 2 * (i == j) + 4 * (i >= 100) + 8 * (i != (type)-1); } \
    CASE(risky_##name##_quotient) { type i = x, j = y; return mix(i / j, i % j); } \
    CASE(name##_by_constant) { type i = x; return mix(mix(i / 7, i % 7), mix(i >> 3, i / (type)-3)); } \
    CASE(risky_##name##_shift) { type i = x; return mix(i >> y, i << y); }
OPERATIONS(s8, int8_t) OPERATIONS(u16, uint16_t) OPERATIONS(s32, int32_t)
OPERATIONS(u32, uint32_t) OPERATIONS(s64, int64_t) OPERATIONS(u64, uint64_t)

CASE(risky_sum) { return mix((int)x + (int)y, x - y); }
CASE(risky_product) { return mix((int)x * (int)y, -x); }
CASE(wide_product) { return (unsigned __int128)(unsigned long)x * (unsigned long)y >> 64; }
CASE(wide_signed) { __int128 product = (__int128)x * y; return mix(product / 1000 >> 40, product < 0); }
CASE(overflows) { int sum; unsigned long product; long flags = __builtin_add_overflow((int)x, (int)y, &sum) + 2 * __builtin_umull_overflow(x, y, &product); return mix(mix(flags, sum), product); }
CASE(bit_fields) { struct { int low : 5; unsigned middle : 11; long high : 40; } s; s.low = x; s.high = y; s.middle = x >> 2; return mix(mix(s.low, s.middle), s.high); }
CASE(switches) { switch ((signed char)x) { case -1: return 1; case 0: case 1: return 2; case 7 ... 100: return 3; } return 4; }

CASE(risky_abs) { return abs((int)x); }
CASE(risky_labs) { return mix(labs(x), mix(llabs(y), imaxabs(y))); }
CASE(risky_div) { div_t result = div(x, y); return mix(result.quot, result.rem); }
CASE(risky_ldiv) { ldiv_t result = ldiv(x, y); return mix(result.quot, result.rem); }
CASE(byte_order) { return mix(mix((htons)(x), (ntohs)(y)), mix((htonl)(x), (ntohl)(y))); }
CASE(ffs) { return mix(mix(ffs(x), ffsl(y)), __builtin_ffsll(x)); }
CASE(popcount) { return mix(__builtin_popcount(x), __builtin_popcountl(y)); }
CASE(zeros) { return (int)x && y ? mix(mix(__builtin_clz(x), __builtin_clzl(y)), mix(__builtin_ctz(x), __builtin_ctzl(y))) : -1; }
CASE(reversals) { return mix(mix(__builtin_bswap16(x), __builtin_bswap64(y)), mix(__builtin_bitreverse8(x), __builtin_bitreverse32(y))); }
CASE(rotations) { return mix(mix(__builtin_rotateleft32(x, y), __builtin_rotateright64(x, y)), __builtin_rotateleft8(x, 3)); }
#if __has_builtin(__builtin_elementwise_add_sat)
CASE(saturation) {
    long sums = mix(__builtin_elementwise_add_sat((int)x, (int)y), __builtin_elementwise_add_sat(x + 0ul, y + 0ul));
    return mix(sums, mix(__builtin_elementwise_sub_sat(x, y), __builtin_elementwise_sub_sat((unsigned)x, (unsigned)y)));
}
#endif
