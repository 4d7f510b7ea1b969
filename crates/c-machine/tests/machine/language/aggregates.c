#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes { char a, b, c; };
struct floats { float x, y, z; };
struct mixed { double d; int i; };
struct padded { char c; int i; };
struct big { long items[5]; };
struct text { char letters[12]; };
struct flags { unsigned low : 3; int sign : 5; _Bool on : 1; uint64_t wide : 40; };
struct __attribute__((packed)) packed { char c; int i; unsigned odd : 20; };
struct item { int key; char name[8]; struct { short x, y; } points[2]; int last; };
union pun { float f; uint32_t bits; unsigned char raw[2]; };
typedef int lanes __attribute__((vector_size(16)));

static struct item items[2] = {{1, "one", {{1, 2}, {3, 4}}, 5}, [1].points[1].y = 9};
static struct { char first[4]; int rest; } whole = {"abc", 7};
static const char *names[] = {items[0].name + 1, "two"};
static int sparse[100] = {1, 2, [50] = 3};

static struct bytes turn(struct bytes v) { return (struct bytes){v.c, v.a, v.b}; }
static struct floats scale(struct floats v, float k) { v.x *= k; v.z *= k; return v; }
static struct mixed swap(struct mixed v) { return (struct mixed){v.i, (int)v.d}; }
static struct padded pad(int i) { struct padded v; v.c = 1; v.i = i; return v; }
static struct big bump(struct big v) { v.items[4]++; return v; }
static struct text upper(struct text v) { v.letters[10] -= 32; return v; }
static struct item *owner(char *name) { return (struct item *)(name - offsetof(struct item, name)); }

int main(int one, char **arguments) {
    struct bytes b = turn((struct bytes){one, 2, 3});
    struct floats f = scale((struct floats){one, 2, 3}, 2);
    struct mixed m = swap((struct mixed){2.5, 7});
    struct big before = {{1, 2, 3, 4, 5}}, after = bump(before);
    CHECK(b.a == 3 && b.c == 2 && f.x == 2 && f.y == 2 && f.z == 6 && m.d == 7 && m.i == 2);
    CHECK(before.items[4] == 5 && after.items[4] == 6 && pad(4 * one).i == 4 && pad(4).c == 1);
    CHECK(upper((struct text){"hello world"}).letters[10] == 'D');

    struct flags flags;
    flags.low = 9;
    flags.sign = -3 * one;
    CHECK(flags.low == 1 && flags.sign == -3);
    flags.on = 2;
    flags.wide = -1;
    flags.wide++;
    CHECK(flags.on && flags.wide == 0 && flags.sign-- == -3 && flags.sign == -4);
    struct packed packed = {1, -2, 0xfffff};
    CHECK(packed.i == -2 && packed.odd == 0xfffff && sizeof packed == 8);

    union pun pun = {1.0f};
    CHECK(pun.bits == 0x3f800000);
    memset(pun.raw, 0, sizeof pun);
    CHECK(pun.f == 0);

    CHECK(items[0].points[one].x == 3 && items[one].points[1].y == 9 && *names[0] == 'n' && names[one][2] == 'o');
    CHECK(sparse[one] == 2 && sparse[50 * one] == 3 && sparse[99] == 0);
    struct item local = items[0], copy = *owner(local.name);
    CHECK(owner(local.name)->last == 5 && owner(items[0].name)->key == 1 && copy.points[1].y == 4);
    CHECK(((char *)&whole)[4 * one] == 7);
    memset((char *)&whole, 0, sizeof whole);
    CHECK(whole.rest == 0);

    int grid[2][3] = {{1, 2, 3}, {one + 3}}, *cell = &grid[1][0], (*row)[3] = grid;
    CHECK(cell - grid[0] == 3 && cell[-1] == 3 && row[1][0] == 4 && row[1][2] == 0 && cell > grid[0]);
    CHECK(*(int *)((uintptr_t)cell + sizeof(int)) == 0);

    lanes v = {one, 2, 3, 4};
    v = v * v + __builtin_shufflevector(v, v, 3, 2, 1, 0);
    v[one] = -1;
    CHECK(v[0] == 5 && v[1] == -1 && v[one + 2] == 17 && (v > 0)[2] == -1 && (__int128)v >> 96 == 17);
    return failed_line;
}
