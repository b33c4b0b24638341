// Choosing rows by an item or by a typed pattern, such as `cart !checkout` or `'Product Added' !paid`.

const WORD = /(!?)((?:[^\s'"\\]|\\.|'[^']*'?|"(?:[^"\\]|\\.)*"?)*)/gs; // a quote may still be open
const QUOTED = /'([^']*)'?|"((?:[^"\\]|\\.)*)"?|\\(.)/gs;

const unquoted = (word) => word.replace(QUOTED, (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\(["\\])/g, "$1"));

function typedSteps(text, items) {
  const whole = text.replace(/^!/, "");
  const isOneItem = items.includes(text) || (/\s|['"\\]/.test(whole) && items.some((item) => item.includes(whole)));
  if (isOneItem) return [items.includes(text) ? { word: text, absent: false } : { word: whole, absent: whole !== text }];
  const steps = [...text.matchAll(WORD)].map(([, mark, word]) => ({ word: unquoted(word), absent: mark === "!" }));
  return steps.filter(({ word, absent }) => word || absent);
}

/**
 * A word that is a whole item means that item, and any other word means each item that contains it. Case is ignored.
 * A row matches if it has the steps in order, with any others between. A lone word also matches an absent step.
 * Gives a function of a row: 0 for no match, 1 for a match, and 2 if the row is just that pattern.
 */
export function matcher(text, lists) {
  if (!text?.trim()) return () => 1;
  const items = [...new Set(lists.flatMap((list) => list.rows.flatMap((row) => row.items)))].map((item) => item.toLowerCase());
  const steps = typedSteps(text.trim().toLowerCase(), items).map((step) => ({ ...step, isWhole: items.includes(step.word) }));
  const fits = ({ word, absent, isWhole }, row, place) => {
    const item = row.items[place].toLowerCase(), isAbsent = row.absent.includes(place);
    return (isWhole ? item === word : item.includes(word)) && (absent === isAbsent || (steps.length === 1 && !absent));
  };
  return (row) => {
    let left = row.items.map((_, place) => place);
    for (const step of steps) {
      const found = left.find((place) => fits(step, row, place));
      if (found === undefined) return 0;
      left = left.filter((place) => (row.unordered ? place !== found : place > found));
    }
    return row.items.length === steps.length ? 2 : 1;
  };
}
