// Copy buttons, hints of what is out of sight, the choice of heat map, and the start.
for (const listing of all(".listing")) {
  const code = listing.querySelector("code"), copy = make("button", { type: "button", ariaLive: "polite" }, "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {  // A page that came over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  };
  listing.append(copy);
  if (listing.dataset.file) {
    const href = `data:text/plain;charset=utf-8,${encodeURIComponent(code.textContent)}`;
    const save = () => make("a", { href, download: listing.dataset.file }).click();
    listing.append(make("button", { type: "button", onclick: save }, "Save"));
  }
}

const hints = new WeakMap();
const overflows = new ResizeObserver((changes) => {
  const cut = changes.map(({ target }) => target.scrollWidth > target.clientWidth + 1);
  // Later, since a hint changes the size of the page that is being measured.
  requestAnimationFrame(() => changes.forEach(({ target }, at) => (hints.get(target).hidden = !cut[at])));
});

function watchOverflow(within) {
  for (const box of all(".scrolls", within)) {
    const words = `Scroll sideways for more${box.matches(".sheet") ? " columns" : ""} →`;
    hints.set(box, make("div", { className: "more", hidden: true }, words));
    (box.closest(".listing") ?? box).before(hints.get(box));
    overflows.observe(box);
  }
}

const maps = all('main [data-chart^="heatmap-"]');
if (maps.length > 1) {
  const buttons = maps.map((map) => make("button", { type: "button" }, map.dataset.chart.replace("heatmap-", "")));
  const choose = (chosen) => maps.forEach((map, at) => {
    buttons[at].ariaPressed = String(!map.classList.toggle("resting", at !== chosen));
  });
  buttons.forEach((button, at) => (button.onclick = () => choose(at)));
  maps[0].before(make("div", { className: "maps", role: "group", ariaLabel: "Heat map" }, ...buttons));
  choose(0);
}

// A jump to a section must not take the place of the view in the address.
for (const link of all("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = document.getElementById(link.hash.slice(1));
    Object.assign(section.querySelector("h2"), { tabIndex: -1 }).focus({ preventScroll: true });
    section.scrollIntoView();
  };
}

watchOverflow(document);
addEventListener("hashchange", () => view.show());
addEventListener("pageshow", () => view.show());
view.show();
