// The commonest items as a graph. It scales as a picture does, so it needs no measuring.
import { el, meter, named, note, visible } from "./elements.js";
import { count, percent } from "./format.js";
import { mapLayout } from "./layout.js";
import { redraw } from "./route.js";

const MAP_WIDTH = 1300, LINE_HEIGHT = 50, ROOT_WIDTH = 70, WIDEST_NODE = 210, LEAST_GAP = 50, THICKEST = 16, LETTER_WIDTH = 8;
let pointedAt = null;

/** Paths differ at their ends. */
function tailOf(item, most) {
  const letters = [...item];
  return letters.length > most ? `…${letters.slice(1 - most).join("").replace(/^[^/]+(?=\/.)/, "")}` : item;
}

/** From one node's right side to the other's left. */
function curve(from, to) {
  const reach = Math.min(Math.abs(to.left - from.right) / 2 + (to.left < from.right ? 60 : 0), 160);
  return `M${from.right} ${from.y}C${from.right + reach} ${from.y} ${to.left - reach} ${to.y} ${to.left} ${to.y}`;
}

function itemNode(row, letters, properties) {
  const [item] = row.items, leaving = row.exits / (row.visits || 1);
  const pointing = (at) => () => {
    pointedAt = at;
    redraw();
  };
  const events = { onPointerEnter: pointing(item), onFocus: pointing(item), onPointerLeave: pointing(null), onBlur: pointing(null) };
  return el("button.node", { key: item, title: visible(item), ...properties, ...events },
    named(tailOf(item, letters), "bdi.label"), el("span.quiet", `${count(row.count)} · ${percent(leaving)} leave`), meter(leaving));
}

export function flowMap(page, chosen, choose) {
  const { nodes, lines, columns, moves } = mapLayout(page), steps = page.funnels.rows[0]?.items ?? [];
  if (columns < 2) return null;
  const height = lines * LINE_HEIGHT, pitch = (MAP_WIDTH - ROOT_WIDTH) / (columns - 1), nodeWidth = Math.min(WIDEST_NODE, pitch - LEAST_GAP);
  const boxOf = ({ row, column, line }) => {
    const right = ROOT_WIDTH + column * pitch;
    return { left: row ? right - nodeWidth : 0, right, y: (line + 0.5) * LINE_HEIGHT };
  };
  const placed = (node) => {
    const { left, right, y } = boxOf(node);
    return { left: `${(100 * left) / MAP_WIDTH}%`, top: `${(100 * y) / height}%`, "--width": right - left };
  };
  const lit = moves.filter((move) => move.from.row?.items[0] === pointedAt), tree = moves.filter((move) => move.to.parent === move.from);
  const most = Math.max(...moves.map((move) => move.count));
  const paths = (some) => some.map((move) =>
    el("path", { d: curve(boxOf(move.from), boxOf(move.to)), "stroke-width": 1 + THICKEST * Math.sqrt(move.count / most) }));
  const style = { aspectRatio: `${MAP_WIDTH} / ${height}`, "--unit": `${100 / MAP_WIDTH}cqw` };
  return el("section.card.map", { "aria-label": "Map" }, el("h2", "How items lead to each other"),
    el("div.scroller", el("div.graph", { style, class: lit.length ? "pointed" : "" },
      el("svg", { viewBox: `0 0 ${MAP_WIDTH} ${height}`, "aria-hidden": true }, el("g.tree", paths(tree)), el("g.lit", paths(lit))),
      el("span.node.entry", { style: placed(nodes[0]) }, "Session starts"),
      nodes.slice(1).map(({ row }, at) => itemNode(row, Math.floor(nodeWidth / LETTER_WIDTH) - 1, {
        class: steps.includes(row.items[0]) ? "step" : "", "aria-pressed": row === chosen, style: placed(nodes[at + 1]), onClick: () => choose(row.items[0]),
      })),
      (lit.length ? lit : tree).map((move) => el("b.share", { style: placed(move.to) }, percent(move.share))))),
    note(`Each item stands once, after one that often leads to it. A line is one move, with the share of visits that make it. ${steps.length ? "The funnel's steps are blue. " : ""}` +
      "Point at an item for its other moves."));
}
