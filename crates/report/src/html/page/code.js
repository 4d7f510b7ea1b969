// Source code, with its syntax coloured.

const C_LIKE = { comment: String.raw`//.*|/\*[^]*?(?:\*/|$(?![^]))`, long: String.raw`"""[^]*?"""` };
const SYNTAX = {
  py: {
    comment: "#.*",
    long: String.raw`"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''`,
    keywords: `False None True and as assert async await break class continue def del elif else except finally for
      from global if import in is lambda nonlocal not or pass raise return try while with yield`,
  },
  java: {
    ...C_LIKE,
    keywords: `abstract assert boolean break byte case catch char class continue default do double else enum extends
      false final finally float for if implements import instanceof int interface long new null package private
      protected public record return short static super switch synchronized this throw throws true try var void while`,
  },
  c: {
    ...C_LIKE,
    keywords: `NULL bool break case char const continue default do double else enum extern false float for goto if
      inline int long return short signed sizeof static struct switch true typedef union unsigned void volatile while`,
  },
};
const LANGUAGES = { python: "py", h: "c" };

/** For each line of the text, its pieces as `[class, text]`. */
function tokenise(text, language) {
  const lines = [[]];
  const add = (kind, piece) =>
    piece.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1).push([kind, part]);
    });
  const name = Object.hasOwn(LANGUAGES, language) ? LANGUAGES[language] : language;
  let done = 0;
  if (Object.hasOwn(SYNTAX, name)) {
    const { comment, long, keywords } = SYNTAX[name];
    const reserved = new Set(keywords.split(/\s+/));
    const short = String.raw`"(?:\\[^]|[^\\"\n])*"?|'(?:\\[^]|[^\\'\n])*'?`;
    const word = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
    const tokens = new RegExp(`(${comment})|(${long}|${short})|(\\d[\\w.]*)|(${word})`, "gu");
    for (const { 0: token, 1: isComment, 2: isString, 3: isNumber, index } of text.matchAll(tokens)) {
      const kind = isComment
        ? "comment"
        : isString
          ? "string"
          : isNumber
            ? "number"
            : reserved.has(token) && "keyword";
      if (!kind) continue;
      add("", text.slice(done, index));
      add(kind, token);
      done = index + token.length;
    }
  }
  add("", text.slice(done));
  return lines;
}

const coloured = (pieces = []) => pieces.map(([kind, text]) => (kind ? el(`span.${kind}`, text) : text));

function sourceLine(file, line) {
  file.tokens ??= tokenise(file.text ?? "", file.name.split(".").at(-1));
  return el("code", coloured(file.tokens[line - 1]));
}

/** A few lines, to copy. */
function snippet(text, language) {
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(`${text}\n`);
    target.textContent = "Copied";
  };
  const lines = tokenise(text, language).map((pieces) => el("div", coloured(pieces)));
  return el(
    "div.snippet",
    el("pre", lines),
    navigator.clipboard && el("button.copy", { click: copy }, "Copy"),
  );
}

/** The line and the text of a written test, if it can be found. A test ends where its indentation does. */
function findTest(test) {
  const lines = test.file === null ? [] : linesOf(report.files[test.file]);
  const name = test.name.replace(/\[.*$/s, "").split(/::|\./).at(-1);
  const start = lines.findIndex((line) => line.includes(`def ${name}(`) || line.includes(`void ${name}(`));
  if (start < 0) return null;
  const depth = (line) => line.search(/\S/);
  const own = depth(lines[start]);
  const isOwn = (line) =>
    depth(line) < 0 || depth(line) > own || (/^\s*[{})\]]/.test(line) && depth(line) === own);
  let [first, end] = [start, start + 1];
  while (first > 0 && lines[first - 1].trim()) first--;
  while (end < lines.length && isOwn(lines[end])) end++;
  return {
    line: start + 1,
    text: lines
      .slice(first, end)
      .map((line) => line.slice(own))
      .join("\n")
      .trimEnd(),
  };
}
