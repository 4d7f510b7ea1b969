// One file: its source coloured by coverage, and its targets.

const ROWS_IN_A_BLOCK = 100;

/** What is known about each line. */
function factsOf(file) {
  if (file.facts) return file.facts;
  const facts = new Map();
  const at = (line) => facts.get(line) ?? facts.set(line, { tests: [], gaps: 0, findings: [] }).get(line);
  const { covered = [], missed = [], decisions = [], tests = [] } = file.coverage ?? {};
  for (const line of covered) at(line).state = "covered";
  for (const [line, , reason] of missed) Object.assign(at(line), { state: "missed", reason });
  for (const [line, whenTrue, whenFalse] of decisions) {
    if (whenTrue === whenFalse || at(line).state === "missed") continue;
    at(line).state = "partial";
    at(line).gaps++;
  }
  // The test that does the least besides is the best example of a line.
  for (const test of [...tests].sort((a, b) => a.lines.length - b.lines.length)) {
    for (const line of test.lines) at(line).tests.push(test);
  }
  for (const finding of file.findings) at(finding.line).findings.push(finding);
  for (const target of file.targets) if (target.tree) at(target.line).target = target;
  return (file.facts = facts);
}

function remark({ state, reason, gaps, tests, findings, target }) {
  const link = (finding) => el("a", { href: `#finding/${finding.index}` }, kindBadge(finding));
  const tree = target && el("a", { href: `#tree/${target.index}` }, `${count(target.paths, "path")} ›`);
  const others = tests.length > 1 ? ` +${tests.length - 1}` : "";
  const text = state === "missed" ? reason : gaps ? "branch taken one way only" : tests[0]?.name;
  const isTest = state !== "missed" && !gaps;
  return el(
    "span.remark",
    findings.map(link),
    text && el("span.text", text),
    isTest && others && el("span", others),
    tree,
  );
}

function explanation(file, line) {
  const { state, reason, gaps, tests } = factsOf(file).get(line) ?? {};
  if (!state) return null;
  const shown = el("div");
  const choices = tests.map((test) => el("button.chip", { click: () => choose(test) }, test.name));
  const choose = (test) => {
    choices.forEach((choice, index) => (choice.ariaPressed = tests[index] === test));
    const [found, home] = [findTest(test), report.files[test.file]];
    shown.replaceChildren();
    if (found)
      fill(shown, snippet(found.text, home.name.split(".").at(-1)), el("p.note", place(home, found.line)));
  };
  if (tests.length) choose(tests[0]);
  const reached = tests.length
    ? `Reached by ${count(tests.length, "test")}.`
    : writesTests
      ? "Reached when the file is loaded."
      : "Reached by the search.";
  return el(
    "div.explanation",
    el(
      "p",
      state === "missed" ? `Missed: ${reason}.` : reached,
      gaps > 0 && ` ${count(gaps, "decision")} here went one way only.`,
    ),
    tests.length > 0 && [el("div.chips", choices), shown],
  );
}

function listing(file) {
  const facts = factsOf(file);
  const rows = linesOf(file).map((_, index) => {
    const [line, known] = [index + 1, facts.get(index + 1)];
    return el(
      `div.row${known?.state ? `.${known.state}` : ""}`,
      { "data-line": line },
      el("a.gutter", { href: lineLink(file, line), tabindex: known?.state ? null : -1 }, line),
      sourceLine(file, line),
      known && remark(known),
    );
  });
  const blocks = [];
  // The browser lays out only the blocks that are in sight.
  for (let start = 0; start < rows.length; start += ROWS_IN_A_BLOCK) {
    const block = el("div.block", rows.slice(start, start + ROWS_IN_A_BLOCK));
    block.style.setProperty("--rows", block.children.length);
    blocks.push(block);
  }
  let [current, opened] = [0, null];
  const select = (line) => {
    rows[current - 1]?.classList.remove("current");
    opened?.remove();
    current = rows[line - 1] ? line : 0;
    history.replaceState(null, "", lineLink(file, current));
    opened = explanation(file, current);
    rows[current - 1]?.classList.add("current");
    if (opened) rows[current - 1].after(opened);
  };
  const click = (event) => {
    const line = Number(event.target.closest(".row")?.dataset.line);
    if (!line || event.target.closest(".remark a") || !getSelection().isCollapsed) return;
    event.preventDefault();
    select(line === current ? 0 : line);
  };
  const reveal = (line) => {
    select(line);
    rows[line - 1]?.scrollIntoView({ block: "center" });
  };
  // The first line of each stretch that is not wholly covered.
  const judged = [...facts.keys()].filter((line) => facts.get(line).state).sort((a, b) => a - b);
  const isGap = (line) => ["missed", "partial"].includes(facts.get(line)?.state);
  const gaps = judged.filter((line, index) => isGap(line) && !isGap(judged[index - 1]));
  const jump = (step) => {
    const next =
      step > 0
        ? (gaps.find((line) => line > current) ?? gaps[0])
        : (gaps.findLast((line) => line < current) ?? gaps.at(-1));
    if (next) reveal(next);
  };
  return { node: el("div.listing", { click }, blocks), reveal, jump, hasGaps: gaps.length > 0 };
}

function fileHeading(file, tab) {
  const link = (name, title) =>
    el("a", { href: `#${name}/${file.index}`, "aria-current": name === tab && "page" }, title);
  return [
    el("h1.path", file.name),
    file.coverage && tiles([file], file.findings, file.targets),
    file.targets.length > 0 && el("nav.tabs", link("file", "Source"), link("targets", "Targets and trees")),
  ];
}

function fileView(file, line) {
  if (file.text === undefined) {
    const missed = groupBy(file.coverage?.missed ?? [], ([, , reason]) => reason);
    const entry = ([reason, lines]) =>
      el("div.entry", el("span.what", `${reason}: lines ${lines.map(([at]) => at).join(", ")}`));
    return [
      fileHeading(file, "file"),
      el("p.warning", "The text of this file could not be read, or is too large to show."),
      missed.size > 0 && panel("Missed", el("div.entries", [...missed].map(entry))),
    ];
  }
  const { node, reveal, jump, hasGaps } = listing(file);
  const keys = { n: () => jump(1), p: () => jump(-1) };
  const key = (state, words) => el("span.key", el(`i.${state}`), words);
  const bar = el(
    "div.toolbar",
    el("strong", file.name.split("/").at(-1)),
    key("covered", "covered"),
    key("partial", "branch missed"),
    key("missed", "missed"),
    el("span.faint.hint", writesTests ? "Click a line for its tests." : ""),
    hasGaps && [
      el("button", { click: keys.p }, "Previous gap ", el("kbd", "p")),
      el("button", { click: keys.n }, "Next gap ", el("kbd", "n")),
    ],
  );
  const content = [fileHeading(file, "file"), el("section.panel.source", file.coverage && bar, node)];
  return { content, keys, shown: () => line && reveal(line) };
}

function targetsView(file) {
  return [
    fileHeading(file, "targets"),
    panel("Targets", targetTable(file.targets, false)),
    file.coverage && el("div.pair", growthPanel([file]), missPanel([file])),
  ];
}
