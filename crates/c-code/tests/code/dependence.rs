use pathcomb_c_code::Instruction::{Compare, Merge};

use crate::*;

/// Each comparison that inputs have a say in is on a line that says so.
const PROGRAM: &str = "#include <stdio.h>
#include <string.h>
int flag, constant = 3, *pointer;
const int table[2] = {1, 2};
static void raise_flag(void) { flag = 1; }
static int square(int x) { return x * x; }
static int same(int x) { return x; }
static int next(void) { return getchar(); }
int (*reader)(void) = next;
int main(int count, char **words) {
    int slot = 0, turns = 0, escaped = 0, early = 0, items[2] = {0};
    char line[8], copy[8], fixed[8] = \"abc\";
    pointer = &escaped;
    if (count > 1) { /* input */
        slot += 2;
        raise_flag();
        for (int i = 0; i < 10; i++) printf(\"%d\", square(i));
    }
    while (getchar() != EOF) turns++; /* input */
    if (count > 2) { /* input */
        if (count > 3) return 1; /* input */
        early = 1;
    }
    *pointer = table[count];
    fgets(line, sizeof line, stdin);
    strcpy(copy, line);
    items[1] = square(constant);
    return (slot == 1) /* input */
        + (turns == 1) /* input */
        + (early == 1) /* input */
        + (flag == 1) /* input */
        + (escaped == 1) /* input */
        + (copy[0] == 1) /* input */
        + (same(count) == 1) /* input */
        + (reader() == 1) /* input */
        + (strlen(fixed) == 1)
        + (table[1] == constant)
        + (items[1] == 1);
}";

#[test]
fn inputs_reach_through_data_control_memory_and_calls() {
    let marked: Vec<_> = PROGRAM
        .lines()
        .zip(1..)
        .filter(|(text, _)| text.contains("/* input */"))
        .map(|(_, line)| line)
        .collect();
    for code in compiled(PROGRAM) {
        let main = body(&code, "main");
        let comparisons =
            (0..main.sites.len()).filter(|&index| matches!(main.instructions[index], Compare { .. }));
        let dependent = comparisons.filter(|&index| main.is_dependent[index]);
        assert_eq!(dependent.map(|index| line(&code, main.sites[index])).collect::<Vec<_>>(), marked);
        let independent =
            ["square", "raise_flag", "same", "next", "main"].map(|name| body(&code, name).is_independent);
        assert_eq!(independent, [true, true, false, false, false]);
    }
}

#[test]
fn merge_points_are_keyed_by_what_inputs_leave_alone() {
    let text = "int rand(void); int puts(const char *);
        static int total(void) { int sum = 0; for (int i = 0; i < 4; i++) sum += i; return sum; }
        int count(const char *text) {
            int found = total();
            for (int i = 0; i < 8; i++)
                if (text[i]) found++;
            puts(text);
            return found + rand();
        }";
    for code in compiled(text) {
        assert_eq!(lines(&code, "total", |found| matches!(found, Merge(_))), []);
        assert_eq!(lines(&code, "count", |found| matches!(found, Merge(_))), [5, 5, 8]);
        let [head, join, after_call] = &body(&code, "count").merge_keys[..] else { panic!() };
        assert!(head.len() == 1 && head == join && after_call.is_empty());
    }
}
