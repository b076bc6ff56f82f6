// Every element is built here. Strings become text nodes, so users' text is never read as markup.

/** @typedef {Node | string | false | undefined | null} Child */

/** @type {(tag: string, classes: string, ...children: Child[]) => HTMLElement} */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children.filter(Boolean));
  return made;
}

/** @type {(id: string, ...children: Child[]) => void} */
function fill(id, ...children) {
  document.getElementById(id).replaceChildren(...children.filter(Boolean));
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(kind: string, text?: string) => HTMLElement} */
const badge = (kind, text = kind) => element("span", `badge ${kind}`, text);

/** @type {(title: string, text: ?string) => Child} */
function block(title, text) {
  return text && element("div", "", element("h3", "", title), scrollable(element("pre", "", text)));
}

/**
 * Lets the keyboard reach a box that may scroll.
 * @type {(box: HTMLElement) => HTMLElement}
 */
const scrollable = (box) => Object.assign(box, { tabIndex: 0 });

/**
 * The command from the report's folder, or else from the directory of the run.
 * @type {(local: ?string, original: ?string) => Child}
 */
function commandBlock(local, original) {
  if (!local && !original) return null;
  const command = scrollable(element("pre", "command", local ?? original));
  const button = element("button", "copy", "Copy");
  // The newer interface to the clipboard is missing on a server without HTTPS.
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
  const title = `Reproduce, from ${local ? "this report's folder" : "the directory of the run"}`;
  return element("div", "", element("h3", "", title), element("div", "row", command, button));
}

/**
 * A line that opens. What is under it is built only then.
 * @type {(line: Child[], body: () => Child[]) => HTMLDetailsElement}
 */
function disclosure(line, body) {
  const details = element("details", "", element("summary", "", ...line));
  details.addEventListener("toggle", () => details.append(element("div", "", ...body())), { once: true });
  return details;
}

/**
 * Shows the first of `items` in `parent`, and more on request, so that their number costs nothing.
 * @type {<T>(items: T[], first: number, show: (item: T) => Node, parent?: HTMLElement) => HTMLElement}
 */
function paged(items, first, show, parent = element("div", "")) {
  const STEP = 200;
  const button = element("button", "");
  let shown = 0;
  /** @type {(number: number) => void} */
  const extend = (number) => {
    parent.append(...items.slice(shown, shown + number).map(show));
    shown += number;
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    if (shown >= items.length) button.remove();
  };
  button.addEventListener("click", () => extend(STEP));
  const whole = element("div", "", parent, button);
  extend(first);
  return whole;
}
