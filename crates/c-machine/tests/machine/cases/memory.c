/* Offsets, sizes and lengths that follow the inputs. x is from 0 to 9, and y is a character or zero. */
#include "case.h"

struct pair { char name[4]; int count; double weight; };

CASE(risky_load) { return p[x]; }
CASE(risky_load_before) { return a[x - 3]; }
CASE(risky_table) { static const short table[] = {3, -1, -1, 700, 0, 5}; return table[x]; }
CASE(risky_store) { int items[7] = {0}; items[x] = y; return digest(items, sizeof items); }
CASE(risky_store_input) { p[x] = y; return digest(p, n); }
CASE(risky_unaligned) { char room[10] = "abcdefghi"; int value = y * -3; memcpy(room + x, &value, 4); return digest(room, 10); }
CASE(risky_overlapping) { char room[12] = "abcdefghijk"; *(int *)(room + x) = y; return *(short *)(room + (y & 7)); }
CASE(risky_stored_or_not) { int items[10]; items[2] = 1; items[x] = 5; return items[y & 3]; }
CASE(risky_field) { struct pair own = {"abc", 1, 2}; own.name[x] = y; return digest(own.name, 4); }
CASE(risky_structs) { struct pair all[4] = {{"a", 1, 2}, {"b", y, 4}}; all[x].count += 2; return mix(all[1].count, all[x].name[0]); }
REAL(risky_floats) { double all[5] = {1.5, y, 3}; all[y & 3] = x; return all[x]; }
CASE(risky_pointers) { const char *all[] = {"one", a, NULL, b, "five"}; return all[x][0]; }
CASE(choice) { char first[] = "ab", second[] = "cd", *chosen = x & 1 ? first : second; chosen[y & 1] = '!'; return mix(digest(first, 3), digest(second, 3)); }
CASE(pieces) { union { long whole; unsigned char bytes[8]; short parts[4]; } own = {x * -77777}; own.bytes[y & 7] = y; return mix(own.whole, own.parts[x & 3]); }

CASE(risky_copy) { char room[6] = "#####"; memcpy(room, p, x); return digest(room, 6); }
CASE(risky_copy_to) { char room[8] = "#######"; memcpy(room + x, p, n); return digest(room, 8); }
CASE(risky_copy_items) { int from[6] = {1, y, 3}, to[8] = {0}; memcpy(to, from, x * sizeof *to); return digest(to, sizeof to); }
CASE(risky_copy_unwritten) { char room[12]; memcpy(room, a, strlen(a) % 12); return room[x]; }
CASE(risky_copy_pointers) { const char *from[10] = {"a", "b", "c"}, *to[10] = {"d", "e"}; memcpy(to, from, x * sizeof *to); return to[2][0]; }
CASE(move) { char room[] = "abcdefghijklm"; memmove(room + 2, room, x); memmove(room, room + (y & 3), x); return digest(room, 13); }
CASE(risky_fill) { char room[7] = "######"; memset(room, y, x); return digest(room, 7); }
CASE(risky_fill_items) { int items[7] = {1, 2, 3}; memset(items, 0xfe, x * sizeof *items); return digest(items, sizeof items); }
CASE(risky_negative_length) { char room[12] = ""; memset(room, 1, x - 2); return digest(room, 12); }
CASE(long_fill) { char room[1000] = ""; memset(room, 1, x * 100); return room[y * 3]; }

CASE(risky_block) { char *block = malloc(x); memset(block, y, x); long own = block[3]; free(block); return own; }
CASE(risky_zeroed) { int *block = calloc(x, sizeof *block); block[y & 3] = 4; long own = block[2]; free(block); return own; }
CASE(risky_block_of_text) { char *block = malloc(x); strcpy(block, a); long own = strlen(block); free(block); return own; }
CASE(risky_grown) { char *block = malloc(x + 1); memset(block, y, x + 1); block = realloc(block, n + 1); long own = block[2]; free(block); return own; }
CASE(risky_variable_array) { int items[x + 1]; for (int index = 0; index <= x; index++) items[index] = index; return items[y & 7]; }

static int by_key(const void *first, const void *second) { return (*(char *)first & 3) - (*(char *)second & 3); }
static int counting(const void *first, const void *second, void *calls) { ++*(long *)calls; return by_key(first, second); }
static int by_text(const void *first, const void *second) { return strcmp(*(char **)first, *(char **)second); }
CASE(qsort) { qsort(p, n, 1, by_key); return digest(p, n); }
CASE(risky_qsort_r) { long calls = 0; qsort_r(p, x / 2, 2, counting, &calls); return mix(calls, digest(p, n)); }
CASE(qsort_texts) { char *all[] = {a, "b", b}; qsort(all, 3, sizeof *all, by_text); return mix(all[0][0], all[2][0]); }
CASE(bsearch) { static const char all[] = {0, 4, 1, 5, 9, 13, 3, 7, 11}; char key = y; return place(bsearch(&key, all, x, 1, by_key), all); }
