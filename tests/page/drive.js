// Appended to a page of `reel explain`, this uses it as a reader does, and leaves its verdict in the title.

{
  const one = (selector) => document.querySelector(selector);
  const count = (selector) => document.querySelectorAll(selector).length;
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const view = () => ["#position", "#card", ".box.current", "#source .current"].map((s) => one(s)?.textContent).join("|");
  const expect = (isSo, what) => {
    if (!isSo) throw new Error(`${what}, at ${one("#position").textContent}`);
  };

  expect(one("#back").disabled && one("#position").textContent.includes("Forward 1 of"), "it opens at the start");
  const views = [view()];
  let heatMaps = 0;
  while (!one("#next").disabled) {
    const position = one("#position").textContent;
    expect(count(".box.current") === 1, "one node is highlighted");
    if (/(Forward|Backward) \d/.test(position)) expect(count("#source .current") > 0, "its line is highlighted");
    if (/Backward \d/.test(position)) expect(one("#rule").textContent && one("#worked").textContent, "its rule is shown");
    heatMaps += count("#card table, #card canvas, #card svg");
    if (views.length % 2) one("#next").click();
    else press("ArrowRight");
    expect(view() !== views.at(-1), "a step changes the view");
    views.push(view());
  }
  expect(one("#position").textContent === "Check" && views.length > 8, "it ends with the check");
  expect(heatMaps > 0, "values are drawn");

  for (let step = views.length - 2; step >= 0; --step) {
    if (step % 2) one("#back").click();
    else press("ArrowLeft");
    expect(view() === views[step], "going back shows the same");
  }
  press("End");
  expect(view() === views.at(-1), "End goes to the last step");
  press("Home");
  expect(view() === views[0], "Home goes to the first");

  const boxesAreApart = () => {
    const boxes = [...document.querySelectorAll(".box rect")].map((rect) => rect.getBoundingClientRect());
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return boxes.every((box, i) => box.width > 0 && !boxes.slice(0, i).some((other) => meet(box, other)));
  };
  expect(boxesAreApart(), "no boxes overlap");
  expect(one("#folding").hidden === !one("#source").textContent.includes("nn."), "only modules can be folded");
  if (!one("#folding").hidden) {
    const folded = count(".box");
    expect(count(".box.folded") > 0, "modules start folded");
    one(".box.folded").dispatchEvent(new MouseEvent("click"));
    expect(count(".box") > folded, "a click opens a module");
    one("#unfold").click();
    expect(count(".box.folded") === 0 && boxesAreApart(), "all modules open");
    one("#fold").click();
    expect(count(".box") <= folded, "they fold again");
  }
  expect(count("img, [src], [href^='http']") === 0, "the page holds no markup of the program's, and needs no other file");
  document.title = "All checks passed";
}
