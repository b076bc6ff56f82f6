// The filters and the open finding, kept after the `#` of the page's address.

const FILTERS = ["search", "mark", "verdict", "target"];

/** @type {() => URLSearchParams} */
const address = () => new URLSearchParams(location.hash.slice(1));

/**
 * The address with some parts changed. An empty value removes its part.
 * @type {(changes: Record<string, string>) => string}
 */
function addressWith(changes) {
  const parts = address();
  for (const [name, value] of Object.entries(changes)) value ? parts.set(name, value) : parts.delete(name);
  return `#${parts}`;
}

/**
 * Goes there without drawing the page again. Each key of a search does not get its own step of history.
 * @type {(changes: Record<string, string>) => void}
 */
function visit(changes) {
  const isTyping = "search" in changes;
  const step = isTyping && history.state?.isTyping ? "replaceState" : "pushState";
  history[step]({ isTyping }, "", addressWith(changes));
}
