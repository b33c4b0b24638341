"use strict";
// Users' text enters the page only as text nodes.
const ROWS_AT_ONCE = 25, LEADING_ROWS = 8, POLL_MS = 1000;
const byId = (id) => document.getElementById(id);
const embedded = JSON.parse(byId("data").textContent)?.pages;
const state = { page: null, version: null, tab: null, chosen: null, shown: ROWS_AT_ONCE, paused: false };

function make(tag, attributes, ...children) {
  const drawn = ["svg", "line", "path", "circle", "text"].includes(tag);
  const element = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const count = (number) => number.toLocaleString("en");
const percent = (share) =>
  share > 0 && share < 0.001 ? "<0.1%" : share > 0.999 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;

function chips(row) {
  return make("span", { class: "steps" }, ...row.items.flatMap((item, place) => {
    const absent = row.absent.includes(place);
    const chip = make("span", { class: absent ? "chip absent" : "chip" }, ...(absent ? [make("b", {}, "✕ no")] : []), item);
    return place ? [make("span", { class: "joint" }, row.unordered ? "+" : "→"), chip] : [chip];
  }));
}

function rowOf(list, row) {
  const id = `${list.title} ${row.unordered} ${row.text}`;
  const { share, tick, prefix } = row.bar;
  const bar = make("span", { class: "bar", "aria-hidden": true }, make("span", { class: "fill", style: `width:${100 * share}%` }));
  if (tick !== null) bar.append(make("span", { class: "mark", style: `left:${100 * tick}%` }));
  const button = make("button", { type: "button", class: "row", "data-id": id, "aria-pressed": id === state.chosen },
    chips(row), bar, make("span", { class: "figure" }, prefix + percent(share)), make("span", { class: "sentence" }, row.sentence));
  button.onclick = () => { state.chosen = id; draw(); };
  return { id, row, element: make("li", {}, button) };
}

function chart({ totals, times }, supports) {
  const places = times ?? totals, date = (time) => new Date(time).toISOString().slice(5, 16).replace("T", " ");
  const [left, right, top, bottom] = [44, 324, 8, 150], most = Math.max(...supports, 1e-5) * 1.1;
  const x = (at) => left + (right - left) * ((places[at] - places[0]) / (places.at(-1) - places[0] || 1));
  const y = (share) => bottom - (bottom - top) * (share / most);
  const svg = make("svg", { viewBox: "0 0 328 172", role: "img", "aria-label": "Support over time" });
  for (const share of [0, most / 2.2, most / 1.1]) {
    svg.append(make("line", { x1: left, x2: right, y1: y(share), y2: y(share) }),
      make("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)));
  }
  const listed = supports.flatMap((share, at) => (share === null ? [] : [at]));
  const line = listed.map((at) => `${listed.includes(at - 1) ? "L" : "M"}${x(at)} ${y(supports[at])}`);
  svg.append(make("path", { d: line.join("") }), ...listed.map((at) => make("circle", { cx: x(at), cy: y(supports[at]), r: 2 })),
    make("text", { x: left, y: 168 }, times ? date(times[0]) : `session ${count(totals[0])}`),
    make("text", { x: right, y: 168, "text-anchor": "end" }, times ? `${date(times.at(-1))} UTC` : count(totals.at(-1))));
  return svg;
}

function drawDetail(row) {
  const parts = [make("h2", {}, "Support over time")];
  if (row) {
    const gaps = row.history.includes(null) ? " A gap is a snapshot that did not list it." : "";
    parts.push(chips(row), chart(state.page, row.history), make("p", { class: "note" },
      `Its share of all the window's sessions at each snapshot: now ${percent(row.support)}, or ${count(row.count)}.${gaps}`));
  } else parts.push(make("p", { class: "note" }, "Choose a pattern."));
  byId("detail").replaceChildren(...parts);
}

function drawTabs(lists, open, matching) {
  byId("tabs").replaceChildren(...lists.map((list, place) => {
    const chosen = list === open, size = `${count(matching(list).length)}${list.cut ? "+" : ""}`;
    const tab = make("button", { type: "button", role: "tab", "data-id": list.title, "aria-selected": chosen, "aria-controls": "panel", tabindex: chosen ? 0 : -1 },
      `${list.title} (${size})`);
    const choose = (other) => { Object.assign(state, { tab: other.title, shown: ROWS_AT_ONCE }); draw(other.title); };
    tab.onclick = () => choose(list);
    tab.onkeydown = (event) => {
      const move = { ArrowRight: 1, ArrowLeft: lists.length - 1 }[event.key];
      if (move) choose(lists[(place + move) % lists.length]);
    };
    return tab;
  }));
}

function leadingSection(list, matching, none) {
  const rows = matching.slice(0, list.whole ? Infinity : LEADING_ROWS).map((row) => rowOf(list, row));
  const more = matching.length - rows.length;
  const note = !list.rows.length ? list.if_empty : !rows.length ? none : more ? `And ${more} more; filter by item to see them.` : "";
  const element = make("section", { "aria-label": list.title }, make("h2", {}, list.title),
    make("ul", { id: list.section }, ...rows.map((one) => one.element)), make("p", { class: "note" }, note));
  element.hidden = !rows.length && !list.if_empty;
  return { rows, element };
}

function draw(focus = document.activeElement?.dataset.id) {
  const { page } = state, wanted = byId("filter").value.trim().toLowerCase();
  if (!page) return;
  const matching = (list) => list.rows.filter((row) => row.items.some((item) => item.toLowerCase().includes(wanted)));
  const none = `None is listed${wanted ? " with that item" : ""}. `;
  const filling = page.sessions < page.window ? ` The window is still filling: ${count(page.sessions)} of ${count(page.window)} sessions.` : "";
  byId("coverage").replaceChildren(`${page.caption}.`, make("span", { class: "warning" }, filling));
  const leading = page.lists.filter((list) => list.above_tabs).map((list) => leadingSection(list, matching(list), none));
  byId("leading").replaceChildren(...leading.map((one) => one.element));
  const tabs = page.lists.filter((list) => !list.above_tabs), tab = tabs.find((list) => list.title === state.tab) ?? tabs[0];
  const rows = matching(tab).slice(0, state.shown).map((row) => rowOf(tab, row));
  const drawn = [...leading.flatMap((one) => one.rows), ...rows];
  drawTabs(tabs, tab, matching);
  byId("patterns").replaceChildren(...rows.map((one) => one.element));
  byId("meaning").textContent = tab.meaning;
  byId("more").hidden = matching(tab).length <= state.shown;
  byId("patterns-note").replaceChildren(rows.length ? "" : none, make("span", { class: "warning" },
    tab.cut ? "This list was cut: more patterns qualify. Raise --max-patterns, or narrow the search with --containing." : ""));
  drawDetail((drawn.find((one) => one.id === state.chosen) ?? drawn[0])?.row);
  [...document.querySelectorAll("[data-id]")].find((element) => element.dataset.id === focus)?.focus({ preventScroll: true });
}

async function fetched(path) {
  const answer = await fetch(path);
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.json();
}

async function refresh() {
  const menu = byId("key"), versions = new Map(embedded ? embedded.map(([key]) => [key, ""]) : await fetched("keys"));
  if (menu.length !== versions.size) {
    const before = menu.value;
    menu.replaceChildren(...[...versions.keys()].map((key) => new Option(key, key, false, key === before)));
  }
  const key = menu.value, version = `${versions.get(key)} ${key}`;
  if (!versions.size) byId("coverage").textContent = "Waiting for the first snapshot.";
  if (!versions.size || version === state.version) return;
  const page = embedded ? new Map(embedded).get(key) : await fetched(`page?key=${encodeURIComponent(key)}`);
  if (key !== menu.value) return;
  Object.assign(state, { page, version });
  draw();
}

async function poll() {
  let status = state.paused ? "Paused" : "Live";
  if (!state.paused) await refresh().catch(() => { status = "Disconnected: this is the last snapshot received"; });
  if (byId("status").textContent !== status) byId("status").textContent = status;
  setTimeout(poll, POLL_MS);
}

byId("key").onchange = refresh;
byId("filter").oninput = () => draw();
byId("more").onclick = () => { state.shown += ROWS_AT_ONCE; draw(); };
byId("pause").hidden = Boolean(embedded);
byId("pause").onclick = () => {
  state.paused = !state.paused;
  byId("pause").setAttribute("aria-pressed", state.paused);
  byId("pause").textContent = state.paused ? "Resume" : "Pause";
};
(embedded ? refresh : poll)();
