// The first view: totals, findings and a row for each file.

const MISSES = {
  budget: ["Budget", "The search ended first. More time may reach them."],
  "no-model": ["No model", "An input went into an operation that the solver cannot follow."],
  blocked: ["Blocked", "Only runs that cannot become a test reach them."],
  "not-targeted": ["Not targeted", "No target leads there."],
  infeasible: ["Infeasible", "No input of the declared types gets there."],
};

function tile(title, value, detail, extra) {
  return el("div.tile", el("span.title", title), el("strong", value), el("span.faint", detail), extra);
}

function tiles(files, findings, targets) {
  const total = (kind) => [0, 1].map((index) => sum(files, (file) => file.coverage[kind][index]));
  const share = (title, both) =>
    tile(title, percent(both), `${number(both[0])} of ${number(both[1])}`, meter(both));
  const confirmed = active(findings).filter((finding) => finding.confirmed).length;
  const others = [
    [active(findings).length - confirmed, "unconfirmed"],
    [findings.length - active(findings).length, "silenced"],
  ].flatMap(([size, word]) => (size ? [`${size} ${word}`] : []));
  const found = el(`span.${confirmed ? "poor" : "good"}`, number(confirmed));
  const runs = sum(targets, (target) => target.runs);
  return el(
    "div.tiles",
    share("Lines", total("lines")),
    share("Branches", total("branches")),
    tile(
      report.command === "diff" ? "Differences" : "Findings",
      found,
      (others.length > 0 && `and ${others.join(", ")}`) || (confirmed ? "confirmed by replay" : "none found"),
    ),
    writesTests
      ? tile("Tests", number(sum(files, (file) => file.coverage.cases)), `chosen from ${count(runs, "run")}`)
      : tile("Runs", number(runs), `of ${count(targets.length, "target")}`),
  );
}

function missPanel(files) {
  const missed = groupBy(
    files.flatMap((file) => file.coverage.missed),
    ([, reason]) => reason,
  );
  const reasons = Object.keys(MISSES).filter((reason) => missed.has(reason));
  if (!reasons.length) return null;
  const part = (reason) => {
    const piece = el(`i.${reason}`);
    piece.style.flexGrow = missed.get(reason).length;
    return piece;
  };
  const row = (reason) => [
    el("dt", el(`i.${reason}`), MISSES[reason][0]),
    el("dd.figure", number(missed.get(reason).length)),
    el("dd.faint", MISSES[reason][1]),
  ];
  return panel(
    "Why lines were missed",
    el("div.stack", reasons.map(part)),
    el("dl.legend", reasons.map(row)),
  );
}

function fileTable() {
  const share = (title, kind) => ({
    title,
    isNumber: true,
    key: (file) => ratio(file.coverage[kind]),
    cell: ({ coverage: { [kind]: both } }) =>
      el("span.share", el("span.faint", both.map(number).join("/")), meter(both), el("span", percent(both))),
  });
  const figure = (title, key) => ({ title, key, isNumber: true, cell: (file) => number(key(file)) });
  const found = (file) => active(file.findings).length;
  const columns = [
    { title: "File", key: (file) => file.name, cell: (file) => place(file) },
    share("Lines", "lines"),
    share("Branches", "branches"),
    figure("Missed", (file) => file.coverage.missed.length),
    writesTests && figure("Tests", (file) => file.coverage.cases),
    { ...figure("Findings", found), cell: (file) => found(file) > 0 && el("span.badge.poor", found(file)) },
  ];
  return sortableTable(columns.filter(Boolean), explored);
}

function omissions() {
  const entry = (what, where) => el("div.entry", el("span.what", what), where);
  const failure = ({ name, error }) =>
    entry(
      el(
        "pre",
        error.split("\n").map((line) => el("div", line)),
      ),
      el("span.where", name),
    );
  const incident = ({ file, line, target, message }) =>
    entry(`A run of ${target} that ${message}`, place(report.files[file], line));
  const lists = [
    ["Not compared", report.incomparable, (line) => entry(line)],
    ["Not explored", report.failures, failure],
    ["Stopped runs", report.incidents, incident],
  ];
  return lists.map(([title, items, row]) => items.length > 0 && panel(title, abridged(items, row, 6)));
}

function overview() {
  const findings = active(report.findings);
  const silenced = report.findings.filter((finding) => finding.silenced);
  const whose = writesTests ? "the written tests reach" : "the search reached";
  const unchanged = report.unchanged > 0 && el("span.aside", `${number(report.unchanged)} more unchanged`);
  return [
    el("h1", "Overview"),
    el(
      "p.lead",
      `${count(report.targets.length, "target")} in ${count(explored.length, "file")}. Coverage is what ${whose}.`,
    ),
    report.failures.length > 0 &&
      el(
        "p.warning",
        `The totals leave out ${count(report.failures.length, "file")}, listed below under “Not explored”.`,
      ),
    report.interrupted &&
      el("p.warning", "The search was interrupted, so this is only what it had found by then."),
    tiles(explored, report.findings, report.targets),
    findings.length > 0 && panel("Findings", findingList(findings)),
    report.command === "diff" && panel(["Functions", unchanged], targetTable(report.targets, true)),
    el("div.pair", growthPanel(explored), missPanel(explored)),
    explored.length > 0 && panel("Files", fileTable()),
    omissions(),
    silenced.length > 0 && panel("Silenced", findingList(silenced)),
  ];
}
