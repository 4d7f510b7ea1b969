/* Shifts and masks. */
int main(void) {
    unsigned sum = ~0u;
    for (unsigned i = 0; i < 150000; i++) {
        sum ^= i & 255;
        for (int bit = 0; bit < 8; bit++) sum = sum & 1 ? (sum >> 1) ^ 0xedb88320u : sum >> 1;
    }
    return sum == 0;
}
