// The graph of one pass. Each call of a module is a frame around its ops, or folded into one box.

const letterWidth = 9.7;
const lineHeight = 20;
const padding = 9;

function svg(tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function clipped(text) {
  const letters = [...text];
  return letters.length > 34 ? `${letters.slice(0, 33).join("")}…` : text;
}

class Graph {
  // `onChoose` is given a vertex that is clicked, and `onChange` is called after folding.
  constructor(story, chapter, onChoose, onChange) {
    Object.assign(this, { story, chapter, onChoose, onChange });
    this.paths = chapter.vertices.map((vertex) => this.pathTo(vertex.module));
    this.modules = new Set(this.paths.flat());
    this.foldToFit();
  }

  pathTo(module) {
    return module < 0 ? [] : [...this.pathTo(this.story.modules[module].parent), module];
  }

  // Folds the innermost modules, and then outer ones, until few boxes are left.
  foldToFit(mostBoxes = 12) {
    this.folded = new Set();
    const boxCount = () => new Set(this.paths.map((path, i) => path.find((m) => this.folded.has(m)) ?? -1 - i)).size;
    for (let limit = mostBoxes; boxCount() > limit; limit = 40) {
      const open = this.paths.map((path) => path.filter((module) => !this.folded.has(module)));
      const outer = new Set(open.flatMap((path) => path.slice(0, -1)));
      const innermost = open.flat().filter((module) => !outer.has(module));
      const isWholeModel = limit > mostBoxes && open.every((path) => path.length < 2);
      if (!innermost.length || isWholeModel) break;
      for (const module of innermost) this.folded.add(module);
    }
    this.draw();
  }

  unfoldAll() {
    this.folded.clear();
    this.draw();
  }

  toggle(module) {
    if (!this.folded.delete(module)) this.folded.add(module);
    this.draw();
    this.onChange();
  }

  titleOf(module) {
    const { name, type } = this.story.modules[module];
    return `${this.folded.has(module) ? "+" : "−"} ${name ? `${name}: ` : ""}${type}`;
  }

  brief(place, prefix = "") {
    if (place === null) return "";
    const picture = this.story.pictures[place];
    if (picture.isShort) return prefix + picture.text;
    return prefix + picture.shape.join("×") + (picture.shape.length === 1 ? " values" : "");
  }

  // The tree of frames and boxes. A box stands for a vertex, or for those of a folded module.
  gather() {
    const root = { children: [], links: [], ports: [], trail: [] };
    const frames = new Map();
    const add = (parent, item) => {
      parent.children.push(Object.assign(item, { parent, trail: [...parent.trail, item] }));
      return item;
    };
    this.boxOf = this.paths.map((path, vertex) => {
      let parent = root;
      for (const module of path) {
        const item = this.folded.has(module) ? { module, vertices: [] } : { module, children: [], links: [], ports: [] };
        if (!frames.has(module)) frames.set(module, add(parent, item));
        parent = frames.get(module);
        if (parent.vertices) break;
      }
      const box = parent.vertices ? parent : add(parent, { vertices: [] });
      box.vertices.push(vertex);
      return box;
    });
    // An arrow is laid out in the innermost frame that holds both of its ends.
    this.links = [];
    for (const arrow of this.chapter.arrows) {
      const [start, end] = [this.boxOf[arrow.from], this.boxOf[arrow.to]];
      if (start === end) continue;
      const level = start.trail.findIndex((item, i) => item !== end.trail[i]);
      const link = { arrow, start, end, from: start.trail[level], to: end.trail[level] };
      link.from.parent.links.push(link);
      this.links.push(link);
      // One that comes into a frame from outside gets a lane between the module's own weights.
      if (end === link.to || end === end.parent.children[0]) continue;
      link.port = { width: 4, height: 0, isLane: true };
      end.parent.ports.push(link.port);
      end.parent.links.push({ from: link.port, to: end });
    }
    return root;
  }

  measure(item) {
    if (item.vertices) {
      const vertex = this.chapter.vertices[item.vertices.at(-1)];
      const isFolded = item.module !== undefined;
      const title = isFolded ? this.titleOf(item.module) : vertex.name + (vertex.op && ` = ${vertex.op}`);
      const isBrief = vertex.gradient === null || this.story.pictures[vertex.gradient].isShort;
      // A large tensor's shape fits beside its name, and its gradient has the same.
      const [value, gradient] = [this.brief(vertex.value), isBrief ? this.brief(vertex.gradient, "grad ") : ""];
      const isSmall = vertex.value !== null && this.story.pictures[vertex.value].isShort;
      item.lines = isSmall && value.length + gradient.length > 20
        ? [[clipped(title), "", ""], ["", value, ""], ["", "", gradient]]
        : isSmall || title.length + value.length > 30
          ? [[clipped(title), "", ""], ["", value, gradient]]
          : [[clipped(title), value, gradient]];
      item.lines = item.lines.filter((parts) => parts.some(Boolean));
      const widest = Math.max(...item.lines.map((parts) => parts.filter(Boolean).join("  ").length));
      return Object.assign(item, { width: widest * letterWidth + 2 * padding, height: item.lines.length * lineHeight + 12 });
    }
    for (const child of item.children) this.measure(child);
    const inside = layOut([item.children[0], ...item.ports, ...item.children.slice(1)], item.links);
    const title = item.parent ? clipped(this.titleOf(item.module)) : "";
    item.width = Math.max(inside.width, title.length * letterWidth) + 2 * padding;
    item.inset = { x: (item.width - inside.width) / 2, y: padding + (title ? lineHeight : 0) };
    item.height = inside.height + item.inset.y + padding;
    return item;
  }

  drawBox(box) {
    const isFolded = box.module !== undefined;
    box.kind = isFolded ? "folded" : this.chapter.vertices[box.vertices[0]].kind;
    box.node = svg("g", { transform: `translate(${box.left} ${box.top})` });
    box.node.append(svg("rect", { width: box.width, height: box.height, rx: 8 }));
    box.lines.forEach((parts, row) => {
      const line = svg("text", { x: box.width / 2, y: 21 + row * lineHeight, "text-anchor": "middle" });
      ["name", "value", "gradient"].forEach((kind, i) => {
        if (parts[i]) line.append(svg("tspan", { class: kind }, (line.firstChild ? "  " : "") + parts[i]));
      });
      box.node.append(line);
    });
    box.node.onclick = () => (isFolded ? this.toggle(box.module) : this.onChoose(box.vertices[0]));
    this.boxes.push(box);
  }

  drawItem(item, left, top, frames) {
    Object.assign(item, { left, top });
    if (item.vertices) return this.drawBox(item);
    if (item.parent) {
      const frame = frames.appendChild(svg("g", { class: "module", transform: `translate(${left} ${top})` }));
      frame.append(svg("rect", { width: item.width, height: item.height, rx: 10 }));
      frame.append(svg("text", { x: padding, y: 19 }, clipped(this.titleOf(item.module))));
      frame.onclick = () => this.toggle(item.module);
    }
    for (const child of item.children) {
      this.drawItem(child, left + item.inset.x + child.x - child.width / 2, top + item.inset.y + child.y, frames);
    }
  }

  drawLink(link) {
    const { start, end, from, to } = link;
    const frame = from.parent;
    const middle = (box) => box.left + box.width / 2;
    // Arrows into one box come in side by side, each from its own direction.
    const [lastLane, itsFrame] = link.port ? [link.port, end.parent] : [link.lanes.at(-1), frame];
    const source = lastLane ? itsFrame.left + itsFrame.inset.x + lastLane.x : middle(start);
    const twins = this.links.filter((other) => other.start === start && other.end === end);
    const apart = (twins.indexOf(link) - (twins.length - 1) / 2) * Math.min(24, start.width / twins.length);
    const reach = end.width / 2 - 14;
    const entry = middle(end) + Math.max(-reach, Math.min(reach, (source - middle(end)) / 2)) + apart;
    const curve = (x0, y0, x1, y1) => `C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;

    let [x, y] = [middle(start) + apart, from.top + from.height];
    let path = `M${x} ${start.top + start.height}V${y + 4}`;
    const passThrough = (lane, holder, top) => {
      const [laneX, laneY] = [holder.left + holder.inset.x + lane.x, holder.top + holder.inset.y + lane.y];
      path += `${curve(x, y + 4, laneX, top ?? laneY)}V${laneY + lane.height + 4}`;
      [x, y] = [laneX, laneY + lane.height];
    };
    for (const lane of link.lanes) passThrough(lane, frame);
    const above = (item) => item.top - item.headroom - 7;
    if (link.port) passThrough(link.port, end.parent, above(to));
    link.node = svg("path", { d: `${path}${curve(x, y + 4, entry, above(link.port ? end : to))}V${end.top}` });
    return link.node;
  }

  draw() {
    const root = this.measure(this.gather());
    this.boxes = [];
    this.size = root;
    this.node = svg("svg", { viewBox: `0 0 ${root.width} ${root.height}`, role: "img", "aria-label": "The graph" });
    const head = svg("marker", { id: "head", viewBox: "0 0 10 10", refX: 8, refY: 5, markerUnits: "userSpaceOnUse",
                                 markerWidth: 13, markerHeight: 13, orient: "auto-start-reverse" });
    head.append(svg("path", { d: "M0 0L10 5L0 10z" }));
    const frames = svg("g");
    this.drawItem(root, 0, 0, frames);
    this.node.append(head, frames, ...this.links.map((link) => this.drawLink(link)), ...this.boxes.map((box) => box.node));
  }

  // Shows the graph as it is at the chapter's card `step`, as large as fits and never too small to read.
  show(step, holder) {
    const cards = this.chapter.cards.slice(0, step + 1);
    const verticesOf = (...kinds) => new Set(cards.filter((card) => kinds.includes(card.kind)).map((card) => card.vertex));
    const [computed, goneBack, card] = [verticesOf("forward"), verticesOf("backward", "leaf"), cards.at(-1)];
    const hasGradient = new Set([...goneBack, ...verticesOf("seed")]);
    for (const box of this.boxes) {
      const last = box.vertices.at(-1);
      const isDue = box.vertices.some((vertex) => computed.has(vertex)) || !["op", "folded"].includes(box.kind);
      const state = box.vertices.includes(card.vertex) ? "current" : isDue ? "" : "to-come";
      box.node.setAttribute("class", `box ${box.kind} ${state}`);
      for (const part of box.node.querySelectorAll(".value")) part.style.display = isDue ? "" : "none";
      for (const part of box.node.querySelectorAll(".gradient")) part.style.display = hasGradient.has(last) ? "" : "none";
    }
    for (const { arrow, node } of this.links) {
      const isTravelled = arrow.gradient !== null && goneBack.has(arrow.to);
      const isNow = arrow.to === card.vertex;
      const state = isTravelled ? (isNow ? "backward" : "travelled") : isNow && card.kind === "forward" ? "forward" : "";
      node.setAttribute("class", `arrow ${state}`);
    }

    if (holder.firstChild !== this.node) holder.replaceChildren(this.node);
    const textScale = parseFloat(getComputedStyle(holder).fontSize) / 16;
    const fitting = Math.min((holder.offsetWidth - 20) / this.size.width, (holder.offsetHeight - 8) / this.size.height);
    const scale = Math.max(0.72 * textScale, Math.min(fitting, 1.3 * textScale));
    this.node.setAttribute("width", this.size.width * scale);
    this.node.setAttribute("height", this.size.height * scale);
    this.boxOf[card.vertex]?.node.scrollIntoView({ block: "center", inline: "center" });
  }
}
