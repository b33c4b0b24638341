// What the reader has chosen. It lives in the address, so a link and the Back button bring it back.

const CHOICES = ["key", "tab", "row", "filter", "sort", "goal", "split", "item"];
const hasAddress = ["http:", "https:", "file:"].includes(location.protocol); // a notebook's frame has none
const listeners = [];

export const route = {};

function readAddress() {
  const given = new URLSearchParams(hasAddress ? location.hash.slice(1) : "");
  for (const name of CHOICES) route[name] = given.get(name);
}

/** The listener is told whether the reader came by a link or the Back button. */
export const onRedraw = (listener) => listeners.push(listener);

export function redraw(hasArrived = false) {
  for (const listener of listeners) listener(hasArrived);
}

/** `null` takes a choice back. With `inPlace`, Back skips the state before it. */
export function go(choices, inPlace = false) {
  const isNew = Object.entries(choices).some(([name, value]) => route[name] !== value);
  Object.assign(route, choices);
  const given = new URLSearchParams(Object.entries(route).filter(([, value]) => value !== null));
  if (hasAddress && isNew) history[inPlace ? "replaceState" : "pushState"](null, "", `#${given}`);
  redraw();
}

/** Properties for an element that a click chooses, unless the click ended a selection of its text. */
export function choosing(id) {
  const onClick = (event) => {
    if (event.target.closest(".detail") || (!getSelection().isCollapsed && !event.target.closest("button"))) return;
    go({ row: id });
  };
  return { key: id, onClick, "data-chosen": route.row === id ? "" : undefined };
}

readAddress();
addEventListener("popstate", () => {
  readAddress();
  redraw(true);
});
