// Unpacks the data, and joins the parts of the page.

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function main() {
  const data = await unpack(byId("data").textContent);
  data.numbers = new Map(data.iri.map((iri, term) => [iri, term]));
  const map = new TermMap(data, select);

  const welcome = [...byId("term").childNodes];
  // A CURIE makes the shorter address, unless two terms share it.
  const byCurie = new Map(data.curie.map((curie, term) => [curie, term]));
  const addressOf = (term) => (byCurie.get(data.curie[term]) === term ? data.curie : data.iri)[term];

  function select(term, options) {
    const hash = `#${new URLSearchParams({ term: addressOf(term) })}`.replaceAll("%3A", ":");
    // A page in a notebook's frame has no address that it may change.
    if (hash !== location.hash && window === top) history.pushState(null, "", hash);
    open(term, options);
  }

  function open(term, { stay = false } = {}) {
    showTerm(data, term, select);
    const marks = marksOf(data, term);
    const near = data.neighbours[term]?.slice(0, 5) ?? marks.map(([other]) => other);
    map.mark(marks, stay ? [] : [term, ...near]);
    if (stay) return;
    // The button that led here is gone, and in a narrow window the panel lies below the map.
    byId("term").querySelector("h2").focus({ preventScroll: true });
    byId("term").scrollIntoView({ block: "nearest" });
  }

  function followAddress() {
    const name = new URLSearchParams(location.hash.slice(1)).get("term");
    const term = byCurie.get(name) ?? data.numbers.get(name);
    if (term !== undefined) return open(term);
    byId("term").replaceChildren(...(name ? [note(`This page has no term ${name}.`)] : welcome));
    map.mark([], []);
  }

  await map.start();
  startSearch(data, select);
  listSuggestions(data, select);
  addEventListener("hashchange", followAddress);
  if (location.hash) followAddress();
  if (data.metrics) await drawMetrics(data.metrics);
  if (data.changes) {
    listChanges(data, select);
    await drawDrift(data.changes.histogram);
  }
  byId("status").hidden = true;
}

main().catch((error) => {
  byId("status").textContent = `This browser cannot show the map: ${error.message}`;
  throw error;
});
