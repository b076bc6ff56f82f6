// Error against input, both on logarithmic axes. Exact results lie on a line of their own.

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * The powers of ten around some positive values, at most seven, and a value's place among them.
 * @type {(values: number[], from: number, to: number) => {ticks: number[], place: (value: number) => number}}
 */
function axis(values, from, to) {
  const powers = values.length ? values.map(Math.log10) : [0];
  const low = Math.floor(Math.min(...powers));
  const high = Math.max(Math.ceil(Math.max(...powers)), low + 1);
  const step = Math.ceil((high - low) / 6);
  return {
    ticks: Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, at) => Number(`1e${low + at * step}`)),
    place: (value) => from + ((to - from) * (Math.log10(value) - low)) / (high - low),
  };
}

/** @type {(title: string, points: [number, number][]) => HTMLElement} */
function plot(title, points) {
  const [LEFT, RIGHT, TOP, BOTTOM, EXACT] = [56, 540, 10, 165, 190];
  const x = axis(points.map(([input]) => input), LEFT, RIGHT);
  const y = axis(points.map(([, error]) => error).filter(Boolean), BOTTOM, TOP);
  /** @type {(error: number) => number} */
  const height = (error) => (error ? y.place(error) : EXACT);
  /** @type {(value: number) => string} */
  const label = (value) => (value === 0 || (value >= 0.001 && value <= 1e4) ? String(value) : value.toExponential());
  const rows = [0, ...y.ticks].flatMap((tick) => [
    shape("line", { x1: LEFT, x2: RIGHT, y1: height(tick), y2: height(tick) }),
    shape("text", { x: LEFT - 8, y: height(tick) + 4, "text-anchor": "end" }, label(tick)),
  ]);
  const columns = x.ticks.flatMap((tick) => [
    shape("line", { x1: x.place(tick), x2: x.place(tick), y1: TOP, y2: EXACT }),
    shape("text", { x: x.place(tick), y: EXACT + 18, "text-anchor": "middle" }, label(tick)),
  ]);
  const dots = points.map(([input, error]) =>
    shape("circle", { cx: x.place(input), cy: height(error), r: 3 }, shape("title", {}, `${error} at ${input}`)));
  const caption = shape("text", { x: (LEFT + RIGHT) / 2, y: EXACT + 34, "text-anchor": "middle" }, "input");
  const picture = shape("svg", { viewBox: "0 0 560 230", role: "img", "aria-label": title }, ...rows, ...columns, ...dots, caption);
  return element("div", "", element("h3", "", title), picture);
}

/** @type {(check: Check) => HTMLElement} */
function approximationView(check) {
  const [input, ulps, absolute] = check.errors.reduce((worst, it) => (it[1] > worst[1] ? it : worst));
  const extent = `${check.cpu} ${check.variant} · the worst of ${count(check.errors.length, "sample")} is ${count(ulps, "ULP")} off, at ${input}`;
  return disclosure([element("strong", "", `@${check.function}`), element("span", "muted", extent)], () => [
    element("p", "name", `${check.file}: ${check.note}`),
    element("p", "", `At ${input} the absolute error is ${absolute.toPrecision(3)}. This is no bound; `, element("code", "", "negzero accuracy"), " tries every input."),
    element("div", "columns",
      plot("Error in ULPs", check.errors.map(([input, ulps]) => [input, ulps])),
      plot("Absolute error", check.errors.map(([input, , absolute]) => [input, absolute]))),
    commandBlock(null, check.command),
  ]);
}
