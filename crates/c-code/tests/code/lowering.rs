use pathcomb_c_code::Instruction::*;
use pathcomb_c_code::{Constant, Overflow};
use pathcomb_model::{FindingKind, SiteKind};
use pathcomb_theory::word::Sign;

use crate::*;

#[test]
fn locals_live_in_registers_unless_their_address_is_needed() {
    let text = "#include <setjmp.h>
        int add(int a, int b) { int sum = a + b; sum++; return sum; }
        int unset(void) { int value; return value; }
        void take(int *); int taken(void) { int kept, plain = 1; take(&kept); return plain; }
        jmp_buf buffer; int jumps(void) { int kept = 1; setjmp(buffer); return kept; }";
    for code in compiled(text) {
        assert!(matches!(
            body(&code, "add").instructions[..],
            [Cover, Integer { .. }, Integer { .. }, Return { .. }]
        ));
        let [Cover, Return { first, .. }] = body(&code, "unset").instructions[..] else { panic!() };
        assert_eq!(code.constants[first.index()], Constant::Undefined("value".into()));
        for name in ["taken", "jumps"] {
            let body = body(&code, name);
            assert_eq!(
                body.slots.iter().map(|slot| (&*slot.name, slot.size)).collect::<Vec<_>>(),
                [("kept", 4)]
            );
            assert!(body.instructions.contains(&Begin(0)) && body.instructions.contains(&End(0)));
        }
    }
}

const ARITHMETIC: &str = "void f(int i, unsigned u, long l, double d, char c, int *out) {
    out[0] = i + 1;
    out[1] = i << 3;
    out[2] = (int)(u << 3);
    out[3] = (int)(u * 3);
    out[4] = i >> l;
    out[5] = (int)d;
    { char items[i]; }
    c++;
    d = 1 / d;
    out[6] = 1 << 30;
    out[7] = 1 << 31;
    out[8] = (int)(-u - 1);
}";

#[test]
fn the_sanitizers_marks_become_checks_without_branches() {
    let all = Checks { narrowing: true, unsigned: true, float_division: true };
    for (checks, is_on) in [(Checks::default(), false), (all, true)] {
        let optional = |line| Vec::from_iter(is_on.then_some(line));
        for code in compiled_with(ARITHMETIC, checks) {
            let fails = |sign| {
                lines(
                    &code,
                    "f",
                    |found| matches!(*found, Integer { overflow, .. } if overflow == Overflow::Fails(sign)),
                )
            };
            let checked =
                |wanted| lines(&code, "f", |found| matches!(*found, Check { kind, .. } if kind == wanted));
            assert_eq!((fails(Sign::Signed), fails(Sign::Unsigned)), (vec![2, 3], optional(5)));
            assert_eq!(checked(FindingKind::Overflow), [vec![6, 7, 8], optional(9), vec![12]].concat());
            assert_eq!(checked(FindingKind::DivisionByZero), optional(10));
            assert_eq!(lines(&code, "f", |found| matches!(found, Branch { .. } | Merge(_) | Jump(_))), []);
            assert!(code.sites.iter().all(|site| site.kind != SiteKind::Comparison));
            assert!(code.functions.iter().all(|function| !function.name.contains("ubsan")));
        }
    }
}

#[test]
fn only_true_array_fields_are_narrowed() {
    let text = "struct s { char name[6]; int items[3]; union { char raw[2]; int all; } u; char tail[1]; } g;
        void use(void *);
        void fields(struct s *p, int i) {
            use(p->name);
            use(&p->items[i]);
            use(p->u.raw);
            use(p->tail);
        }
        void globals(int i) { use((char *)&g); use(&g.name[i]); use(&g.items[1]); }
        int back(int *items) { return ((struct s *)((char *)items - 8))->u.all; }";
    for code in compiled(text) {
        let narrowed = |name, wanted| {
            lines(&code, name, |found| matches!(*found, Narrow { size, .. } if size == wanted))
        };
        assert_eq!([6, 12, 2, 1].map(|size| narrowed("fields", size)), [vec![4], vec![5], vec![], vec![]]);
        assert!(!narrowed("back", 0).is_empty());
        let bounds = code.constants.iter().filter_map(|constant| match constant {
            Constant::Narrowed(address, bounds) => Some((address.offset(), bounds.clone())),
            _ => None,
        });
        assert_eq!(bounds.collect::<Vec<_>>(), [(0, 0..6), (12, 8..20)]);
        let whole = body(&code, "globals").calls[0].arguments[0].value;
        assert!(matches!(code.constants[whole.index()], Constant::Bits(_)));
    }
}

#[test]
fn sites_follow_the_source() {
    let text = "#define TWICE(x) ((x) * 2)
        int f(int n, __builtin_va_list list) {
            int total = __builtin_va_arg(list, int);
            while (n > 0) {
                int step = TWICE(n);
                if (step == 4)
                    break;
                switch (step) {
                case 6: case 8:
                    continue;
                case 10:
                    return 0;
                }
            }
            return total;
        }";
    for code in compiled(text) {
        let of_kind = |kind| {
            let mut lines: Vec<_> =
                code.sites.iter().filter(|site| site.kind == kind).map(|site| site.line).collect();
            lines.sort();
            lines
        };
        let mut statements = of_kind(SiteKind::Statement);
        statements.dedup();
        assert_eq!(statements, [2, 3, 4, 5, 6, 7, 8, 10, 12, 15]);
        assert_eq!(of_kind(SiteKind::Branch), [4, 6, 8, 8]);
        assert_eq!((of_kind(SiteKind::Comparison), of_kind(SiteKind::Arithmetic)), (vec![4, 6], vec![5]));
    }
}

#[test]
fn assembly_is_unsupported_and_intrinsics_have_plain_names() {
    let text = "void *alloca(unsigned long);
        int f(int n) { __builtin_memset(alloca(n), 0, n); __asm__(\"nop\"); return __builtin_clz(n); }";
    for code in compiled(text) {
        assert_eq!(unsupported(&code), ["inline assembly"]);
        assert_eq!(lines(&code, "f", |found| matches!(found, Allocate { .. })), [2]);
        assert!(code.find("llvm.memset").is_some() && code.find("llvm.ctlz").is_some());
    }
}
