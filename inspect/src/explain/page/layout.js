// Places boxes in layers from top to bottom, so that every link points down.

const layerGap = 30;
const boxGap = 18;

// A box lies just above the first of those that it feeds, so a weight is next to its op.
function depthsOf(boxes, links) {
  const depths = new Map(boxes.map((box) => [box, 0]));
  for (let round = 0, changed = true; changed && round < boxes.length; ++round) {
    changed = false;
    for (const { from, to } of links.slice().reverse()) {
      if (depths.get(from) > depths.get(to)) continue;
      depths.set(from, depths.get(to) + 1);
      changed = true;
    }
  }
  return depths;
}

// Moves each box of a layer toward its neighbours, as far as the others let it.
function alignLayer(layer, neighboursOf, mayReorder) {
  for (const box of layer) {
    const near = neighboursOf(box);
    box.wanted = near.length ? near.reduce((sum, other) => sum + other.x, 0) / near.length : box.x;
  }
  if (mayReorder) layer.sort((a, b) => a.wanted - b.wanted);
  const runs = []; // of boxes that touch, each centred on what its boxes want
  for (const box of layer) {
    let run = { boxes: [box], width: box.width + boxGap, left: box.wanted - (box.width + boxGap) / 2 };
    while (runs.length && runs.at(-1).left + runs.at(-1).width > run.left) {
      const before = runs.pop();
      const boxes = before.boxes.concat(run.boxes);
      const lefts = before.left * before.boxes.length + (run.left - before.width) * run.boxes.length;
      run = { boxes, width: before.width + run.width, left: lefts / boxes.length };
    }
    runs.push(run);
  }
  for (const run of runs) {
    let left = run.left;
    for (const box of run.boxes) {
      box.x = left + (box.width + boxGap) / 2;
      left += box.width + boxGap;
    }
  }
}

// Gives each box the x of its middle and the y of its top, and each link the narrow `lanes` by which it
// crosses other layers. Returns the size of the whole.
function layOut(boxes, links) {
  const depths = depthsOf(boxes, links);
  const layers = [];
  const enter = (box, depth) => {
    (layers[depth] ??= []).push(Object.assign(box, { x: 0, above: [], below: [] }));
    return box;
  };
  for (const box of boxes) enter(box, depths.get(box));
  const lanesFrom = new Map(); // links from one box share lanes, or a weight used at every step fills the page
  for (const link of links) {
    if (!lanesFrom.has(link.from)) lanesFrom.set(link.from, []);
    const shared = lanesFrom.get(link.from);
    link.lanes = [];
    for (let depth = depths.get(link.from) - 1; depth > depths.get(link.to); --depth) {
      link.lanes.push((shared[depth] ??= enter({ width: 4, height: 0, isLane: true }, depth)));
    }
    const path = [link.from, ...link.lanes, link.to];
    for (let i = 1; i < path.length; ++i) {
      if (path[i].above.includes(path[i - 1])) continue;
      path[i].above.push(path[i - 1]);
      path[i - 1].below.push(path[i]);
    }
  }

  const downward = layers.slice().reverse();
  for (let round = 0; round < 4; ++round) {
    for (const layer of layers) alignLayer(layer, (box) => box.below, round < 3);
    for (const layer of downward) alignLayer(layer, (box) => box.above, round < 2);
  }
  for (const layer of layers) alignLayer(layer, (box) => box.below, false);

  const all = layers.flat();
  const left = all.reduce((least, box) => Math.min(least, box.x - box.width / 2), Infinity);
  let width = 0;
  let top = 0;
  for (const layer of downward) {
    const height = Math.max(...layer.map((box) => box.height));
    for (const box of layer) {
      if (box.isLane) box.height = height;
      box.x -= left;
      box.y = top + height - box.height;
      box.headroom = box.y - top; // beside a taller box
      width = Math.max(width, box.x + box.width / 2);
    }
    top += height + layerGap;
  }
  return { width, height: top - layerGap };
}
