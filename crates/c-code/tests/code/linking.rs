use pathcomb_c_code::{CType, FunctionId, link};

use crate::*;

const FIRST: &str = "struct list; int length(struct list *);
    static int helper(void) { return 1; }
    __attribute__((weak)) int hook(void) { return 2; }
    extern void absent(void) __attribute__((weak));
    inline int twice(int x) { return 2 * x; }
    int shared[2]; void (*optional)(void) = absent;
    static int (*const table[])(void) = {helper};
    int first(struct list *list) { return table[shared[0]]() + hook() + twice(length(list)); }
    __attribute__((constructor(200))) void late(void) {}";
const SECOND: &str = "struct list { struct list *next; };
    static int helper(void) { return 3; }
    int hook(void) { return helper(); }
    int shared[5];
    int length(struct list *list) { return list ? 1 + length(list->next) : 0; }
    __attribute__((constructor(101))) void early(void) {}
    __attribute__((destructor)) void last(void) {}";

#[test]
fn units_share_what_is_external_and_nothing_else() {
    let folder = Folder::with(&[("first.c", FIRST), ("second.c", SECOND)]);
    for clang in CLANGS.iter() {
        let [first, second] =
            ["first.c", "second.c"].map(|name| folder.compile(clang, name, &["-fcommon"]).unwrap());
        let code = link(&[&first, &second]).unwrap();
        let described = |ids: &[FunctionId]| -> Vec<_> {
            let mut all: Vec<_> =
                ids.iter().map(|&id| (&*code.function(id).name, code.function(id).unit)).collect();
            all.sort_by_key(|&(name, unit)| (unit != 1, name));
            all
        };
        assert_eq!(
            described(&function(&code, "first").references),
            [("hook", 1), ("length", 1), ("helper", 0), ("twice", 0)]
        );
        assert_eq!(described(&function(&code, "hook").references), [("helper", 1)]);
        assert!(function(&code, "twice").body.is_some());
        assert_eq!(code.constructors, ["early", "late"].map(|name| code.find(name).unwrap()));
        assert_eq!(code.destructors, [code.find("last").unwrap()]);

        let global = |name| code.globals.iter().find(|global| global.name == name).unwrap();
        assert_eq!((global("shared").size, &global("optional").bytes), (20, &Some(vec![])));

        let [declared, defined] = ["first", "length"]
            .map(|name| function(&code, name).signature.as_ref().unwrap().parameters[0].ty);
        assert_eq!(declared, defined);
        let &CType::Pointer(list) = code.ty(declared) else { panic!() };
        assert!(
            matches!(code.ty(list), CType::Record { fields: Some(fields), .. } if fields[0].ty == declared)
        );

        let message = link(&[&second, &second]).unwrap_err().to_string();
        assert!(message.contains("is defined in both") && message.contains("second.c"), "{message}");
    }
}

#[test]
fn globals_have_their_bytes_with_addresses_in_place() {
    let text = "struct { char c; short s[2]; float f; } record = {1, {2, -1}, 1.5f};
        short *inner = &record.s[1]; char text[8] = \"a\\\\\\\"\\xff\"; extern int elsewhere; int *outer = &elsewhere;";
    for code in compiled(text) {
        let index = |name| code.globals.iter().position(|global| global.name == name).unwrap();
        let bytes = |name| code.globals[index(name)].bytes.as_deref();
        assert_eq!(bytes("record").unwrap(), [1, 0, 2, 0, 255, 255, 0, 0, 0, 0, 0xc0, 0x3f]);
        assert_eq!(bytes("inner").unwrap(), &code.global_object(index("record")).at(4).0.to_le_bytes()[..6]);
        assert_eq!((bytes("text").unwrap(), bytes("elsewhere")), (&b"a\\\"\xff"[..], None));
    }
}
