/* Many small calls. */
static int is_free(const int *columns, int row, int column) {
    for (int above = 0; above < row; above++) {
        int shift = columns[above] - column;
        if (shift == 0 || shift == row - above || shift == above - row) return 0;
    }
    return 1;
}

static int place(int *columns, int row, int size) {
    if (row == size) return 1;
    int ways = 0;
    for (int column = 0; column < size; column++) {
        if (!is_free(columns, row, column)) continue;
        columns[row] = column;
        ways += place(columns, row + 1, size);
    }
    return ways;
}

int main(void) {
    int columns[10];
    return place(columns, 0, 10) != 724;
}
