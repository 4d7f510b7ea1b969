#include <complex.h>
#include <float.h>
#include <math.h>

int main(int one, char **arguments) {
    double tenth = 0.1, zero = one - 1, three = 3 * one;
    float single = 0.1f;
    CHECK(tenth + 0.2 != 0.3 && tenth * three == 0.30000000000000004 && single != tenth && single == (float)tenth);
    CHECK(single * 10 == 1.0f && 16777216.0f + single * 10 == 16777216.0f && three - tenth == 2.9);
    CHECK((int)-(three + 0.9) == -3 && (unsigned long)(three * 5e18) == 15000000000000000000ul);
    unsigned long most = -one;
    int minus = -5;
    CHECK((double)most == 18446744073709551616.0 && (float)minus == -5.0f);

    double nan = zero / zero, infinity = 1 / zero, tiny = DBL_MIN / three;
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && isnan(nan) && isunordered(nan, three));
    CHECK(isinf(infinity) && isinf(-infinity) && !isfinite(infinity) && isfinite(tiny) && !isfinite(nan));
    CHECK(!isnormal(tiny) && isnormal(-single) && !isnormal(zero) && fpclassify(tiny) == FP_SUBNORMAL);
    CHECK(signbit(-zero) && !signbit(zero) && -zero == zero && __builtin_fabs(-three) == 3);

    long double third = 1.0L / three;
    CHECK((double)third == 1 / three && (long)(third * 9.5L) == 3 && -third < 0);
    CHECK(isnormal(third) && (long double)minus == -5.0L);

    double complex z = three + 2 * I, square = z * z;
    float complex narrow = z - 1;
    CHECK(__real__ square == 5 && __imag__ square == 12 && narrow == 2 + 2 * I);
    return failed_line;
}
