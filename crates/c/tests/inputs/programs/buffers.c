/* Correct functions on buffers and strings. Every line is reached, and nothing is reported. */
#include <assert.h>
#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

unsigned checksum(const void *data, int n) {
    const unsigned char *p = data;
    unsigned sum = 0;
    while (n--) sum += *p++;
    return sum;
}

int largest(size_t count, const int *values) {
    int best = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] > best) best = values[i];
    return best;
}

static int same(const short *a, const short *b, int limit) {
    for (int i = 0; i < limit; i++)
        if (a[i] != b[i]) return 0;
    return 1;
}

int differ(const short *a, int flags, const short *b, int many) { return flags ? !same(a, b, many) : 0; }

size_t count_spaces(const char *begin, const char *end) {
    size_t spaces = 0;
    for (; begin != end; begin++) spaces += *begin == ' ';
    return spaces;
}

size_t copy_bounded(char *dst, const char *src, size_t size) {
    size_t i = 0;
    if (size == 0) return 0;
    for (; src[i] && i < size - 1; i++) dst[i] = src[i];
    dst[i] = 0;
    return i;
}

void copy_all(char *dst, const char *src) {
    while ((*dst++ = *src++)) continue;
}

char *append(char *s, const char *more) { return strcat(s, more); }

size_t append_bounded(char *dst, const char *src, size_t size) {
    size_t used = strlen(dst), more = strlen(src);
    if (used + more >= size) return 0;
    memcpy(dst + used, src, more + 1);
    return used + more;
}

void to_hex(char *out, const uint8_t *in, size_t len) {
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = "0123456789abcdef"[in[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
    out[2 * len] = 0;
}

int pack(const uint8_t *in, size_t in_len, uint8_t *out, size_t *out_len) {
    if (*out_len <= in_len) return -1;
    out[0] = 7;
    memcpy(out + 1, in, in_len);
    *out_len = in_len + 1;
    return 0;
}

void scramble(const uint8_t *key, uint8_t *data, size_t n) {
    for (size_t i = 0; i < n; i++) data[i] ^= key[i % 4];
}

uint32_t read_word(const uint8_t *p) { return p[0] | p[1] << 8 | (uint32_t)p[2] << 16; }

int count_prefix(const char *s, size_t n) {
    size_t i = 0;
    while (s[i] && i < n && i < 100) i++;
    return (int)i;
}

unsigned bucket(const char *key, size_t table_size) {
    unsigned hash = 0;
    while (*key) hash = hash * 31 + (unsigned char)*key++;
    return table_size ? hash % table_size : 0;
}

bool contains(const char *text, size_t len, const char *word) {
    size_t length = strlen(word);
    for (size_t i = 0; i + length <= len; i++)
        if (memcmp(text + i, word, length) == 0) return true;
    return false;
}

void trim(char *s) {
    size_t length = strlen(s);
    while (length > 0 && s[length - 1] == ' ') s[--length] = 0;
}

void digits(unsigned value, char *s) {
    size_t n = 0;
    do s[n++] = '0' + value % 10; while (value /= 10);
    for (size_t i = 0; i < n / 2; i++) {
        char first = s[i];
        s[i] = s[n - 1 - i];
        s[n - 1 - i] = first;
    }
    s[n] = 0;
}

int first_digit(const char *text, int *value, const char **rest) {
    if (*text < '0' || *text > '9') return 0;
    *value = *text - '0';
    if (rest) *rest = text + 1;
    return 1;
}

void skip_spaces(const char **cursor) {
    while (**cursor == ' ') ++*cursor;
}

int take_byte(const uint8_t **cursor, size_t *remaining) {
    if (*remaining == 0) return -1;
    --*remaining;
    return *(*cursor)++;
}

size_t total_length(char **words, int count) {
    size_t total = 0;
    for (int i = 0; i < count; i++) total += strlen(words[i]);
    return total;
}

size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words[count]) count++;
    return count;
}

size_t wide_length(const wchar_t *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

const char *after_colon(const char *s) {
    s = strchr(s, ':');
    if (!s) return "";
    return s + 1;
}

static size_t length_or_zero(const char *s) { return s ? strlen(s) : 0; }

int last_letter(const char *s) { return s[0] ? s[length_or_zero(s) - 1] : 0; }

unsigned divide(const unsigned *a, unsigned b) {
    assert(a);
    assert(b != 0);
    return *a / b;
}

void swap(int *values, size_t i, size_t j) {
    int first = values[i];
    values[i] = values[j];
    values[j] = first;
}

unsigned trace(const unsigned *matrix, int rows, int cols) {
    unsigned sum = 0;
    for (int i = 0; i < rows && i < cols; i++) sum += matrix[i * cols + i];
    return sum;
}

enum colour { RED, GREEN, BLUE, COLOUR_COUNT };

const char *colour_name(enum colour colour) {
    static const char *const names[] = {"red", "green", "blue"};
    return names[colour];
}

char *grow(char *owned) {
    char *larger = realloc(owned, strlen(owned) + 2);
    if (!larger) {
        free(owned);
        return NULL;
    }
    return strcat(larger, "!");
}

int visit(const char *text, int (*callback)(void *, char), void *user) {
    for (; *text; text++)
        if (callback(user, *text)) return 1;
    return 0;
}

void wait_for(int (*is_busy)(void)) {
    while (is_busy()) continue;
}

void flip_items(void *base, size_t n, size_t size) {
    unsigned char *bytes = base;
    for (size_t i = 0; i < n; i++) bytes[i * size] ^= 1;
}

bool push_within(int *values, size_t *count, size_t capacity, int value) {
    if (*count == capacity) return false;
    values[(*count)++] = value;
    return true;
}

int insert_first(int *values, int n, int value) {
    for (int i = n; i > 0; i--) values[i] = values[i - 1];
    values[0] = value;
    return n + 1;
}

int next_letter(const char *text, size_t *position) { return text[*position] ? text[(*position)++] : -1; }

int letter_at(const char *text, size_t index) { return text[index]; }

void chomp(char *line, size_t len) {
    while (len > 0 && line[len - 1] == '\n') len--;
    line[len] = 0;
}
