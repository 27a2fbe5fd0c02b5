// Steps through the story's cards, and keeps the graph and the source beside the current one.

const byId = (id) => document.getElementById(id);
const story = JSON.parse(byId("story").textContent);
const steps = story.chapters.flatMap((chapter) => chapter.cards.map((card, place) => ({ chapter, card, place })));
const graphs = new Map();
let current = 0;

function graphOf(chapter) {
  if (!graphs.has(chapter)) graphs.set(chapter, new Graph(story, chapter, goToVertex, () => go(current)));
  return graphs.get(chapter);
}

// To the vertex's card in the direction that is being shown, if it has one.
function goToVertex(vertex) {
  const { chapter, card } = steps[current];
  const own = steps.filter((step) => step.chapter === chapter && step.card.vertex === vertex);
  if (own.length) go(steps.indexOf(card.kind === "forward" ? own[0] : own.at(-1)));
}

function listSource() {
  return story.lines.map((line, i) => {
    const before = story.lines[i - 1];
    if (line.file !== (before?.file ?? "")) byId("source").append(element("div", "file", line.file));
    else if (before && before.number + 1 !== line.number) byId("source").append(element("div", "file", "…"));
    const node = byId("source").appendChild(element("div"));
    node.append(element("span", "", line.number), line.text);
    return node;
  });
}

function showCard(card) {
  const rows = element("div", "rows");
  for (const row of card.rows) {
    const startsLeaf = card.kind === "check" && !row.label.startsWith(" ");
    if (startsLeaf && rows.firstChild) rows.append(element("div", "break"));
    const node = rows.appendChild(element("div", row.isGradient ? "row is-gradient" : "row"));
    node.append(element("h2", "", row.label));
    node.append(...(row.picture === null ? [element("p", "words", row.words)] : heatMap(story.pictures[row.picture])));
    if (row.remark) node.append(element("p", "remark", row.remark));
  }
  const lines = ["place", "rule", "worked"].filter((id) => card[id]);
  byId("card").replaceChildren(element("h1", "", card.title),
                               ...lines.map((id) => Object.assign(element("p", "", id === "worked" ? card[id].replaceAll("; ", ";\n") : card[id]), { id })), rows);
  byId("card").scrollTop = 0;
}

function positionOf({ chapter, card }) {
  if (card.kind === "check") return "Check";
  const isForward = card.kind === "forward";
  const alike = chapter.cards.filter((other) => (isForward ? ["forward"] : ["backward", "leaf"]).includes(other.kind));
  const where = card.kind === "seed" ? "Backward starts" : `${isForward ? "Forward" : "Backward"} ${alike.indexOf(card) + 1} of ${alike.length}`;
  return story.chapters.length > 1 ? `Pass ${chapter.number}: ${where}` : where;
}

function go(wanted) {
  current = Math.max(0, Math.min(steps.length - 1, wanted));
  const { chapter, card, place } = steps[current];
  const graph = graphOf(chapter);
  document.body.className = card.kind === "forward" ? "" : "going-back";
  byId("position").textContent = positionOf(steps[current]);
  byId("slider").value = current;
  byId("first").disabled = byId("back").disabled = current === 0;
  byId("last").disabled = byId("next").disabled = current === steps.length - 1;
  byId("notes").textContent = [chapter.cut, ...story.notes].filter(Boolean).join("\n");
  byId("notes").hidden = !byId("notes").textContent;
  byId("folding").hidden = graph.modules.size === 0;
  sourceLines.forEach((node, i) => node.classList.toggle("current", card.line >= 0 && i >= card.line && i < card.line + card.lineCount));
  sourceLines[card.line]?.scrollIntoView({ block: "center" });
  showCard(card);
  graph.show(place, byId("graph"));
}

const sourceLines = listSource();
byId("source").hidden = sourceLines.length === 0;
byId("slider").max = steps.length - 1;
byId("slider").oninput = (event) => go(Number(event.target.value));

const moves = { first: () => 0, back: () => current - 1, next: () => current + 1, last: () => steps.length };
for (const [id, move] of Object.entries(moves)) byId(id).onclick = () => go(move());
// A presenter's clicker sends Page Up and Page Down.
const keys = { Home: "first", ArrowLeft: "back", ArrowUp: "back", PageUp: "back",
               End: "last", ArrowRight: "next", ArrowDown: "next", PageDown: "next" };
document.addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(moves[keys[event.key]]());
});
byId("unfold").onclick = () => (graphOf(steps[current].chapter).unfoldAll(), go(current));
byId("fold").onclick = () => (graphOf(steps[current].chapter).foldToFit(0), go(current));

// page.html#7 opens at the seventh step.
const stepInAddress = () => (parseInt(location.hash.slice(1), 10) || 1) - 1;
addEventListener("hashchange", () => go(stepInAddress()));
addEventListener("resize", () => go(current));
go(stepInAddress());
