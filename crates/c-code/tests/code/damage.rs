use pathcomb_c_code::link;

use crate::*;

const ROUNDS: u64 = 60;
const WORDS: [&str; 14] =
    ["i1", "i999", "ptr", "void", "[", "}", "<", "\"", "é", "0", "-1", "18446744073709551615", "%0", "!1"];

fn damage(text: &str, random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    for _ in 0..random.usize(1..40) {
        let (at, other) = (random.usize(..lines.len()), lines[random.usize(..lines.len())].clone());
        // Damage outside bodies and metadata mostly ends the reading at once.
        if !lines[at][0].is_empty() && !lines[at][0].starts_with('!') && random.u8(..) > 16 {
            continue;
        }
        let position = random.usize(..lines[at].len());
        match random.u8(..5) {
            0 => lines[at] = other,
            1 => lines[at].truncate(position + 1),
            2 => lines[at][position] = random.choice(WORDS).unwrap(),
            3 => lines[at][position] = other[position.min(other.len() - 1)],
            _ => lines[at] = vec![""],
        }
    }
    lines.iter().map(|words| words.join(" ") + "\n").collect()
}

#[test]
fn damaged_text_gives_an_error_or_sound_code() {
    let folder = Folder::with(&[("features.c", include_str!("features.c"))]);
    let unit = folder.unit("features.c", &[]);
    for clang in CLANGS.iter() {
        let (text, _) = clang.translate(&unit, Checks::default()).unwrap();
        let read = |seed| Module::read(&damage(&text, &mut fastrand::Rng::with_seed(seed)), &unit, &[]).ok();
        let linked = (0..ROUNDS).filter_map(read).filter_map(|module| link(&[&module]).ok());
        assert!(linked.inspect(assert_well_formed).count() as u64 > ROUNDS / 4);
    }
}

#[test]
fn deep_and_huge_types_are_refused() {
    let read =
        |lines: &str| Module::read(&format!("target triple = \"x86_64\"\n{lines}"), &Unit::default(), &[]);
    let chain: String = (0..5000).map(|index| format!("%t{index} = type {{ %t{} }}\n", index + 1)).collect();
    assert!(read(&format!("{chain}@g = global %t0 zeroinitializer")).is_err());
    assert!(read(&format!("@g = global {}i8 0", "[1 x ".repeat(5000))).is_err());
    assert!(read("%t = type { %t }\n@g = global %t zeroinitializer").is_err());
    assert!(read("@g = global [9999999999 x [9999999999 x i8]] zeroinitializer").is_err());
    let far = "@g = global { [999999999999 x i8], i8 } { [999999999999 x i8] zeroinitializer, i8 1 }";
    assert_eq!(link(&[&read(far).unwrap()]).unwrap().globals[0].bytes, None);
}
