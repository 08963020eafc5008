// What the reader has chosen. It lives in the address alone, so Back and a link both restore it.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const view = {
  watchers: [],
  // The keys are filter, verdict, sort, row and with.
  get(key) {
    return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
  },
  // A change that is `passing`, such as a letter typed, makes no step for Back.
  set(changes, { passing = false } = {}) {
    const entries = new Map([...new URLSearchParams(location.hash.slice(1)), ...Object.entries(changes)]);
    const chosen = new URLSearchParams([...entries].filter(([, value]) => value));
    const address = `#${chosen.toString().replaceAll("%2F", "/")}`;
    if (address === (location.hash || "#")) return;
    history[passing ? "replaceState" : "pushState"](null, "", address);
    this.show();
  },
  show() {
    for (const watcher of this.watchers) watcher();
  },
};
