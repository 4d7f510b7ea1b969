use pathcomb_c_code::AbiPassing::{Memory, Pieces};
use pathcomb_c_code::{CType, IntegerKind, link};
use pathcomb_theory::word::Sign;

use crate::*;

#[test]
fn signatures_say_how_each_parameter_is_passed() {
    let text =
        "struct big { long a, b, c; }; struct mixed { double d; int i; }; struct floats { float x, y, z; };
        struct big f(struct big b, struct mixed m, _Bool flag, const char *text) { return b; }
        struct floats g(struct floats all, ...) { return all; }
        int old(c, x) char c; float x; { return c; }";
    let folder = Folder::with(&[("a.c", text)]);
    for clang in CLANGS.iter() {
        let code = link(&[&folder.compile(clang, "a.c", &["--target=x86_64-linux-gnu"]).unwrap()]).unwrap();
        let [f, g, old] = ["f", "g", "old"].map(|name| function(&code, name).signature.clone().unwrap());
        let passed: Vec<_> =
            f.parameters.iter().map(|parameter| (&*parameter.name, parameter.passing.clone())).collect();
        let pieces = |list: &[(u32, u8)]| Pieces(list.to_vec());
        assert_eq!(
            passed,
            [
                ("b", Memory),
                ("m", pieces(&[(0, 64), (8, 32)])),
                ("flag", pieces(&[(0, 1)])),
                ("text", pieces(&[(0, 64)]))
            ]
        );
        assert_eq!((f.result_passing, body(&code, "f").parameter_count), (Memory, 6));
        let floats = pieces(&[(0, 32), (4, 32), (8, 32)]);
        assert_eq!((&g.parameters[0].passing, &g.result_passing), (&floats, &floats));
        assert!(function(&code, "g").is_variadic);
        assert_eq!(
            old.parameters.iter().map(|parameter| code.size_of(parameter.ty)).collect::<Vec<_>>(),
            [4, 8]
        );
    }
}

#[test]
fn types_are_as_the_source_declares_them() {
    let text = "typedef struct { char c; unsigned low : 3, high : 5; enum mode { OFF = -1, ON } mode;
        volatile short grid[2][3]; int (*call)(const char *, ...); long rest[]; } item; item it;";
    for code in compiled(text) {
        let ty = code.globals[0].ty.unwrap();
        assert!(matches!(code.ty(ty), CType::Typedef { name, file: Some(0), .. } if name == "item"));
        let CType::Record { fields: Some(fields), size: 32, .. } = code.ty(code.bare(ty)) else { panic!() };
        let layout: Vec<_> = fields.iter().map(|field| (field.bit_offset, field.bit_width)).collect();
        assert_eq!(
            layout,
            [(0, None), (8, Some(3)), (11, Some(5)), (32, None), (64, None), (192, None), (256, None)]
        );
        let field = |index: usize| code.ty(fields[index].ty);
        assert!(matches!(field(0), CType::Integer { kind: IntegerKind::Character, width: 8, .. }));
        let members = vec![("OFF".into(), -1), ("ON".into(), 0)];
        assert_eq!(
            *field(3),
            CType::Enumeration { tag: "mode".into(), width: 32, sign: Sign::Signed, members }
        );
        assert!(matches!(*field(4), CType::Array { item, count: Some(2) } if code.size_of(item) == 6));
        let &CType::Pointer(call) = field(5) else { panic!() };
        assert!(
            matches!(code.ty(call), CType::Function { parameters, is_variadic: true, .. } if parameters.len() == 1)
        );
        assert!(matches!(field(6), CType::Array { count: None, .. }));
    }
}
