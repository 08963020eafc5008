// Says what is under the pointer: a mark's row and figures, or each line's value at that time.
const tip = document.getElementById("tip");
const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" }).format;
const tipLine = (...parts) => make("div", {}, ...parts.map((part) => make("span", {}, part)));

function aboutMark(mark) {
  const lines = mark.dataset.tip ? [tipLine(mark.dataset.tip)] : [];
  const row = results.get(mark.dataset.row);
  if (!row) return lines;
  const verdict = make("span", { className: `verdict ${row.verdict}` }, row.fields.verdict.shown);
  const figures = columns.slice(columns.indexOf("verdict") + 1);
  return [
    tipLine(make("b", {}, row.title + (row.tag && ` (${row.tag})`)), verdict),
    ...lines,
    ...figures.map((label) => tipLine(label, row.fields[fieldName(label)].text)),
  ];
}

function aboutMoment(plot, clientX) {
  const edges = plot.getBoundingClientRect(), share = (clientX - edges.left) / edges.width;
  const box = plot.querySelector("[data-label]").viewBox.baseVal, x = box.x + share * box.width;
  const lines = [tipLine(make("b", {}, `At ${figure(x)} ${plot.dataset.xUnit}`))];
  for (const each of all(".plot", plot.closest("figure"))) {
    const title = each.previousElementSibling?.textContent ?? "";
    const drawn = all("[data-label]", each);
    if (drawn.length > 1) lines.push(tipLine(make("b", {}, title)));
    for (const line of drawn) {
      const value = valueAt(line, x), label = drawn.length > 1 ? line.dataset.label : make("b", {}, title);
      lines.push(tipLine(label, value === undefined ? "-" : `${figure(value)} ${each.dataset.yUnit}`));
    }
    const cursor = make("div", { className: "cursor" });
    const own = each.getBoundingClientRect(), panel = each.parentElement.getBoundingClientRect();
    cursor.style.cssText = `left:${clientX - panel.left}px;top:${own.top - panel.top}px;height:${own.height}px`;
    each.after(cursor);
  }
  return lines;
}

// That of the nearest point, unless the line has a gap there or has ended.
function valueAt(line, x) {
  const inside = (piece) => (piece.style.fill === "none" ? [...piece.points] : [...piece.points].slice(1, -1));
  const points = [...line.children].flatMap(inside);
  const away = (point) => Math.abs(point.x - x);
  const nearest = points.reduce((best, point) => (away(point) < away(best) ? point : best), points[0]);
  const steps = points.slice(1).map((point, at) => point.x - points[at].x).filter((step) => step > 0);
  return nearest && away(nearest) <= Math.min(...steps) ? nearest.y : undefined;
}

function point(event) {
  hideTip();
  const plot = event.target.closest?.(".plot"), mark = event.target.closest?.(".plot :is(a, [data-tip])");
  const timed = plot?.querySelector("[data-label]");
  const lines = mark ? aboutMark(mark) : timed ? aboutMoment(plot, event.clientX) : [];
  if (!lines.length) return;
  tip.replaceChildren(...lines);
  (dialog.contains(plot) ? dialog : document.body).append(tip);
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(4, at + 16 + size > room ? at - 16 - size : at + 16);
  tip.style.left = "0";
  tip.style.left = `${beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth)}px`;
  tip.style.top = `${beside(event.clientY, tip.offsetHeight, innerHeight)}px`;
}

function hideTip() {
  tip.hidden = true;
  for (const cursor of all(".cursor")) cursor.remove();
}

addEventListener("pointermove", point);
addEventListener("pointerdown", point);
addEventListener("wheel", hideTip, { passive: true });
addEventListener("pointercancel", hideTip);
view.watchers.push(hideTip);
