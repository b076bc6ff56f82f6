// What a failure's input is, and what differs: scalars, lanes, and the elements of a launch's buffers.

/**
 * @typedef {{description: string, fields: number[], expected: string, actual: string}} Contrast
 * @typedef {{args: string[], expected: string, actual: string, memory?: object, registers?: object,
 *   workitem?: Record<string, string>}} Counterexample
 * @typedef {{by: string, line: number, instruction: string}} Access
 * @typedef {{buffer: string, index: number, expected: string, actual: string, numbers: string[], fields: number[], differing: number,
 *   ir_store: ?Access, code_store: ?Access, suspect: ?Access}} WrongElement
 * @typedef {{workgroup: number[], grid: number[], needed: boolean, wrong?: WrongElement,
 *   faults?: {side: string, description: string, at: Access}[]}} Launch
 */

/** @type {(contrast: Contrast) => HTMLElement} */
function bitPicture({ description, fields, expected, actual }) {
  const width = fields.reduce((sum, field) => sum + field);
  const digits = [expected, actual].map((value) => [...BigInt(value.split(" ")[0]).toString(2).padStart(width, "0")]);
  const names = fields.length === 3 ? ["sign", "exponent", "mantissa"] : ["bits"];
  /** @type {(label: string, value: string, side: number) => HTMLElement} */
  const row = (label, value, side) => {
    const bits = digits[side].map((digit, at) => element("span", digit === digits[1 - side][at] ? "" : "differs", digit));
    const parts = fields.map((field, at) => Object.assign(element("div", `field-${at}`, ...bits.splice(0, field)), { title: names[at] }));
    return element("div", "side", element("div", "value", `${label} ${value}`), element("div", "fields", ...parts));
  };
  const picture = element("div", "bits", row("expected", expected, 0), row("actual  ", actual, 1));
  const legend = fields.length === 3 && element("p", "muted", "The bits are the sign, the exponent and the mantissa.");
  return element("div", "", element("h3", "", description[0].toUpperCase() + description.slice(1)), picture, legend);
}

/** @type {(example: Example) => string} */
function inputText({ counterexample, evidence, launch }) {
  if (!counterexample || launch?.needed) return "";
  const { args, workitem, registers, memory = {} } = counterexample;
  const state = Object.entries({ ...workitem, ...registers }).map(([name, bits]) => `${name} = ${bits}`);
  const bytes = Object.entries(memory).map(([address, bits]) => `memory at ${address} = ${bits}`);
  return [...(evidence?.arguments ?? args), ...state, ...bytes].join("\n");
}

/**
 * The failing lane among the active ones, where other lanes matter.
 * @type {(counterexample: ?Counterexample) => Child}
 */
function lanePicture(counterexample) {
  const { lane, exec, group } = counterexample?.workitem ?? {};
  if (!lane) return null;
  const heading = element("h3", "", "Lanes");
  if (!exec) return element("div", "", heading, element("p", "", `Work-item ${Number(lane)} fails, in a group of ${Number(group)}.`));
  const active = Array.from({ length: BigInt(exec) >> 32n ? 64 : 32 }, (_, at) => Boolean((BigInt(exec) >> BigInt(at)) & 1n));
  const cells = active.map((isOn, at) => element("span", at === Number(lane) ? "differs" : isOn ? "on" : "off", String(at)));
  const sentence = `Lane ${Number(lane)} fails, with ${count(active.filter(Boolean).length, "lane")} active. Those that are off are struck out.`;
  return element("div", "", heading, element("p", "", sentence), element("div", "lanes", ...cells));
}

/** @type {(launch: ?Launch) => Child[]} */
function launchViews(launch) {
  if (!launch?.wrong && !launch?.faults) return [];
  const { workgroup, grid, wrong, faults = [] } = launch;
  /** @type {(what: string, access: ?Access) => string | null} */
  const line = (what, access) => access && `${what}: ${access.by}, line ${access.line}: ${access.instruction}`;
  const lines = [
    `${grid.join(" × ")} groups of ${workgroup.join(" × ")} work-items`,
    wrong && `${count(wrong.differing, "element")} not as in the IR's plain reading`,
    line("The IR's store", wrong?.ir_store),
    line("The code's store", wrong?.code_store),
    line("The values part", wrong?.suspect),
    ...faults.map((it) => line(`The ${it.side === "ir" ? "IR" : "code"} ${it.description}`, it.at)),
  ];
  const picture = wrong && bitPicture({
    description: `The first wrong element is ${wrong.buffer}[${wrong.index}]`,
    fields: wrong.fields.length ? wrong.fields : [4 * (wrong.expected.length - "0x".length)],
    expected: `${wrong.expected} (${wrong.numbers[0]})`,
    actual: `${wrong.actual} (${wrong.numbers[1]})`,
  });
  return [picture, block("Launch", lines.filter(Boolean).join("\n"))];
}
