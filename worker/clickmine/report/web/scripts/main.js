// Drawing the page whenever anything changes. Preact changes only what differs, so elements keep their place.
import { visible } from "./elements.js";
import { chosenKey, follow, isLive, report } from "./feed.js";
import { keyName } from "./keys.js";
import { onRedraw, route } from "./route.js";
import { onPaper, onScreen } from "./views.js";

let revealed = null;

/** Brings a newly chosen row into view with its chart. New figures never scroll the page. */
function reveal(hasArrived) {
  const place = JSON.stringify([route.tab, route.row, route.item]);
  if (place === revealed && !hasArrived) return;
  revealed = place;
  const target = document.querySelector(route.tab === "flow" && route.item !== null ? "#screen .around h2" : "#screen [data-chosen]");
  const fits = target?.offsetHeight < innerHeight;
  (fits ? target : target?.querySelector(".detail"))?.scrollIntoView({ block: "nearest" });
}

function draw(hasArrived) {
  const focused = document.activeElement;
  preact.render(onScreen(), document.getElementById("screen"));
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true }); // its row moved
  document.title = visible([chosenKey() !== null && keyName(chosenKey()), report.source, "clickmine"].filter(Boolean).join(" · "));
  reveal(hasArrived);
}

/** The whole report is long, so it is drawn only to be printed. */
const drawPaper = (isPrinting) => preact.render(isPrinting ? onPaper() : null, document.getElementById("paper"));

const printing = matchMedia("print");
addEventListener("beforeprint", () => drawPaper(true));
addEventListener("afterprint", () => drawPaper(printing.matches));
printing.addEventListener("change", () => drawPaper(printing.matches));
drawPaper(printing.matches);

onRedraw(draw);
draw(true);
if (isLive) follow();
