// The panel about one term.

function showTerm(data, term, select) {
  const link = (other, more) => termRow(data, other, select, more);
  const part = (title, ring, ...content) => element(
    "div", { id: title.toLowerCase().replaceAll(" ", "-") },
    element("h3", {}, title, ring && element("span", { className: `ring ${ring}` })), ...content,
  );
  const links = (title, ring, terms) =>
    terms?.length && part(title, ring, growingList(terms, (other) => link(other), 10));
  const words = (title, texts) =>
    texts && part(title, "", ...texts.flatMap((text, at) => [at && " · ", element("bdi", {}, text)]));

  const isOnMap = term < data.x.length;
  const drift = data.changes?.drift[term];
  const changes = (data.changes?.kinds ?? [])
    .map(({ kind, rows }) => ({ kind, listed: rows.find(({ iri }) => iri === data.iri[term]) }))
    .filter(({ kind, listed }) => listed || data.changes.termsOf[kind].includes(term));
  const past = changes.map(({ listed }) => listed && pastOf(data, listed)).filter(Boolean);
  const facts = [
    data.kind[term] === "new term" ? null : data.curie[term], data.kind[term],
    ...changes.map(({ kind }) => kind), drift != null && `drift ${drift.toFixed(4)}`,
  ];
  const children = Object.keys(data.parents).map(Number).filter((it) => data.parents[it].includes(term));
  const neighbours = (data.neighbours[term] ?? []).map((other, at) =>
    link(other, { figure: data.cosines[term][at].toFixed(3) }));
  const suggestions = (data.suggestions[term] ?? []).map(([other, score, relation, evidence]) =>
    link(other, { figure: chance(score), detail: [relation, evidence].filter(Boolean).join(": ") }));
  if (!suggestions.length) {
    suggestions.push(data.hasSuggestions ? note("None for this term.") : byId("no-suggestions").content.cloneNode(true));
  }

  byId("term").replaceChildren(element(
    "div", {},
    element("h2", { dir: "auto", tabIndex: -1 }, data.label[term]),
    note(facts.filter(Boolean).join(" · ")),
    !isOnMap && note("Not on the map: it has no vector, or is outside the sample."),
    ...(data.definitions[term] ?? []).map((text) => element("p", { dir: "auto" }, text)),
    past.length && words("Since the last version", past),
    links(data.kind[term] === "individual" ? "Types" : "Parents", "parent", data.parents[term]),
    links("Defined as a kind of", "", data.genus[term]),
    links("Equivalent to", "", data.equivalents[term]),
    neighbours.length && part("Neighbours", "neighbour", ...neighbours),
    part("Suggestions", "suggested", ...suggestions),
    links("Children", "", children),
    words("Synonyms", data.synonyms[term]),
    words("Alternative ids", data.aliases[term]),
    data.kind[term] !== "new term" && words("IRI", [data.iri[term]]),
  ));
  byId("term").scrollTop = 0;
}

/** What the map rings for a term, as [term, style]. A term in two roles keeps the first. */
function marksOf(data, term) {
  const marks = [
    [term, "chosen"],
    ...(data.parents[term] ?? []).map((other) => [other, "parent"]),
    ...(data.suggestions[term] ?? []).map(([other]) => [other, "suggested"]),
    ...(data.neighbours[term] ?? []).map((other) => [other, "neighbour"]),
  ];
  return marks.filter(([other], at) => marks.findIndex(([first]) => first === other) === at);
}
