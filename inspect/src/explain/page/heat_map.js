// A tensor as a heat map: blue below zero, orange above, and magenta where it is not finite.

// Text only ever enters the page through here, as text.
function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function colourOf(value, largest, strongest) {
  if (!Number.isFinite(value)) return "rgb(240, 130, 240)";
  const share = largest > 0 ? (strongest * Math.abs(value)) / largest : 0;
  const hue = value < 0 ? [20, 100, 210] : [230, 100, 10];
  return `rgb(${hue.map((part) => Math.round(255 + (part - 255) * share))})`;
}

function planeAsTable(cells, { rows, columns }, largest) {
  const table = element("table");
  for (let row = 0; row < rows; ++row) {
    const line = table.insertRow();
    for (const cell of cells.slice(row * columns, (row + 1) * columns)) {
      line.appendChild(element("td", "", cell)).style.background = colourOf(Number(cell), largest, 0.55);
    }
  }
  return table;
}

function planeAsImage(cells, { planes, rows, columns }, largest) {
  const canvas = Object.assign(element("canvas"), { width: columns, height: rows });
  const pen = canvas.getContext("2d");
  cells.forEach((cell, i) => {
    pen.fillStyle = colourOf(Number(cell), largest, 1);
    pen.fillRect(i % columns, Math.floor(i / columns), 1, 1);
  });
  const side = Math.min(1, (planes > 4 ? 2 : planes > 1 ? 4 : 6) / rows, Math.min(14, 16 / planes) / columns);
  canvas.style.width = `${side * columns}rem`;
  canvas.style.height = `${side * rows}rem`;
  return canvas;
}

function heatMap(picture) {
  const cells = picture.cells ? picture.cells.split(" ") : [];
  const largest = Math.max(0, ...cells.map(Number).filter(Number.isFinite).map(Math.abs));
  const size = picture.rows * picture.columns;
  const draw = cells.length <= 24 && picture.columns <= 8 && picture.rows <= 8 ? planeAsTable : planeAsImage;
  const planes = element("div", "planes");
  for (let at = 0; at < cells.length; at += size) planes.append(draw(cells.slice(at, at + size), picture, largest));

  const count = picture.shape.reduce((product, length) => product * length, 1);
  const caption = [
    picture.isWhole && draw === planeAsTable ? picture.shape.length > 2 && `shape [${picture.shape.join(", ")}]` : picture.text,
    picture.dtype !== "float32" && picture.dtype,
    cells.length < count && `${cells.length} of ${count} drawn`,
  ].filter(Boolean);
  return caption.length ? [planes, element("p", "", caption.join("; "))] : [planes];
}
