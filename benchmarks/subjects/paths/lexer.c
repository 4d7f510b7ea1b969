/* Classes of characters. */
void klee_make_symbolic(void *address, unsigned long size, const char *name);

static int is_digit(char c) { return c >= '0' && c <= '9'; }
static int is_letter(char c) { return c >= 'a' && c <= 'z'; }

int main(void) {
    char text[6];
    klee_make_symbolic(text, sizeof text, "text");
    int tokens = 0, depth = 0;
    for (int at = 0; at < 6; tokens++) {
        if (is_digit(text[at])) {
            do at++; while (at < 6 && is_digit(text[at]));
        } else if (is_letter(text[at])) {
            do at++; while (at < 6 && (is_letter(text[at]) || is_digit(text[at])));
        } else if (text[at] == '(') {
            depth++, at++;
        } else if (text[at] == ')' && depth > 0) {
            depth--, at++;
        } else if (text[at] == '+' || text[at] == ' ') {
            at++;
        } else {
            return -1;
        }
    }
    return tokens;
}
