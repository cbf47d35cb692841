// The lists of what a refresh changed.

/** What a row of the changes says of its term's past, or of what replaces it. */
function pastOf(data, { oldLabel, replacedBy, parents }) {
  const nameOf = (iri) => data.label[data.numbers.get(iri)] ?? iri;
  const namesOf = (iris) => iris.map(nameOf).join(", ") || "no parent";
  return oldLabel ? `was: ${oldLabel}`
    : parents ? `from ${namesOf(parents[0])} to ${namesOf(parents[1])}`
    : replacedBy.length && `replaced by: ${namesOf(replacedBy)}`;
}

function listChanges(data, select) {
  const { kinds } = data.changes;
  const list = element("div", { className: "list" });
  const toRow = ({ iri, curie, label, drift, ...more }) => row({
    label, curie, figure: drift?.toFixed(4), detail: pastOf(data, more),
    onclick: data.numbers.has(iri) ? () => select(data.numbers.get(iri)) : null,
  });
  const chips = kinds.map(({ kind, count }, at) =>
    element("button", { className: "chip", onclick: () => show(at) }, `${counted(count)} ${kind}`));
  function show(at) {
    const { rows, count } = kinds[at];
    const remarks = [
      rows[0].drift !== null && "By drift, the largest first.",
      rows.length < count && `The first ${counted(rows.length)} are listed; the version's changes/ holds them all.`,
    ];
    press(chips, at);
    list.replaceChildren(note(remarks.filter(Boolean).join(" ")), growingList(rows, toRow, 50));
    list.scrollTop = 0;
  }
  byId("changes").append(...chips, list);
  show(0);
}
