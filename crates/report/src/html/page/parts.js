// The data, and the small pieces that every view is made of.

const report = JSON.parse(document.getElementById("data").textContent);

// What is invisible, ends a line or reorders the text around it.
const HIDDEN = /[\0-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

function printable(text) {
  return text.replace(HIDDEN, (unit) => (unit === "\n" ? "\\n" : `\\u{${unit.charCodeAt(0).toString(16)}}`));
}

/** Appends nodes, strings and lists of them. This is the only way by which text gets into the document. */
function fill(parent, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) parent.append(child);
    else if (child !== null && child !== undefined && child !== false)
      parent.append(printable(String(child)));
  }
  return parent;
}

function dress(node, classes, children) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  if (children[0]?.constructor !== Object) return fill(node, children);
  for (const [name, value] of Object.entries(children[0])) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== undefined && value !== false)
      node.setAttribute(name, printable(String(value)));
  }
  return fill(node, children.slice(1));
}

/** An element such as `a.quiet`. A first child that is a plain object holds its attributes and listeners. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElement(tag), classes, children);
}

function svg(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

const sum = (items, part) => items.reduce((total, item) => total + part(item), 0);
const number = (value) => value.toLocaleString("en-US");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const ratio = ([part, whole]) => (whole ? part / whole : 1);
// Rounded down, so that 100% means all.
const percent = ([part, whole]) => (whole ? `${Math.floor((100 * part) / whole)}%` : "–");
const grade = (share) => (ratio(share) >= 0.9 ? "good" : ratio(share) >= 0.6 ? "fair" : "poor");

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

report.files.forEach((file, index) => {
  Object.assign(file, { index, findings: [], targets: [] });
  const { coverage } = file;
  if (coverage) coverage.lines = [coverage.covered.length, coverage.covered.length + coverage.missed.length];
});
for (const kind of ["findings", "targets"]) {
  report[kind].forEach((item, index) => {
    Object.assign(item, { index, file: report.files[item.file] });
    item.file[kind].push(item);
  });
}
const explored = report.files.filter((file) => file.coverage);
const active = (findings) => findings.filter((finding) => !finding.silenced);
const writesTests = explored.some((file) => file.coverage.cases > 0);

function linesOf(file) {
  file.split ??= file.text === undefined ? [] : file.text.replace(/\n$/, "").split("\n");
  return file.split;
}

const lineLink = (file, line) => `#file/${file.index}${line ? `/${line}` : ""}`;
const place = (file, line) =>
  el("a.place", { href: lineLink(file, line) }, file.name, line ? `:${line}` : "");

function meter(share) {
  const filled = el(`i.${grade(share)}`);
  filled.style.width = `${share[1] ? 100 * ratio(share) : 0}%`;
  return el("span.meter", { "aria-hidden": "true" }, filled);
}

function panel(title, ...content) {
  return el("section.panel", el("h2", title), content);
}

function kindBadge(finding) {
  const tone = finding.silenced ? "plain" : finding.confirmed ? "poor" : "fair";
  return el(`span.badge.${tone}`, finding.kind);
}

function findingList(findings) {
  const entry = (finding) =>
    el(
      "a.entry",
      { href: `#finding/${finding.index}` },
      kindBadge(finding),
      el(
        "span.what",
        finding.message,
        el("span.faint", ` in ${finding.target}`, !finding.confirmed && " (unconfirmed)"),
      ),
      el("span.where", `${finding.file.name}:${finding.line}`),
    );
  return abridged(findings, entry, 12);
}

/** A list that shows its start, and the rest on request. */
function abridged(items, entry, most) {
  const list = el("div.entries", items.slice(0, most).map(entry));
  const showAll = ({ target }) =>
    target.replaceWith(fill(new DocumentFragment(), items.slice(most).map(entry)));
  return fill(
    list,
    items.length > most && el("button.more", { click: showAll }, `Show all ${number(items.length)}`),
  );
}

const STOPS = {
  exhausted: ["good", "every path run"],
  covered: ["calm", "covered"],
  bounded: ["fair", "within bounds"],
  budget: ["fair", "budget ended"],
  failed: ["poor", "failed"],
};
const VERDICTS = {
  differs: "poor",
  equivalent: "good",
  "no difference found": "fair",
  "not compared": "poor",
};

function stopBadge({ stop, verdict, pruned }) {
  if (verdict) return el(`span.badge.${VERDICTS[verdict]}`, verdict);
  return el(
    `span.badge.${STOPS[stop][0]}`,
    STOPS[stop][1],
    stop === "exhausted" && pruned > 0 && " or pruned",
  );
}

/** Each column has a `title`, makes a `cell` and gives a `key` to sort by. */
function sortableTable(columns, items) {
  const body = el("tbody");
  const tag = (name, column) => (column.isNumber ? `${name}.figure` : name);
  const row = (item) =>
    el(
      "tr",
      columns.map((column) => el(tag("td", column), column.cell(item))),
    );
  const rows = new Map(items.map((item) => [item, row(item)]));
  const heads = columns.map((column) => {
    const sort = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (a, b) => sign * ((column.key(a) > column.key(b)) - (column.key(a) < column.key(b)));
      fill(
        body,
        [...items].sort(order).map((item) => rows.get(item)),
      );
    };
    const head = el(tag("th", column), el("button", { click: sort }, column.title));
    return head;
  });
  return el("div.scrolls", el("table", el("thead", el("tr", heads)), fill(body, [...rows.values()])));
}

function targetTable(targets, withFiles) {
  const name = (target) => (withFiles ? `${target.file.name}::${target.name}` : target.name);
  const figure = (title, key) => ({ title, key, isNumber: true, cell: (target) => number(key(target)) });
  const outcome = (target) => [stopBadge(target), el("span.reasons", target.reasons.join("; "))];
  const tree = (target) => target.tree && el("a", { href: `#tree/${target.index}` }, "tree");
  const columns = [
    {
      title: "Target",
      key: name,
      cell: (it) => el("a.place", { href: lineLink(it.file, it.line) }, name(it)),
    },
    { title: "Outcome", key: (target) => target.verdict ?? target.stop, cell: outcome },
    figure("Runs", (target) => target.runs),
    figure("Paths", (target) => target.paths),
    { title: "Execution", key: (target) => target.tree?.nodes.length ?? 0, cell: tree, isNumber: true },
  ];
  return sortableTable(columns, targets);
}
