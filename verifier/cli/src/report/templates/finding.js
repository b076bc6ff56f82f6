// One finding: its command, its function and its trace.

/**
 * @typedef {{rows: [string[], string[], boolean][], verdict: string}} Trace
 * @typedef {{arguments?: string[], differences?: Contrast[], trace?: Trace, source?: string, output?: string,
 *   signature?: {right_on: string[]}}} Evidence
 * @typedef {{file: string, function: string, cpu: string, compiler: string, flags: string[], verdict: string,
 *   reason: ?string, assumptions: string[], counterexample: ?Counterexample, launch?: Launch, reproducer?: string,
 *   evidence?: Evidence, run_command: ?string, local_command: ?string, cases: number, fails: boolean}} Example
 * @typedef {{cause: string, mark: string, listed: ?string, fails: boolean, stands_alone: boolean, cases: number,
 *   targets: string[], examples: Example[]}} Finding
 */

/** @type {(trace: Trace) => HTMLElement} */
function traceTable({ rows, verdict }) {
  /** @type {(step: string[], classes: string) => HTMLElement} */
  const cell = ([instruction, value], classes) => element("td", classes, instruction, element("div", "muted", value));
  const table = element("table", "trace", element("tr", "", element("th", "", "IR"), element("th", "", "code")));
  const steps = paged(rows, 200, ([ir, code, parts]) => element("tr", "", cell(ir, ""), cell(code, parts ? "parts" : "")), table);
  const sentence = verdict.split("`").map((part, at) => (at % 2 ? element("code", "", part) : part));
  return element("div", "", element("h3", "", "Trace"), steps, element("p", "name", ...sentence));
}

/**
 * What stands for a finding in the address. A cause may be gone on one target and fail on another.
 * @type {(finding: Finding) => string}
 */
const findingId = ({ mark, cause }) => (mark === "gone" ? `gone: ${cause}` : cause);

/** @type {(finding: Finding) => Child[]} */
function findingBody(finding) {
  const { examples: [example], mark, listed, targets } = finding;
  const link = Object.assign(element("a", "", "Link to this finding"), { href: addressWith({ finding: findingId(finding) }) });
  if (!example) {
    const state = mark === "gone" ? "now passes" : "still fails, though no case of this run met it";
    return [element("p", "", `The reproducer in the list of known bugs ${state}. `, link)];
  }
  const { counterexample, evidence, launch, reproducer } = example;
  const setting = [example.compiler, example.cpu, ...example.flags].join(" ");
  const differences = launch?.needed ? [] : evidence?.differences;
  const bare = counterexample && !differences && `expected ${counterexample.expected}\nactual   ${counterexample.actual}`;
  const isReduced = reproducer && !finding.cause.includes("not reduced");
  return [
    element("p", "name", badge(example.verdict), ` @${example.function} in ${example.file}, with ${setting}. `, link),
    listed && element("p", "name", `Listed as: ${listed}`),
    commandBlock(example.local_command, example.run_command),
    block("Message", example.reason),
    block("Result", bare),
    ...(differences ?? []).map(bitPicture),
    ...launchViews(launch),
    element("div", "columns",
      block("Input", inputText(example)),
      block(isReduced ? "Reduced function" : "Function", (reproducer ?? evidence?.source)?.trim()),
      block("After the pass", evidence?.output)),
    lanePicture(counterexample),
    !launch?.needed && evidence?.trace && traceTable(evidence.trace),
    targets.length > 3 && block("Seen on", targets.join(", ")),
    block("Not on", evidence?.signature?.right_on.join(", ")),
    example.assumptions.length > 0 && element("p", "muted", `Assuming: ${example.assumptions.join("; ")}.`),
  ];
}

/** @type {(finding: Finding) => HTMLElement} */
function findingView(finding) {
  const { mark, cause, cases, targets, fails } = finding;
  const where = targets.length > 3 ? count(targets.length, "target") : targets.join(", ");
  const size = cases === null ? "seen" : count(cases, "case");
  const extent = cases !== 0 && element("span", "muted", size + (where && ` on ${where}`));
  const view = disclosure([badge(mark), fails && badge("fails", "fails the run"), element("strong", "", cause), extent], () => findingBody(finding));
  view.open = address().get("finding") === findingId(finding);
  view.firstChild.addEventListener("click", () => visit({ finding: view.open ? "" : findingId(finding) }));
  return view;
}
