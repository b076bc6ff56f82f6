// The sections of the page, and the filters over them.

/**
 * @typedef {Record<string, number>} Counts
 * @typedef {{file: string, function: string, cpu: string, variant: string, flags?: string, verdict: string, note: string,
 *   cause?: string, command?: string, local_command?: string, fails: boolean, errors?: [number, number, number][]}} Check
 */

/**
 * @type {{gaps: string[], notices: string[], runs: string[], findings: Finding[], verdicts: Counts,
 *   unlisted: Record<string, Counts>, checks: Check[], opcodes: Counts}}
 */
const report = JSON.parse(document.getElementById("data").textContent);

/** The worst first. */
const VERDICTS = ["miscompile", "error", "unsupported", "tested", "bounded", "proved"].filter((it) => report.verdicts[it]);
report.checks.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));

/** What the search box looks through, for each check. */
const searched = report.checks.map((it) => `@${it.function} ${it.file} ${it.cpu} ${it.variant} ${it.flags ?? ""} ${it.note} ${it.cause ?? ""}`.toLowerCase());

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
    element("td", "name", check.command ? disclosure([check.note], () => [commandBlock(check.local_command, check.command)]) : check.note));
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

/** @typedef {{words: string[], mark: string, verdict: string, target: string}} Filter */

/** @type {(filter: Filter, text: string) => boolean} */
const hasWords = ({ words }, text) => words.every((word) => text.includes(word));

/** @type {(filter: Filter, finding: Finding) => boolean} */
const hasMark = ({ mark }, finding) => !mark || (mark === "fails" ? finding.fails : finding.mark === mark);

/**
 * The part of a finding that passes the filter, if any does. `met` are the filtered checks of its cause.
 * @type {(filter: Filter, finding: Finding, met: Check[]) => Finding | null}
 */
function narrowed(filter, finding, met) {
  const { verdict, target } = filter;
  /** @type {(example: ?Example, setting: string) => boolean} */
  const passes = (example, setting) => (!verdict || example?.verdict === verdict) && (!target || processor(setting) === target) &&
    hasWords(filter, [finding.cause, finding.listed, example?.file, `@${example?.function}`, example?.reason, setting].join(" ").toLowerCase());
  /** @type {(example: Example) => string} */
  const setting = ({ cpu, flags }) => [cpu, ...flags].join(" ");
  if (finding.examples.length === 0) return passes(null, "") ? finding : null;
  if (finding.stands_alone) {
    // A campaign keeps one example of a cause, and does not count its cases by target.
    const targets = finding.targets.filter((it) => finding.examples.some((example) => passes(example, it === example.cpu ? setting(example) : it)));
    const examples = finding.examples.filter((it) => passes(it, setting(it)));
    const cases = targets.length < finding.targets.length ? null : finding.cases;
    return targets.length > 0 ? { ...finding, targets, cases, examples: examples.length ? examples : finding.examples } : null;
  }
  /** @type {(example: Example) => boolean} */
  const isMet = (example) => met.some((it) => it.cpu === example.cpu && it.verdict === example.verdict && (it.flags ?? it.variant) === example.flags.join(" "));
  const own = finding.examples.filter((it) => isMet(it) || passes(it, setting(it)));
  const examples = filter.mark === "fails" ? own.filter((it) => it.fails) : own;
  const cases = examples.reduce((sum, it) => sum + it.cases, 0);
  const targets = [...new Set(examples.map((it) => it.cpu))].sort();
  return examples.length > 0 ? { ...finding, examples, cases, targets, fails: examples.some((it) => it.fails) } : null;
}

/** @type {(findings: Finding[], isFiltered: boolean) => Child[]} */
function findingList(findings, isFiltered) {
  const linked = address().get("finding");
  const place = findings.findIndex((it) => findingId(it) === linked);
  const isLost = linked && !report.findings.some((it) => findingId(it) === linked);
  return [
    isLost && element("div", "notice", `This report has no finding "${linked}".`),
    isFiltered && findings.length > 0 && element("p", "muted", `${findings.length} of ${count(report.findings.length, "finding")}`),
    findings.length ? paged(findings, Math.max(30, place + 1), findingView) : element("p", "muted", isFiltered ? "None matches the filters." : "None."),
  ];
}

/** @type {() => void} */
function applyFilters() {
  const [search, mark, verdict, target] = FILTERS.map((id) => document.getElementById(id).value);
  const filter = { words: search.toLowerCase().split(" ").filter(Boolean), mark, verdict, target };
  const marked = report.findings.filter((it) => hasMark(filter, it));
  const causes = new Set(marked.map((it) => it.cause));
  const checks = report.checks.filter((it, at) => (!verdict || it.verdict === verdict) && (!target || it.cpu === target) &&
    (!mark || (mark === "fails" ? it.fails : causes.has(it.cause))) && hasWords(filter, searched[at]));
  const met = Map.groupBy(checks, (it) => it.cause);
  const findings = marked.map((it) => narrowed(filter, it, met.get(it.cause) ?? [])).filter(Boolean);
  const approximations = checks.filter((it) => it.errors);
  const splitsCampaigns = Boolean(filter.words.length > 0 || mark || target);
  const campaigns = Object.entries(splitsCampaigns ? {} : report.unlisted)
    .map(([name, counts]) => [name, verdict ? { [verdict]: counts[verdict] } : counts]);
  const rows = [...tally(checks, "cpu").sort(), ...campaigns];
  const totals = VERDICTS.map((it) => [it, rows.reduce((sum, [, counts]) => sum + (counts[it] ?? 0), 0)]).filter(([, total]) => total > 0);
  const omission = splitsCampaigns && Object.keys(report.unlisted).length > 0 &&
    element("p", "muted", "Campaigns keep only their totals, so these filters leave their cases out of the counts.");

  fill("totals", ...totals.map(([it, total]) => badge(it, `${total.toLocaleString("en")} ${it}`)), omission);
  fill("findings", ...findingList(findings, splitsCampaigns || Boolean(verdict)));
  fill("targets", countTable("Target", rows));
  fill("files", countTable("File", tally(checks, "file")));
  fill("approximations", approximations.length > 0 && paged(approximations, 5, approximationView));
  fill("checks", report.checks.length > 0 && checkTable(checks));
}

/** @type {() => void} */
function followAddress() {
  for (const id of FILTERS) {
    const control = document.getElementById(id);
    control.value = address().get(id) ?? "";
    if (control.selectedIndex === -1) control.selectedIndex = 0;
  }
  applyFilters();
  document.querySelector("#findings details[open]")?.scrollIntoView({ block: "nearest" });
}

/** @type {(id: string, values: string[]) => void} */
function offer(id, values) {
  document.getElementById(id).append(...[...new Set(values)].filter(Boolean).map((value) => new Option(value, value)));
}

offer("mark", ["new", "gone", "known"]);
offer("verdict", VERDICTS);
offer("target", [...report.checks.map((it) => it.cpu), ...report.findings.flatMap((it) => it.targets.map(processor))].sort());
fill("gaps", paged(report.gaps, 5, (gap) => element("div", "gap", `Incomplete: ${gap}`)));
fill("notices", paged(report.notices, 5, (notice) => element("div", "notice", notice)));
fill("opcodes", ...coverage());
fill("runs", paged(report.runs, 20, (run) => element("p", "name", run)));
const bar = document.querySelector("nav");
bar.addEventListener("input", ({ target }) => {
  visit({ [target.id]: target.value, finding: "" });
  applyFilters();
});
// What gets the focus is scrolled clear of the bar.
new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
addEventListener("popstate", followAddress);
followAddress();
