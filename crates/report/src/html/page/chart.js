// Coverage over time.

/** The lines that the searches of the files had reached, each at some seconds after its own start. */
function growth(files) {
  const gains = files.flatMap(({ coverage: { timeline } }) =>
    timeline.map(([seconds, lines], index) => [seconds, lines - (timeline[index - 1]?.[1] ?? 0)]),
  );
  let reached = 0;
  return gains.sort((a, b) => a[0] - b[0]).map(([seconds, gain]) => [seconds, (reached += gain)]);
}

/** A round distance between ticks, of which about five fit. */
function tickStep(span) {
  const power = 10 ** Math.floor(Math.log10(span / 5));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 6);
}

function growthPanel(files) {
  const points = growth(files);
  if (!points.length) return null;
  const [width, height, left, right, top, bottom] = [560, 190, 42, 16, 10, 24];
  const whole = Math.max(
    sum(files, (file) => file.coverage.lines[1]),
    points.at(-1)[1],
    1,
  );
  const end = Math.max(points.at(-1)[0], 0.01) * 1.04;
  const x = (seconds) => (left + ((width - left - right) * seconds) / end).toFixed(1);
  const y = (lines) => (height - bottom - ((height - top - bottom) * lines) / whole).toFixed(1);
  const steps = `M${x(0)} ${y(0)}${points.map(([at, lines]) => `H${x(at)}V${y(lines)}`).join("")}H${x(end)}`;
  const levels = [0, 25, 50, 75, 100].map((level) => {
    const at = y((whole * level) / 100);
    return [
      svg("line.grid", { x1: left, x2: x(end), y1: at, y2: at }),
      svg("text", { x: left - 7, y: at, dy: 4, "text-anchor": "end" }, `${level}%`),
    ];
  });
  const step = tickStep(end);
  const ticks = Array.from({ length: Math.floor(end / step) + 1 }, (_, index) =>
    svg(
      "text",
      { x: x(index * step), y: height - 6, "text-anchor": "middle" },
      `${+(index * step).toFixed(3)} s`,
    ),
  );
  const [dot, reading] = [svg("circle", { r: 4 }), el("span.aside")];
  const read = (seconds) => {
    const lines = points.findLast(([at]) => at <= seconds)?.[1] ?? 0;
    dress(dot, [], [{ cx: x(seconds), cy: y(lines) }]);
    reading.textContent = `${percent([lines, whole])} after ${seconds.toFixed(end < 2 ? 2 : 1)} s`;
  };
  const follow = ({ clientX }) => {
    const box = chart.getBoundingClientRect();
    const share = (((clientX - box.left) * width) / box.width - left) / (width - left - right);
    read(end * Math.min(Math.max(share, 0), 1));
  };
  const rest = () => read(points.find(([, lines]) => lines === points.at(-1)[1])[0]);
  const chart = svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Lines reached over time" },
    levels,
    ticks,
    svg("path.area", { d: `${steps}V${y(0)}Z` }),
    svg("path.curve", { d: steps }),
    dot,
  );
  dress(chart, [], [{ pointermove: follow, pointerleave: rest }]);
  rest();
  const start = files.length > 1 ? "the start of each file’s search" : "its start";
  return panel(
    ["Coverage over time", reading],
    chart,
    el("p.note", `Lines that the search had reached, from ${start}.`),
  );
}
