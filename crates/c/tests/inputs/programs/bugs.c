/* Exactly the marked lines are reported. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct cursor { const char *text; size_t length, offset; };

static int peek(struct cursor *cursor) {
    return cursor->text[cursor->offset]; /* BUG out-of-bounds */
}

int starts_object(const char *value, size_t buffer_length) {
    struct cursor cursor = {value, buffer_length, 0};
    if (buffer_length == 0 || peek(&cursor) != '{') return 0;
    cursor.offset++;
    return peek(&cursor) == '}';
}

int is_valid(const char *text, size_t n) {
    for (size_t i = 0; i < n && text[i]; i++)
        if (text[i] == '%' && text[i + 1] == '%') return 0; /* BUG out-of-bounds */
    return 1;
}

void unescape(char *text) {
    char *to = text;
    while (*text) { /* BUG out-of-bounds */
        if (*text == '\\') text++;
        *to++ = *text++;
    }
    *to = 0;
}

void copy_name(char *dst, const char *src, size_t size) {
    size_t i = 0;
    for (; src[i] && i < size; i++) dst[i] = src[i];
    dst[i] = 0; /* BUG out-of-bounds */
}

int find(const int *values, int count, int wanted) {
    for (int i = 0; i <= count; i++)
        if (values[i] == wanted) return i; /* BUG out-of-bounds */
    return -1;
}

int tag(const uint8_t *start, const uint8_t *end) {
    if (start == end || *start != 9) return 0;
    return start[1]; /* BUG out-of-bounds */
}

int late_test(const int *cell) {
    int value = *cell; /* BUG null-dereference */
    return cell ? value : 0;
}

struct user { int id; char name[8]; };

void rename_user(struct user *user, const char *name) {
    if (user->id) strcpy(user->name, name); /* BUG out-of-bounds */
}

struct node { int key; struct node *next; };

int key_after(const struct node *head, int key) {
    while (head && head->key != key) head = head->next;
    return head->key; /* BUG null-dereference */
}

struct queue { int items[2]; int count; int dropped; };

void queue_init(struct queue *queue) { queue->count = 0; }

void queue_put(struct queue *queue, int item) {
    if (queue->count <= 2) queue->items[queue->count++] = item; /* BUG out-of-bounds */
}

int queue_has_dropped(const struct queue *queue) {
    if (queue->dropped) return 1; /* BUG uninitialized */
    return 0;
}

int shout(const char *text) {
    char *copy = strdup(text); /* BUG leak */
    if (!copy || copy[0] == '#') return 0;
    free(copy);
    return 1;
}

unsigned doubled(unsigned number) {
    unsigned result = number * 2;
    assert(result != 10); /* BUG assertion */
    return result;
}
