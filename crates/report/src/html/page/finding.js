// One finding: its input, and its way through the source.

const CONTEXT_LINES = 3;

/** The stretches of source around the steps, in which each step's line carries its number. */
function excerpts(steps, rowOf, choose) {
  const placed = steps.filter(
    (step) => step.file !== null && linesOf(report.files[step.file]).length >= step.line,
  );
  return [...groupBy(placed, (step) => step.file)].map(([index, own]) => {
    const [file, marks] = [report.files[index], groupBy(own, (step) => step.line)];
    const near = (line) =>
      Array.from({ length: 2 * CONTEXT_LINES + 1 }, (_, offset) => line - CONTEXT_LINES + offset);
    const lines = [...new Set([...marks.keys()].flatMap(near))].filter(
      (line) => linesOf(file)[line - 1] !== undefined,
    );
    const row = (line, position) => {
      const here = marks.get(line) ?? [];
      const pins = here
        .slice(0, 4)
        .map((step) => el("button.pin", { click: () => choose(step) }, steps.indexOf(step) + 1));
      const node = el(
        `div.row${here.includes(steps.at(-1)) ? ".failing" : here.length ? ".passed" : ""}`,
        el("a.gutter", { href: lineLink(file, line) }, line),
        sourceLine(file, line),
        el("span.remark", pins, here.length > 4 && el("span", `+${here.length - 4}`)),
      );
      for (const step of here) rowOf.set(step, node);
      return [position > 0 && lines[position - 1] < line - 1 && el("div.fold", "⋯"), node];
    };
    return [el("div.filename", place(file)), lines.sort((a, b) => a - b).map(row)];
  });
}

function flowPanel({ title, steps }) {
  const rowOf = new Map();
  let current;
  const choose = (step) => {
    rowOf.get(current)?.classList.remove("current");
    current = step;
    rowOf.get(step)?.classList.add("current");
    rowOf.get(step)?.scrollIntoView({ block: "nearest" });
    buttons.forEach((button, index) => (button.ariaPressed = steps[index] === step));
    buttons[steps.indexOf(step)].scrollIntoView({ block: "nearest" });
  };
  const buttons = steps.map((step, index) =>
    el(
      "button.step",
      { click: () => choose(step), focus: () => choose(step) },
      el("span.pin", index + 1),
      el("span.what", step.note),
      el(
        "span.where",
        step.file === null
          ? "called by the input"
          : `${report.files[step.file].name.split("/").at(-1)}:${step.line}`,
      ),
    ),
  );
  const source = excerpts(steps, rowOf, choose);
  return panel(
    title,
    el("div.flow", el("div.steps", buttons), source.length > 0 && el("div.listing", source)),
  );
}

function findingView(finding) {
  const { rule, difference } = finding;
  const neighbour = (step, title) =>
    report.findings[finding.index + step] && el("a", { href: `#finding/${finding.index + step}` }, title);
  const outcome = (title, text) => el("div.tile", el("span.title", title), el("code", text));
  const recipe =
    finding.recipe &&
    el(
      "div.snippet.faint",
      el(
        "pre",
        finding.recipe.split("\n").map((line) => el("div", line)),
      ),
    );
  return [
    el(
      "div.crumbs",
      el("span", `Finding ${finding.index + 1} of ${report.findings.length}`),
      neighbour(-1, "‹ Previous"),
      neighbour(1, "Next ›"),
    ),
    el("h1", finding.title, el("span.faint", " in "), finding.target),
    el("p.lead", kindBadge(finding), " ", place(finding.file, finding.line)),
    finding.silenced && el("p.warning", "A comment or the baseline silences this finding."),
    !finding.confirmed &&
      el("p.warning", "The input did not fail in this way when it was run again without tracing."),
    el(
      "div.message",
      el("p", finding.message),
      finding.source && el("code", finding.source.trim()),
      rule && el("p.rule", el("span.faint", `Rule “${rule.name}”: `), el("code", rule.text)),
    ),
    difference &&
      el(
        "div.tiles.outcomes",
        outcome("Old version", difference.old),
        outcome("New version", difference.new),
      ),
    (finding.input || recipe) &&
      panel("Input", finding.input && snippet(finding.input, finding.language), recipe),
    finding.flows.map(flowPanel),
  ];
}
