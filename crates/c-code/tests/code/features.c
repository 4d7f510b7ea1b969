#include <stdarg.h>

struct node { char name[4]; struct node *next; unsigned flag : 3; union { float f; int i; } u; };
struct point { float x, y, z; };
struct big { long a, b, c; };
enum colour { RED = -1, GREEN };
typedef int lanes __attribute__((vector_size(16)));

struct node nodes[2] = {{"ab", &nodes[1], 5, {1.5f}}};
long double third = 1.0L / 3;
static int (*const table[])(int, ...) = {0};

struct point scale(struct point p, _Bool twice) { p.x *= twice ? 2 : 1; return p; }
struct big copy(struct big b, __int128 wide, enum colour c) { b.a += wide >> c; return b; }
int other_name(int count, ...) __attribute__((alias("sum")));

int sum(int count, ...) {
    va_list list;
    va_start(list, count);
    int total = 0;
    while (count-- > 0) total += va_arg(list, int) + (int)va_arg(list, struct point).y;
    va_end(list);
    return total;
}

int walk(struct node *node, int n, double d) {
    static void *const labels[] = {&&one, &&two};
    int lengths[n];
    _Atomic int shared = 0;
    for (int i = 0; i < n && node; i++, node = node->next) {
        int k = node->name[i] << node->flag;
        switch (k) {
        case 1: case 2: continue;
        case 3: return __builtin_mul_overflow(k, n, &lengths[i]);
        default: shared += __builtin_popcount(k) + __builtin_isnormal(d);
        }
    }
    lanes v = {n, 1, 2, 3};
    v = v * v + __builtin_shufflevector(v, v, 3, 2, 1, 0);
    goto *labels[n & 1];
one:
    return v[n & 3] + table[0](1, nodes[1].name[2]);
two:
    return __builtin_expect(shared, 0);
}

__attribute__((constructor)) static void start(void) { third = -third; }
