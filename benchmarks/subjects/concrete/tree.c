/* Allocation, and pointers to structs. */
#include <stdlib.h>

struct node {
    unsigned key;
    struct node *left, *right;
};

static void insert(struct node **place, unsigned key) {
    while (*place) place = key < (*place)->key ? &(*place)->left : &(*place)->right;
    *place = calloc(1, sizeof **place);
    if (*place) (*place)->key = key;
}

static int release(struct node *node) {
    if (!node) return 0;
    int count = 1 + release(node->left) + release(node->right);
    free(node);
    return count;
}

int main(void) {
    unsigned key = 1;
    int count = 0;
    for (int round = 0; round < 20; round++) {
        struct node *root = 0;
        for (int i = 0; i < 2000; i++) insert(&root, key = key * 1664525u + 1013904223u);
        count += release(root);
    }
    return count != 40000;
}
