/* Branches that all depend on each other. */
void klee_make_symbolic(void *address, unsigned long size, const char *name);

int main(void) {
    int items[7];
    klee_make_symbolic(items, sizeof items, "items");
    for (int i = 1; i < 7; i++) {
        int item = items[i], j = i;
        for (; j > 0 && items[j - 1] > item; j--) items[j] = items[j - 1];
        items[j] = item;
    }
    return 0;
}
