// The ontology's text enters the page through `element` alone, as text nodes. None of it is
// given to plotly, which would read it as markup.

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");
const chance = (score) => (score < 0.001 ? "< 0.001" : score.toFixed(3));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const note = (text) => element("p", { className: "note" }, text);

/** A line of a list of terms. With `onclick` it is a button. */
function row({ label, curie, detail, figure, onclick }) {
  const name = element(
    "span", {},
    element("b", { dir: "auto" }, label), " ",
    curie !== label && element("small", {}, curie),
    detail && element("small", { className: "detail", dir: "auto" }, detail),
  );
  const properties = { className: "row", onclick };
  return element(onclick ? "button" : "div", properties, name, element("small", {}, figure));
}

/** The line of a numbered term, which opens that term. */
function termRow(data, term, select, more = {}) {
  return row({ label: data.label[term], curie: data.curie[term], onclick: () => select(term), ...more });
}

/** A list that grows on request, so that thousands of rows cost nothing until they are wanted. */
function growingList(items, toRow, first) {
  const more = element("button", { className: "chip", onclick: () => grow(200) });
  const list = element("div", {}, more);
  let shown = 0;
  function grow(count) {
    more.before(...items.slice(shown, (shown += count)).map(toRow));
    more.textContent = `Show more (${counted(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  }
  grow(first);
  return list;
}

function press(buttons, pressed) {
  [...buttons].forEach((button, at) => button.setAttribute("aria-pressed", at === pressed));
}
