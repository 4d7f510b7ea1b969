#include <alloca.h>
#include <setjmp.h>

static int started;
static _Thread_local int per_thread = 4;
static jmp_buf escape;

__attribute__((constructor(102))) static void second(void) { started *= 3; }
__attribute__((constructor(101))) static void first(void) { started = 2; }

static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int counter(void) { static int calls; return ++calls; }
int same(int n) { return n; }
int also_same(int) __attribute__((alias("same")));
static int old(c, x) char c; float x; { return c + (int)x; }
static void leave(int depth) { if (depth == 0) longjmp(escape, 7); leave(depth - 1); }
static void note(int **target) { **target += 1; }

static int classify(long n) {
    int score = 0;
    switch (n) {
    case -1: score += 1;
    case 1: case 2: score += 10; break;
    case 100 ... 900: return 5;
    default: score = -1;
    case 1L << 40: score -= 1;
    }
    return score;
}

static int interpret(const char *program) {
    static void *const steps[] = {&&stop, &&add, &&twice};
    int value = 0;
    goto *steps[*program++];
add:
    value++;
    goto *steps[*program++];
twice:
    value *= 2;
    goto *steps[*program++];
stop:
    return value;
}

static int triangle(int n) {
    int total = 0;
    for (int size = 1; size <= n; size++) {
        int grid[size][size + 1];
        grid[size - 1][size] = size;
        if (size == 2) continue;
        total += grid[size - 1][size] + (sizeof grid == size * (size + 1) * sizeof(int));
    }
    return total;
}

static int unrolled(int count) {
    int turns = (count + 1) / 2, done = 0;
    switch (count % 2) {
    case 0: do { done++;
    case 1:      done++; } while (--turns > 0);
    }
    return done;
}

int main(int one, char **arguments) {
    CHECK(started == 6 && factorial(10 * one) == 3628800 && counter() == 1 && counter() == 2 && ++per_thread == 5);
    CHECK(classify(-1) == 11 && classify(2 * one) == 10 && classify(500) == 5 && classify(0) == -2 && classify(1L << 40) == -1);
    CHECK(interpret("\1\2\1\2") == 6 && triangle(4 * one) == 11 && unrolled(5) == 5 && unrolled(4) == 4);

    int (*table[])(int) = {factorial, also_same};
    CHECK(table[0](3) == 6 && (*table[1])(3) == 3 && table[0] != table[1] && old(1, 2.5) == 3);
    CHECK((0 && counter()) + (1 || counter()) + (counter() ?: 9) == 4 && ({ int x = 2; x * x; }) == 4);

    int sum = 0, ends = 0;
    for (int i = 0;; i++) {
        __attribute__((cleanup(note))) int *guard = &ends;
        if (i % 2) continue;
        if (i > 4) break;
        do sum += i; while (0);
    }
    CHECK(sum == 6 && ends == 7);

    char *kept[2];
    for (int i = 0; i < 2; i++) *(kept[i] = alloca(sum)) = i;
    CHECK(*kept[0] == 0 && *kept[1] == 1);

    volatile int passes = 0;
    switch (setjmp(escape)) {
    case 0: passes++; leave(3);
    default: CHECK(0);
    case 7: passes += 10;
    }
    CHECK(passes == 11);
    return failed_line;
}
