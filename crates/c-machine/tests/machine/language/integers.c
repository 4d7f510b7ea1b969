#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>

int main(int one, char **arguments) {
    int seven = 7 * one, minus = -seven, least = INT_MIN * one, result;
    unsigned most = -one;
    CHECK(minus / 2 == -3 && minus % 2 == -1 && seven % -2 == 1);
    CHECK(most / 2 == 0x7fffffff && most % 10 == 5 && most + 2 == 1 && -most == 1);
    CHECK(minus >> 1 == -4 && most >> 31 == 1 && seven << 28 == 0x70000000 && most << 4L == 0xfffffff0);
    CHECK((seven & 12) == 4 && (seven | 8) == 15 && (seven ^ minus) == -2 && ~seven == -8 && !seven == 0);
    CHECK(minus < seven && (unsigned)minus > (unsigned)seven && least <= minus && most >= 1u);
    CHECK((signed char)(seven * 30) == -46 && (unsigned char)minus == 249 && (short)most == -1);
    CHECK((long)minus == -7L && (uint64_t)most == 4294967295u && (_Bool)(seven & 4) == 1);

    signed char small = SCHAR_MAX * one;
    small++;
    CHECK(small == SCHAR_MIN);
    int a = 1, b = a++, c = ++a, d = (a += 2, a--);
    CHECK(a == 4 && b == 1 && c == 3 && d == 5);
    for (int i = 0; i < 3; i++) { int old = a; a = b; b = old; }
    CHECK(a == 1 && b == 4);

    unsigned __int128 wide = (unsigned __int128)UINT64_MAX * (most + 0ull);
    __int128 negative = -(__int128)wide;
    CHECK(wide >> 64 == 0xfffffffe && wide / most == UINT64_MAX && negative >> 100 == -1 && negative % 2 == -1);
    switch (wide >> 64) { case 0xfffffffe: break; default: CHECK(0); }

    CHECK(__builtin_add_overflow(least, minus, &result) && result == INT_MAX - 6);
    CHECK(!__builtin_mul_overflow(seven, minus, &result) && result == -49);
    CHECK(__builtin_sub_overflow(0u, most, &most) && most == 1);
    CHECK(__builtin_mul_overflow((long)least, 3u, &result));
    CHECK(__builtin_abs(minus) == 7 && __builtin_expect(seven, 0) == 7 && !__builtin_constant_p(seven));

    _Atomic int shared = 5;
    int expected = 4;
    shared += 3;
    shared *= 2;
    CHECK(!atomic_compare_exchange_strong(&shared, &expected, 1) && expected == 16);
    CHECK(atomic_compare_exchange_strong(&shared, &expected, 1) && atomic_exchange(&shared, 9) == 1);
    CHECK(__sync_fetch_and_nand(&seven, 5) == 7 && seven == ~5 && atomic_fetch_or(&shared, 2) == 9 && shared == 11);
    return failed_line;
}
