// All of the suggestions in one list, the likeliest first.

function listSuggestions(data, select) {
  const rows = Object.entries(data.suggestions)
    .flatMap(([term, own]) => own.map((suggestion) => [Number(term), ...suggestion]))
    .sort((a, b) => b[2] - a[2]);
  const toRow = ([term, other, score, relation, evidence]) => termRow(data, term, select, {
    figure: chance(score),
    detail: `${relation || "→"} ${data.label[other]}${evidence && `: ${evidence}`}`,
  });
  byId("best").hidden = !rows.length;
  byId("best").append(element("div", { className: "list" }, growingList(rows, toRow, 50)));
}
