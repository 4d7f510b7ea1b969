/* Correct functions on structs. Every line is reached, and nothing is reported. */
#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct point { float x, y; };
struct flags { unsigned mode : 2; int level : 3; char name[6]; };
struct node { int key; struct node *next; };
struct slice { const int *items; size_t count; };
struct reader { const unsigned char *data; size_t size; size_t position; };
struct bag { int items[4]; int count; };

struct point mirror(struct point point) { return point.x > 2 ? (struct point){point.y, point.x} : point; }

int describe(const struct flags *flags) {
    static const int weights[4] = {1, 2, 3, 4};
    if (flags->level == -4 && strlen(flags->name) == 3) return -1;
    return weights[flags->mode];
}

int second_key(const struct node *head) { return head->next->key; }

struct node *reverse(struct node *head) {
    struct node *done = NULL;
    while (head) {
        struct node *rest = head->next;
        head->next = done;
        done = head;
        head = rest;
    }
    return done;
}

void free_nodes(struct node *head) {
    if (!head) return;
    free_nodes(head->next);
    free(head);
}

int last_item(struct slice slice) { return slice.count ? slice.items[slice.count - 1] : 0; }

int read_byte(struct reader *reader) {
    if (reader->position == reader->size) return -1;
    return reader->data[reader->position++];
}

bool bag_add(struct bag *bag, int item) {
    if (bag->count == 4) return false;
    bag->items[bag->count++] = item;
    return true;
}

typedef struct { int *items; size_t used, room; } stack;

stack *stack_new(void) { return calloc(1, sizeof(stack)); }

void stack_free(stack *self) {
    if (!self) return;
    free(self->items);
    free(self);
}

bool stack_push(stack *self, int item) {
    if (self->used == self->room) {
        int *items = realloc(self->items, (self->room + 2) * sizeof *items);
        if (!items) return false;
        self->items = items;
        self->room += 2;
    }
    self->items[self->used++] = item;
    return true;
}

int stack_pop(stack *self) {
    assert(self->used > 0);
    return self->items[--self->used];
}

struct ring { unsigned char *slots; unsigned size, head; };

int ring_init(struct ring *ring, unsigned size) {
    if (size == 0 || size > 8) return -1;
    ring->slots = calloc(size, 1);
    ring->size = size;
    ring->head = 0;
    return ring->slots ? 0 : -1;
}

void ring_put(struct ring *ring, unsigned char byte) {
    ring->slots[ring->head] = byte;
    ring->head = (ring->head + 1) % ring->size;
}

void ring_destroy(struct ring *ring) { free(ring->slots); }

struct label { char *text; };

int label_create(struct label **made, char *owned) {
    *made = malloc(sizeof **made);
    if (!*made) return 1;
    (*made)->text = owned;
    return 0;
}

size_t label_length(const struct label *label) { return strlen(label->text); }

void label_free(struct label *label) {
    free(label->text);
    free(label);
}

struct tree { int key; struct tree *left, *right; int depth; };

struct tree *tree_insert(struct tree *root, int key) {
    if (!root) {
        root = calloc(1, sizeof *root);
        if (root) root->key = key;
        return root;
    }
    if (key < root->key) root->left = tree_insert(root->left, key);
    else root->right = tree_insert(root->right, key);
    root->depth = root->left || root->right;
    return root;
}

int tree_child(const struct tree *root) {
    if (!root || !root->depth) return 0;
    return (root->left ? root->left : root->right)->key;
}

struct value { int kind; void *payload; };

int value_first(const struct value *value) { return value->kind == 1 ? **(char **)value->payload : 0; }

static int *counters;

void counters_init(void) {
    static int storage[2];
    counters = storage;
}

int counters_next(void) {
    if (counters[0] == 2) return -1;
    return counters[0]++;
}
