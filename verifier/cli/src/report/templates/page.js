// The sections of the page, and the filters over them.

/**
 * @typedef {Record<string, number>} Counts
 * @typedef {{file: string, function: string, cpu: string, variant: string, verdict: string, note: string,
 *   cause?: string, command?: string, errors?: [number, number, number][]}} Check
 */

/** @type {{gaps: string[], runs: string[], findings: Finding[], verdicts: Counts, targets: Record<string, Counts>, checks: Check[], opcodes: Counts}} */
const report = JSON.parse(document.getElementById("data").textContent);

/** The worst first. */
const VERDICTS = ["miscompile", "error", "unsupported", "tested", "bounded", "proved"].filter((it) => report.verdicts[it]);
report.checks.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));

/** What the search box looks through, for each check. */
const searched = report.checks.map((it) => `@${it.function} ${it.file} ${it.variant} ${it.note} ${it.cause ?? ""}`.toLowerCase());

/** @type {(target: string) => string} */
const processor = (target) => target.split(" ")[0];

/** @type {(title: string, rows: [string, Counts][]) => Child} */
function countTable(title, rows) {
  const heading = element("tr", "", element("th", "", title), ...VERDICTS.map((it) => element("th", `number ${it}`, it)));
  /** @type {(counts: Counts, verdict: string) => HTMLElement} */
  const cell = (counts, verdict) => element("td", `number ${counts[verdict] ? verdict : ""}`, counts[verdict]?.toLocaleString("en") ?? "·");
  /** @type {(row: [string, Counts]) => HTMLElement} */
  const row = ([name, counts]) => element("tr", "", element("td", "name", name || "none"), ...VERDICTS.map((it) => cell(counts, it)));
  return rows.length > 0 && paged(rows, 15, row, element("table", "", heading));
}

/**
 * As the checks are sorted, the files with the worst verdicts come first.
 * @type {(checks: Check[], key: "file" | "cpu") => [string, Counts][]}
 */
function tally(checks, key) {
  const rows = new Map();
  for (const check of checks) {
    const counts = rows.get(check[key]) ?? {};
    counts[check.verdict] = (counts[check.verdict] ?? 0) + 1;
    rows.set(check[key], counts);
  }
  return [...rows];
}

/** @type {(checks: Check[]) => HTMLElement} */
function checkTable(checks) {
  const heading = element("tr", "", ...["Verdict", "Function", "Target", "Note"].map((it) => element("th", "", it)));
  /** @type {(check: Check) => HTMLElement} */
  const row = (check) => element("tr", "",
    element("td", "", badge(check.verdict)),
    element("td", "name", `@${check.function}`, element("div", "muted", check.file)),
    element("td", "name", check.cpu, element("div", "muted", check.variant)),
    element("td", "name", check.command ? disclosure([check.note], () => [block("Reproduce", check.command, "command")]) : check.note));
  const total = element("p", "muted", `${checks.length.toLocaleString("en")} of ${count(report.checks.length, "check")}`);
  return element("div", "", total, checks.length > 0 && paged(checks, 20, row, element("table", "", heading)));
}

/** @type {() => Child[]} */
function coverage() {
  const opcodes = Object.entries(report.opcodes);
  const reached = opcodes.filter(([, cases]) => cases > 0).sort((a, b) => b[1] - a[1]);
  /** @type {(title: string, rows: [string, number][]) => HTMLElement} */
  const list = (title, rows) => disclosure([title], () => [element("div", "opcodes",
    ...rows.map(([name, cases]) => element("div", "", name, cases > 0 && element("span", "muted", cases.toLocaleString("en")))))]);
  return opcodes.length === 0 ? [] : [
    list(`${count(reached.length, "opcode")} reached, each with its number of checks or cases`, reached),
    list(`${opcodes.length - reached.length} modelled for these targets, and not reached`, opcodes.filter(([, cases]) => cases === 0)),
  ];
}

/** @type {() => void} */
function applyFilters() {
  const [search, mark, verdict, target] = ["search", "mark", "verdict", "target"].map((id) => document.getElementById(id).value);
  const words = search.toLowerCase().split(" ").filter(Boolean);
  /** @type {(text: string) => boolean} */
  const matches = (text) => words.every((word) => text.includes(word));
  const marked = report.findings.filter((it) => !mark || it.mark === mark);
  const causes = new Set(marked.map((it) => it.cause));
  const checks = report.checks.filter((it, at) =>
    (!verdict || it.verdict === verdict) && (!target || it.cpu === target) && (!mark || causes.has(it.cause)) && matches(searched[at]));
  const met = new Set(checks.map((it) => it.cause));
  const findings = marked.filter(({ cause, listed, example, targets }) =>
    (!verdict || example?.verdict === verdict) && (!target || targets.map(processor).includes(target)) &&
    (met.has(cause) || matches([cause, listed, example?.file, example?.function, example?.reason].join(" ").toLowerCase())));
  const isFiltered = words.length > 0 || mark || verdict || target;
  const approximations = checks.filter((it) => it.errors);

  fill("findings", findings.length ? paged(findings, 30, findingView) : element("p", "muted", isFiltered ? "None matches the filters." : "None."));
  fill("targets", countTable("Target", isFiltered ? tally(checks, "cpu").sort() : Object.entries(report.targets)));
  fill("files", countTable("File", tally(checks, "file")));
  fill("approximations", approximations.length > 0 && paged(approximations, 5, approximationView));
  fill("checks", report.checks.length > 0 && checkTable(checks));
}

/** @type {(id: string, values: string[]) => void} */
function offer(id, values) {
  document.getElementById(id).append(...[...new Set(values)].filter(Boolean).map((value) => new Option(value, value)));
}

offer("mark", ["new", "gone", "known"]);
offer("verdict", VERDICTS);
offer("target", [...report.checks.map((it) => it.cpu), ...report.findings.flatMap((it) => it.targets.map(processor))].sort());
fill("gaps", paged(report.gaps, 5, (gap) => element("div", "gap", `Incomplete: ${gap}`)));
fill("totals", ...VERDICTS.map((it) => badge(it, `${report.verdicts[it].toLocaleString("en")} ${it}`)));
fill("opcodes", ...coverage());
fill("runs", paged(report.runs, 20, (run) => element("p", "name", run)));
document.querySelector("nav").addEventListener("input", applyFilters);
applyFilters();
