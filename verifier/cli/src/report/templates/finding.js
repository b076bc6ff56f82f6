// One finding: its input, the bits that differ, its trace and its command.

/**
 * @typedef {{description: string, fields: number[], expected: string, actual: string}} Contrast
 * @typedef {{rows: [string[], string[], boolean][], verdict: string}} Trace
 * @typedef {{arguments?: string[], differences?: Contrast[], trace?: Trace, signature?: {right_on: string[]}}} Evidence
 * @typedef {{args: string[], expected: string, actual: string, memory?: object, registers?: object, workitem?: object}} Counterexample
 * @typedef {{file: string, function: string, cpu: string, compiler: string, flags: string[], verdict: string,
 *   reason: ?string, assumptions: string[], counterexample: ?Counterexample, reproducer?: string, evidence?: Evidence}} Entry
 * @typedef {{cause: string, mark: string, listed: ?string, fails: boolean, cases: number, targets: string[],
 *   command: ?string, example: ?Entry}} Finding
 */

/** @type {(contrast: Contrast) => HTMLElement} */
function bitPicture({ description, fields, expected, actual }) {
  const width = fields.reduce((sum, field) => sum + field);
  const digits = [expected, actual].map((value) => [...BigInt(value.split(" ")[0]).toString(2).padStart(width, "0")]);
  /** @type {(label: string, value: string, side: number) => HTMLElement} */
  const row = (label, value, side) => {
    const bits = digits[side].map((digit, at) => element("span", digit === digits[1 - side][at] ? "" : "differs", digit));
    const cells = fields.map((field, at) => element("td", `field-${at}`, ...bits.splice(0, field)));
    return element("tr", "", element("th", "", label), ...cells, element("td", "", value));
  };
  const names = fields.length === 3 ? ["", "sign", "exponent", "mantissa"] : ["", "bits"];
  const heading = element("tr", "", ...names.map((name) => element("th", "", name)));
  const table = element("table", "bits", heading, row("expected", expected, 0), row("actual", actual, 1));
  return element("div", "", element("h3", "", description[0].toUpperCase() + description.slice(1)), table);
}

/** @type {(trace: Trace) => HTMLElement} */
function traceTable({ rows, verdict }) {
  /** @type {(step: string[], classes: string) => HTMLElement} */
  const cell = ([instruction, value], classes) => element("td", classes, instruction, element("div", "muted", value));
  const table = element("table", "trace", element("tr", "", element("th", "", "IR"), element("th", "", "code")));
  const steps = paged(rows, 200, ([ir, code, parts]) => element("tr", "", cell(ir, ""), cell(code, parts ? "parts" : "")), table);
  const sentence = verdict.split("`").map((part, at) => (at % 2 ? element("code", "", part) : part));
  return element("div", "", element("h3", "", "Trace"), steps, element("p", "", ...sentence));
}

/** @type {(title: string, text: ?string, classes?: string) => Child} */
function block(title, text, classes = "") {
  return text && element("div", "", element("h3", "", title), element("pre", classes, text));
}

/** @type {(entry: Entry) => string} */
function inputText({ counterexample, evidence }) {
  if (!counterexample) return "";
  const { args, workitem, registers, memory = {} } = counterexample;
  const state = Object.entries({ ...workitem, ...registers }).map(([name, bits]) => `${name} = ${bits}`);
  const bytes = Object.entries(memory).map(([address, bits]) => `memory at ${address} = ${bits}`);
  return [...(evidence?.arguments ?? args), ...state, ...bytes].join("\n");
}

/** @type {(finding: Finding) => Child[]} */
function findingBody({ example, command, mark, listed, targets }) {
  if (!example) {
    const state = mark === "gone" ? "now passes" : "still fails, though no case of this run met it";
    return [element("p", "", `The reproducer in the list of known bugs ${state}.`)];
  }
  const { counterexample, evidence } = example;
  const setting = [example.compiler, example.cpu, ...example.flags].join(" ");
  const bare = counterexample && !evidence?.differences && `expected ${counterexample.expected}\nactual   ${counterexample.actual}`;
  return [
    element("p", "name", badge(example.verdict), ` @${example.function} in ${example.file}, with ${setting}`),
    listed && element("p", "name", `Listed as: ${listed}`),
    block("Reproduce", command, "command"),
    block("Message", example.reason),
    element("div", "columns", block("Input", inputText(example)), block("Reduced function", example.reproducer?.trim())),
    block("Result", bare),
    ...(evidence?.differences ?? []).map(bitPicture),
    evidence?.trace && traceTable(evidence.trace),
    targets.length > 3 && block("Seen on", targets.join(", ")),
    block("Not on", evidence?.signature?.right_on.join(", ")),
    example.assumptions.length > 0 && element("p", "muted", `Assuming: ${example.assumptions.join("; ")}.`),
  ];
}

/** @type {(finding: Finding) => HTMLElement} */
function findingView(finding) {
  const { mark, cause, cases, targets } = finding;
  const where = targets.length > 3 ? count(targets.length, "target") : targets.join(", ");
  const extent = cases > 0 && element("span", "muted", count(cases, "case") + (where && ` on ${where}`));
  return disclosure([badge(mark), element("strong", "", cause), extent], () => findingBody(finding));
}
