// Where the commonest items stand on the map. A node is `{row, parent, children, column, line}`; the root has no row.

const MOST_NODES = 20, MOST_COLUMNS = 8;

/** The funnel's steps, and the items with the most sessions. */
function mappedRows(page) {
  const isStep = (row) => page.funnels.rows[0]?.items.includes(row.items[0]) ?? false;
  return page.flow.rows.toSorted((one, other) => isStep(other) - isStep(one)).slice(0, MOST_NODES);
}

/** Each is `{from, to, count, share}`, and the likeliest come first. */
function movesAmong(root, nodes, sessions) {
  const countIn = (neighbours, node) => neighbours.find(({ item }) => item === node.row.items[0])?.count;
  const between = (from, to) => (from === root ? to.row.entries : (countIn(from.row.after, to) ?? countIn(to.row.before, from)));
  return [root, ...nodes].flatMap((from) => nodes.map((to) => ({ from, to, count: between(from, to) })))
    .filter((move) => move.count)
    .map((move) => ({ ...move, share: move.count / (move.from.row?.visits ?? sessions) }))
    .sort((one, other) => other.share - one.share);
}

/** Each leaf gets a line of its own, and a parent the middle of its children's. Gives the next free line. */
function placeLines(node, first) {
  const next = node.children.reduce((line, child) => placeLines(child, line), first);
  node.line = node.children.length ? (node.children[0].line + node.children.at(-1).line) / 2 : first;
  return Math.max(next, first + 1);
}

/** A tree grows from the session's start, always by the likeliest move to a new item. By counts, all would hang from one hub. */
export function mapLayout(page) {
  const root = { column: 0, children: [] }, nodes = [root];
  const moves = movesAmong(root, mappedRows(page).map((row) => ({ row, children: [] })), page.window.sessions);
  const nextMove = () => moves.find(({ from, to }) => from.column < MOST_COLUMNS - 1 && !to.parent);
  for (let move = nextMove(); move; move = nextMove()) {
    nodes.push(Object.assign(move.to, { parent: move.from, column: move.from.column + 1 }));
    move.from.children.push(move.to);
  }
  const columns = 1 + Math.max(...nodes.map((node) => node.column));
  return { nodes, columns, lines: placeLines(root, 0), moves: moves.filter(({ from, to }) => nodes.includes(from) && to.parent) };
}
