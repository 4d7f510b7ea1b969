/* Floats, and arrays of arrays. */
static double a[90][90], b[90][90], product[90][90];

int main(void) {
    for (int i = 0; i < 90; i++)
        for (int j = 0; j < 90; j++) a[i][j] = i + 0.5 * j, b[i][j] = i - 0.25 * j;
    for (int i = 0; i < 90; i++)
        for (int j = 0; j < 90; j++)
            for (int k = 0; k < 90; k++) product[i][j] += a[i][k] * b[k][j];
    return product[7][7] < 0;
}
