// The frame around the views, and which view an address shows.

function sidebar() {
  const link = (file) => {
    const [found, { lines }] = [active(file.findings).length, file.coverage];
    return el(
      "a.file",
      { href: lineLink(file), title: file.name, "data-file": file.index },
      el("span.name", file.name.split("/").at(-1)),
      found > 0 && el("span.badge.poor", { title: count(found, "finding") }, found),
      el(`span.figure.${grade(lines)}`, percent(lines)),
    );
  };
  const folders = groupBy(explored, (file) => file.name.slice(0, file.name.lastIndexOf("/") + 1));
  const groups = [...folders].map(([folder, files]) =>
    el("div.group", folder && el("div.folder", { title: folder }, el("bdi", folder)), files.map(link)),
  );
  const filter = ({ target }) => {
    for (const group of groups) {
      const links = [...group.querySelectorAll("a")];
      for (const link of links) link.hidden = !link.title.toLowerCase().includes(target.value.toLowerCase());
      group.hidden = links.every((link) => link.hidden);
    }
  };
  return el(
    "nav.sidebar",
    el("a.file", { href: "#", "data-file": "none" }, el("span.name", "Overview")),
    explored.length > 8 &&
      el("input", {
        type: "search",
        placeholder: "Filter files",
        "aria-label": "Filter files",
        input: filter,
      }),
    groups,
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** The view for an address such as `#file/3/17`, and the file that it is about. */
function resolve(address) {
  const [name, ...numbers] = address.slice(1).split("/");
  const [index, line] = numbers.map(Number);
  const [file, finding, target] = [report.files[index], report.findings[index], report.targets[index]];
  if (name === "file" && file) return [fileView(file, line), file];
  if (name === "targets" && file) return [targetsView(file), file];
  if (name === "finding" && finding) return [findingView(finding), finding.file];
  if (name === "tree" && target?.tree) return [treeView(target), target.file];
  return [overview(), null];
}

function start() {
  const [side, main] = [sidebar(), el("main")];
  let keys = {};
  const route = () => {
    const [view, file] = resolve(location.hash);
    main.replaceChildren();
    fill(main, view.content ?? view);
    for (const link of side.querySelectorAll("a")) {
      link.ariaCurrent = link.dataset.file === String(file?.index ?? "none") ? "page" : null;
      if (link.ariaCurrent) link.scrollIntoView({ block: "nearest" });
    }
    document.title = printable(`${file?.name ?? report.project} · pathcomb ${report.command}`);
    keys = view.keys ?? {};
    scrollTo(0, 0);
    view.shown?.();
  };
  const header = el(
    "header",
    el("a.brand", { href: "#" }, "pathcomb"),
    el("span.badge.calm", report.command),
    el("span.project", report.project),
    el("span.faint", `${report.version} · seed ${report.seed}`),
    el("button", { click: switchTheme, title: "Switch between light and dark" }, "Theme"),
  );
  fill(document.body, header, side, main);
  addEventListener("hashchange", route);
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (!ctrlKey && !metaKey && !altKey && target.tagName !== "INPUT") keys[key]?.();
  });
  route();
}

start();
