// Finding terms by label, CURIE, IRI, synonym or alternative id.

const folded = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/[\s_:,\p{Pd}]+/gu, " ").trim();

/** Every name of every term. `via` says why a name that the list does not show has matched. */
function searchIndex(data) {
  return data.label.flatMap((label, term) => {
    const entry = (text, via) => ({ term, text, via, key: folded(text) });
    return [
      entry(label),
      entry(data.curie[term]),
      ...(data.synonyms[term] ?? []).map((text) => entry(text, "synonym")),
      ...(data.aliases[term] ?? []).map((text) => entry(text, "alternative id")),
    ];
  });
}

/** Each term's best match: whole names, then beginnings, then names with all the words. */
function matches(index, query) {
  const wanted = folded(query);
  const words = wanted.split(" ");
  const best = new Map();
  for (const entry of index) {
    if (!words.every((word) => entry.key.includes(word))) continue;
    const fit = entry.key === wanted ? 0 : entry.key.startsWith(wanted) ? 1 : 2;
    const cost = (2 * fit + (entry.via ? 1 : 0)) * 1e6 + entry.key.length;
    if (cost < (best.get(entry.term)?.cost ?? Infinity)) best.set(entry.term, { entry, cost });
  }
  return [...best.values()].sort((a, b) => a.cost - b.cost).map(({ entry }) => entry);
}

function startSearch(data, select) {
  const [input, results] = [byId("search"), byId("results")];
  let index;
  const choose = (term) => {
    results.hidden = true;
    select(term);
  };
  input.oninput = input.onfocus = () => {
    index ??= searchIndex(data);
    const query = input.value.trim();
    results.hidden = !query;
    if (!query) return;
    const term = data.numbers.get(query.replace(/^<(.*)>$/, "$1"));
    const found = term === undefined ? matches(index, query) : [{ term }];
    const scope = data.total > data.x.length ? " in the sample" : "";
    const toRow = ({ term, text, via }) => termRow(data, term, choose, { detail: via && `${via}: ${text}` });
    results.replaceChildren(
      note(`${counted(found.length)} ${found.length === 1 ? "match" : "matches"}${scope}`),
      growingList(found, toRow, 20),
    );
  };
  byId("finder").onkeydown = (event) => {
    if (event.key === "Escape") results.hidden = true;
    if (results.hidden) return;
    const stops = [input, ...results.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && event.target === input) stops[1]?.click();
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    }
  };
  document.addEventListener("pointerdown", ({ target }) => {
    if (!byId("finder").contains(target)) results.hidden = true;
  });
}
