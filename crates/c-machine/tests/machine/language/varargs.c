#include <stdarg.h>

struct pair { float x, y; };
struct mixed { long l; double d; };
struct big { long a, b, c; };

static double sum_list(const char *kinds, va_list list) {
    double total = 0;
    for (; *kinds; kinds++) {
        switch (*kinds) {
        case 'i': total += va_arg(list, int); break;
        case 'd': total += va_arg(list, double); break;
        case 'L': total += va_arg(list, long double); break;
        case 's': total += *va_arg(list, const char *); break;
        case 'p': total += va_arg(list, struct pair).y; break;
        case 'm': total += va_arg(list, struct mixed).d; break;
        case 'b': total += va_arg(list, struct big).c; break;
        }
    }
    return total;
}

static double sum(const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    double total = sum_list(kinds, list);
    CHECK(sum_list(kinds, again) == total);
    va_end(again);
    va_end(list);
    return total;
}

int main(int one, char **arguments) {
    CHECK(sum("") == 0 && sum("ids", (char)-1, 2.5f, "A") == 66.5);
    CHECK(sum("iiiiiiii", 1, 2, 3, 4, 5, 6, 7, -8) == 20);
    CHECK(sum("ddddddddddi", 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 1) == 56);
    CHECK(sum("iLi", one, 2.5L, 3) == 6.5);
    CHECK(sum("pd", (struct pair){1, 2}, 4.0) == 6);
    CHECK(sum("mbi", (struct mixed){1, 2}, (struct big){3, 4, 5}, 6) == 13);
    CHECK(sum("iiiiimd", 1, 1, 1, 1, 1, (struct mixed){1, 2}, 8.0) == 15);
    return failed_line;
}
