//! A result file may come from anywhere, and clang runs outside the sandbox. So of the flags in one, only those
//! are passed on that are known neither to load code into the compiler or the linker, nor to name a file to write.

use std::path::Path;

use pathcomb_model::Reproducer;

/// Each takes a value, joined to it or as the next word.
const COMPILE_FLAGS_WITH_VALUE: &str = "-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot";
const LINK_FLAGS_WITH_VALUE: &str = "-l -L";
const PLAIN_FLAGS: &str = "-w -g -ansi -pthread -pipe -trigraphs -undef -nostdinc -nostdlibinc -nobuiltininc \
    -Qunused-arguments -Wl,--allow-multiple-definition -Wl,--as-needed -Wl,--no-as-needed -Wl,--start-group \
    -Wl,--end-group -Wl,--whole-archive -Wl,--no-whole-archive -Wl,--gc-sections -Wl,-Bstatic -Wl,-Bdynamic";
/// The names after `-f`, each of which may have a word after `=`.
const FEATURES: &str = "PIC PIE pic pie plt common wrapv strict-aliasing strict-overflow strict-flex-arrays signed-char \
    unsigned-char signed-bitfields short-enums short-wchar pack-struct gnu89-inline gnu-keywords asm builtin \
    freestanding hosted ms-extensions blocks dollars-in-identifiers trigraphs digraphs visibility \
    visibility-inlines-hidden function-sections data-sections omit-frame-pointer unwind-tables \
    asynchronous-unwind-tables stack-clash-protection cf-protection semantic-interposition inline inline-functions \
    unroll-loops tree-vectorize vectorize math-errno finite-math-only trapping-math rounding-math signed-zeros \
    fp-contract excess-precision merge-all-constants delete-null-pointer-checks zero-call-used-regs tls-model \
    input-charset exec-charset color-diagnostics message-length error-limit macro-backtrace-limit bracket-depth \
    sanitize sanitize-recover sanitize-memory-param-retval patchable-function-entry";

/// The error is the first word that is not known to be harmless.
pub fn vet(reproducer: &Reproducer) -> Result<(), &str> {
    // Clang hands its second process the file's own name as a word.
    let is_response =
        |file: &str| Path::new(file).file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"@"));
    for source in &reproducer.sources {
        if is_response(&source.file) {
            return Err(&source.file);
        }
        vet_flags(&source.flags, COMPILE_FLAGS_WITH_VALUE, is_harmless)?;
    }
    vet_flags(&reproducer.flags, COMPILE_FLAGS_WITH_VALUE, is_harmless)?;
    vet_flags(&reproducer.link_flags, LINK_FLAGS_WITH_VALUE, is_for_linker)
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Any word that starts with `@` names a file of more flags, even where it is a flag's value.
fn is_value(word: &str) -> bool {
    !word.is_empty() && !word.starts_with(['@', '-'])
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|next| next.is_ascii_alphanumeric() || "-_.+".contains(next))
}

fn vet_flags<'a>(mut flags: &'a [String], valued: &str, is_allowed: fn(&str) -> bool) -> Result<(), &'a str> {
    while let Some(flag) = flags.first() {
        // Only the first of these flags' names are one letter long. A longer one could be the start of another.
        let is_joined = |name: &str| name.len() == 2 && flag.strip_prefix(name).is_some_and(is_value);
        flags = match &Vec::from_iter(flags.iter().take(4).map(String::as_str))[..] {
            ["-Xlinker", "-rpath", "-Xlinker", folder]
                if valued == LINK_FLAGS_WITH_VALUE && is_value(folder) =>
            {
                &flags[4..]
            }
            [name, value, ..] if has(valued, name) && is_value(value) => &flags[2..],
            _ if valued.split(' ').any(is_joined) || has(PLAIN_FLAGS, flag) || is_allowed(flag) => {
                &flags[1..]
            }
            _ => return Err(flag),
        };
    }
    Ok(())
}

fn is_feature(flag: &str) -> bool {
    let Some(rest) = flag.strip_prefix("-f") else { return false };
    let (name, value) = rest.split_once('=').unwrap_or((rest, "on"));
    let is_known = has(FEATURES, name.strip_prefix("no-").unwrap_or(name)) || name.starts_with("no-builtin-");
    is_known && is_word(name) && value.split(',').all(is_word)
}

/// Whether a feature, a choice of machine or a warning is known to load nothing and to write no file.
pub fn is_harmless(flag: &str) -> bool {
    let (name, value) = flag.split_once('=').unwrap_or((flag, "on"));
    let is_machine = name.starts_with("-m")
        && !name.starts_with("-mllvm")
        && !name.starts_with("-mmlir")
        && !name.starts_with("-module");
    let is_definition = ["-Wp,-D", "-Wp,-U"]
        .iter()
        .any(|start| flag.strip_prefix(start).is_some_and(|rest| is_value(rest) && !rest.contains(',')));
    is_definition
        || is_feature(flag)
        || (is_machine || name.starts_with("-W") || has("-std --std", name))
            && is_word(name)
            && is_word(value)
}

fn is_for_linker(flag: &str) -> bool {
    let after = |start: &str| flag.strip_prefix(start).filter(|rest| is_value(rest) && !rest.contains(','));
    let is_library = flag.starts_with('/')
        && ([".a", ".o", ".so"].iter().any(|end| flag.ends_with(end)) || flag.contains(".so."));
    is_library
        || is_feature(flag)
        || ["-Wl,--wrap=", "-Wl,-rpath,", "-Wl,-rpath=", "-Wl,-z,"].iter().any(|start| after(start).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(flags: &str, link_flags: &str) -> Option<String> {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        let reproducer =
            Reproducer { flags: words(flags), link_flags: words(link_flags), ..Reproducer::default() };
        vet(&reproducer).err().map(str::to_owned)
    }

    #[test]
    fn the_flags_of_ordinary_builds_pass() {
        let flags = "-I ./a -Ib -DMAIL=\"a@b\" -std=gnu11 -fPIC -fvisibility=hidden -march=x86-64 -g -w -Wno-everything \
            -fsanitize=address,null -fno-sanitize-recover=all -iquote . -Wp,-D_GNU_SOURCE -pthread";
        let link_flags = "-fsanitize=address -Wl,--wrap=malloc -L /a -lm /a/b.so.1 -Xlinker -rpath -Xlinker /a -Wl,-rpath,/a";
        assert_eq!(refused(flags, link_flags), None);
    }

    #[test]
    fn what_loads_code_or_writes_a_file_is_refused() {
        let for_compiler = "-fplugin=a.so -fpass-plugin=a.so -Xclang -Xpreprocessor -mllvm -mllvm=-load -o -MF -MD -Wp,-MD,a \
            -Wp,-DA,-load,a -Wa,-o,a -B/a --config=a @a -I@a -D@a -save-temps -ftime-trace=a -fmodules -fno-integrated-as \
            -fprofile-instr-generate=a -include-pch -isystem-after --serialize-diagnostics -module-dependency-dir -I";
        for flag in for_compiler.split(' ') {
            assert_eq!(refused(flag, "").as_deref(), Some(flag));
        }
        let for_linker = "-fuse-ld=/a --ld-path=/a -Wl,-plugin,a -Wl,--wrap=a,-Map=b -Wl,-rpath,@a -Xlinker -T -L@a @a a.c";
        for flag in for_linker.split(' ') {
            assert_eq!(refused("", flag).as_deref(), Some(flag));
        }
        assert_eq!(refused("-D @a", "").as_deref(), Some("-D"));
    }
}
