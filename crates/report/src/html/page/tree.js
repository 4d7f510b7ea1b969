// The execution tree of one target. A node's rows are made when it is first unfolded.

const ROWS_AT_FIRST = 40;
// A browser cannot lay out thousands of nested rows. Deeper ones are unfolded by hand.
const DEEPEST_AT_ONCE = 100;
const ENDS = { run: ["good", "path run"], open: ["fair", "not traced"], infeasible: ["plain", "infeasible"] };

function unpack({ labels, nodes, cut }) {
  const all = nodes.map(([parent, side, label, line]) => ({
    parent,
    side,
    line,
    label: labels[label],
    children: [],
    paths: 0,
    depth: 0,
  }));
  for (const node of all.slice(1)) all[node.parent]?.children.push(node);
  for (const node of [...all].reverse()) {
    node.children.sort((a, b) => b.side - a.side);
    // A count that leaves out the deeper paths would mislead.
    node.paths =
      node.line < 0 ? Number(node.label === "run" && !cut) : sum(node.children, (child) => child.paths);
  }
  return all;
}

/** An assumption has no other side, so what follows it stands in its place. Calls that start a path are kept. */
function decisionsBelow(node) {
  return node.children.map((child) => {
    let next = child;
    while (node.depth > 0 && next.children.length === 1 && next.children[0].side === 2)
      next = next.children[0];
    return Object.assign(next, { side: child.side, depth: node.depth + 1 });
  });
}

function branch(node, file, unfolded) {
  const side = node.side < 2 && el("span.side", node.side ? "then" : "else");
  if (node.line < 0) {
    const [tone, words] = Object.hasOwn(ENDS, node.label) ? ENDS[node.label] : ["fair", node.label];
    return el("div.leaf", side, el(`span.badge.${tone}`, words));
  }
  const text = linesOf(file)[node.line - 1]?.trim();
  const origin =
    node.line > 0 &&
    el("a.origin", { href: lineLink(file, node.line) }, `line ${node.line}`, text && el("code", text));
  const heading = [
    side,
    el("code.condition", node.parent > 0 && el("span.keyword", "if "), node.label),
    origin,
  ];
  if (!node.children.length) return el("div.leaf", heading, el("span.faint", "left out"));
  const below = el("div.below");
  const build = () =>
    below.firstChild ||
    fill(
      below,
      node.shown.map((child) => branch(child, file, unfolded)),
    );
  const size = node.paths > 0 && el("span.size", count(node.paths, "path"));
  const fold = el("details", { toggle: build }, el("summary", heading, size), below);
  fold.open = unfolded.has(node);
  if (fold.open) build();
  return fold;
}

function treeView(target) {
  const root = unpack(target.tree)[0];
  const order = root ? [root] : [];
  for (const node of order) order.push(...(node.shown = decisionsBelow(node)));
  const canvas = el("div.tree");
  const draw = (rows) => {
    const unfolded = new Set();
    let used = root?.shown.length;
    for (const node of order.slice(1)) {
      used += node.shown.length;
      if (used <= rows && node.depth <= DEEPEST_AT_ONCE) unfolded.add(node);
    }
    canvas.replaceChildren();
    fill(
      canvas,
      root?.shown.map((node) => branch(node, target.file, unfolded)),
    );
  };
  draw(ROWS_AT_FIRST);
  const list = (title, items) =>
    items.length > 0 &&
    panel(
      title,
      el(
        "ul",
        items.map((item) => el("li", item)),
      ),
    );
  const bar = el(
    "div.toolbar",
    el(
      "span.faint.hint",
      "The conditions on the input, in the runs that recorded them.",
      target.tree.cut && " Deeper nodes are left out.",
    ),
    el("button", { click: () => draw(Infinity) }, "Unfold all"),
    el("button", { click: () => draw(0) }, "Fold all"),
  );
  const effort = `${count(target.runs, "run")}, ${count(target.paths, "path")} traced`;
  return [
    el("div.crumbs", el("a", { href: `#targets/${target.file.index}` }, "‹ All targets of the file")),
    el("h1", el("span.faint", "Execution tree of "), target.name),
    el("p.lead", stopBadge(target), " ", place(target.file, target.line), ` · ${effort}`),
    el("section.panel.source", bar, canvas),
    list("Why paths may be left", target.reasons),
    list("Assumptions", target.assumptions),
  ];
}
