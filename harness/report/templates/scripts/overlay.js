// Lays two rows' charts over one another, on the longer x axis and the taller y axis of the two.
const OVERLAID = [{ ink: "var(--blue)", dash: "" }, { ink: "var(--orange)", dash: "7 2.5" }];

function overlay(figures, names) {
  const reach = (within) => within.querySelector(".line").viewBox.baseVal;
  const longer = reach(figures[0]).width >= reach(figures[1]).width ? figures[0] : figures[1];
  const merged = longer.cloneNode(true);
  const plots = figures.map((figure) => all(".plot", figure));
  all(".plot", merged).forEach((plot, at) => {
    const pair = plots.map((own) => own[at]);
    const taller = reach(pair[0]).height >= reach(pair[1]).height ? pair[0] : pair[1];
    const box = `0 ${reach(taller).y} ${reach(longer).width} ${reach(taller).height}`;
    for (const layer of [".y-axis", ".limits"]) {
      plot.querySelector(layer).replaceWith(taller.querySelector(layer).cloneNode(true));
    }
    for (const own of all(".line, .guides", plot)) own.remove();
    pair.forEach((source, side) => {
      const line = all(".line", source).pop().cloneNode(true);
      line.setAttribute("viewBox", box);
      line.dataset.label = names[side];
      for (const piece of line.children) paint(piece, side);
      plot.querySelector(".limits").before(line);
    });
  });
  const keys = figures.map((figure) => figure.querySelector(".keys li").cloneNode(true));
  keys.forEach((key, side) => paint(key.querySelector("line"), side));
  merged.querySelector(".keys").replaceChildren(...keys);
  const lefts = figures.map((figure) => figure.style.getPropertyValue("--left"));
  merged.style.setProperty("--left", `max(${lefts.join(",")})`);
  return merged;
}

function paint(stroke, side) {
  Object.assign(stroke.style, { stroke: OVERLAID[side].ink, strokeDasharray: OVERLAID[side].dash });
}
