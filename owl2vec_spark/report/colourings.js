// The ways to colour the map. Each is a list of groups: {label, colour, terms, isBackground}.

const PALETTE = [
  "#3b6fd4", "#f08c1a", "#2ca358", "#dc3b47", "#9560cf", "#1fb8cd",
  "#ee7fbf", "#8c5a3c", "#b5bd22", "#1d3b73", "#0b6b5d", "#96195f",
];
const GREY = "#b4bbc5";
const ELSEWHERE = -1;
const ORPHAN = -2;

function colourings(data) {
  const all = data.x.map((_, term) => term);
  const group = (label, colour, holds) =>
    ({ label, colour, terms: all.filter(holds), isBackground: colour === GREY });
  const ways = {
    branch: [
      ...data.branches.map(({ label, isRest }, at) =>
        group(isRest ? `rest of ${label}` : label, PALETTE[at], (term) => data.branch[term] === at)),
      { ...group("elsewhere", "#7c8591", (term) => data.branch[term] === ELSEWHERE), isBackground: true },
      group("no parent or child", GREY, (term) => data.branch[term] === ORPHAN),
    ],
  };
  if (data.changes) {
    const { termsOf, drift, histogram } = data.changes;
    const colours = { added: PALETTE[2], relabelled: PALETTE[4], moved: PALETTE[3], edited: PALETTE[1], unchanged: GREY };
    ways.change = Object.entries(colours).map(([kind, colour]) =>
      ({ label: kind, colour, terms: termsOf[kind], isBackground: colour === GREY }));
    if (histogram) {
      const ramp = [GREY, "#f2cf63", "#f08c1a", "#dc3b47", "#6b0f45"];
      ways.drift = [
        ...histogram.bins.map((label, at) => group(label, ramp[at], (term) => histogram.ofTerm[term] === at)),
        group("added", PALETTE[2], (term) => drift[term] === null),
      ];
    }
  }
  return Object.fromEntries(
    Object.entries(ways).map(([name, groups]) => [name, groups.filter(({ terms }) => terms.length)]),
  );
}
