// Finding a key, and naming it.
import { el, named, note } from "./elements.js";
import { chosenKey, feed, isLive, loadKeys, report } from "./feed.js";
import { count, counted } from "./format.js";
import { go, redraw } from "./route.js";

const KEYS_AT_ONCE = 50;
const search = { open: false, text: "", at: 0 };

/** Sessions without a key get a default one, whose name would claim too much beside the others. */
export function keyName(key) {
  if (key !== "" && key !== report.default_key) return key;
  return feed.keyCount > 1 ? "(no key)" : report.where ? `Sessions with ${report.where}` : "All sessions";
}

/** A sentence, if the file doesn't hold every key. */
export function keysLeftOut() {
  if (isLive || feed.keys.length === feed.keyCount) return "";
  const held = `This report holds the ${count(feed.keys.length)} largest of ${count(feed.keyCount)} keys.`;
  return `${held} Get the others with --json, or choose their sessions with --where.`;
}

function matchingKeys() {
  const wanted = search.text.trim().toLowerCase();
  const matching = feed.keys.filter(([key]) => [key, keyName(key)].some((name) => name.toLowerCase().includes(wanted)));
  return matching.sort(([one], [other]) => (other.toLowerCase() === wanted) - (one.toLowerCase() === wanted));
}

function changeSearch(changes) {
  if (changes.open && !search.open) loadKeys();
  Object.assign(search, changes);
  redraw();
  document.getElementById(`key-${search.at}`)?.scrollIntoView({ block: "nearest" });
}

function chooseKey(key) {
  Object.assign(search, { open: false, text: "", at: 0 });
  go(key === chosenKey() ? {} : { key, row: null });
}

function keyMenu(matching, shown) {
  const options = shown.map(([key, sessions], at) => el("li",
    { key, id: `key-${at}`, role: "option", "aria-selected": at === search.at, onClick: () => chooseKey(key) },
    named(keyName(key)), el("span", counted(sessions, "session"))));
  const more = matching.length - shown.length;
  return el("div.menu", { onMouseDown: (event) => event.preventDefault() }, // the field keeps the focus
    el("ul", { id: "keys", role: "listbox", "aria-label": "Keys" }, options),
    note(more ? `And ${count(more)} more; type to find them.` : shown.length ? "" : "No key has that in its name."),
    note(keysLeftOut()));
}

export function keyPicker() {
  const matching = search.open ? matchingKeys() : [], shown = matching.slice(0, KEYS_AT_ONCE);
  const onKeyDown = (event) => {
    const move = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (move !== undefined) changeSearch({ open: true, at: (search.at + move) % shown.length || 0 });
    else if (event.key === "Enter" && shown[search.at]) chooseKey(shown[search.at][0]);
    else if (event.key === "Escape") changeSearch({ open: false, text: "" });
    else return;
    event.preventDefault();
  };
  return el("div.picker", el("input", {
    role: "combobox",
    "aria-label": "Key",
    "aria-controls": "keys",
    "aria-expanded": search.open,
    "aria-activedescendant": shown[search.at] && `key-${search.at}`,
    placeholder: `Find among ${counted(feed.keyCount, "key")}`,
    autocomplete: "off",
    value: search.text,
    onKeyDown,
    onClick: () => changeSearch({ open: true }),
    onInput: (event) => changeSearch({ open: true, text: event.target.value, at: 0 }),
    onBlur: () => search.open && changeSearch({ open: false }),
  }), search.open && keyMenu(matching, shown));
}
