// plotly draws the dots. Names and rings lie over them as HTML, so that choosing a term does not
// send tens of thousands of points to the graphics card again.

const MOST_NAMES = 45;

class TermMap {
  constructor(data, select) {
    Object.assign(this, { data, select, plot: byId("map"), ways: colourings(data), marks: [] });
    this.type = document.createElement("canvas").getContext("webgl") ? "scattergl" : "scatter";
    // The terms with most below them are named first.
    this.byImportance = data.x.map((_, term) => term).sort((a, b) => data.size[b] - data.size[a]);
    this.ranges = this.rangesAround(this.byImportance);
    this.fullWidth = this.width;
  }

  /** In pixels. A hidden page has no size, which plotly refuses. */
  get frame() {
    return { width: this.plot.clientWidth || 600, height: this.plot.clientHeight || 400 };
  }

  get width() {
    return this.ranges.x[1] - this.ranges.x[0];
  }

  get dotSize() {
    const inView = this.data.x.length * Math.min(1, this.width / this.fullWidth) ** 2;
    const room = Math.sqrt((this.frame.width * this.frame.height) / inView);
    return room < 8 ? 2.5 : room < 30 ? 5 : 8;
  }

  async start() {
    const choice = byId("colouring");
    choice.append(...Object.keys(this.ways).map((name) => element("option", {}, name)));
    choice.onchange = () => this.colour(choice.value);
    await this.colour(choice.value);
    this.plot.on("plotly_click", ({ points }) => this.select(points[0].customdata, { stay: true }));
    this.plot.on("plotly_hover", ({ points }) => this.showTooltip(points[0].customdata));
    this.plot.on("plotly_unhover", () => (byId("tooltip").hidden = true));
    this.plot.on("plotly_relayouting", () => byId("overlay").replaceChildren());
    this.plot.on("plotly_relayout", () => {
      const { xaxis, yaxis } = this.plot.layout;
      this.ranges = { x: [...xaxis.range], y: [...yaxis.range] };
      if (this.dotSize === this.drawnSize) this.annotate();
      else this.draw();
    });
    byId("zoom-in").onclick = () => this.zoom(1 / 2);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-reset").onclick = () => this.moveTo(this.rangesAround(this.byImportance));
    new ResizeObserver(() => {
      const { width, height } = this.plot.layout;
      if (width !== this.frame.width || height !== this.frame.height) {
        this.zoom(1);
      }
    }).observe(this.plot);
  }

  colour(way) {
    this.groups = this.ways[way];
    const entries = this.groups.map(({ label, colour, terms }, at) => element(
      "button", { onclick: () => this.isolate(this.isolated === at ? undefined : at) },
      element("span", { className: "swatch", style: `background: ${colour}` }),
      element("bdi", {}, label), " ", element("small", {}, counted(terms.length)),
    ));
    byId("legend").replaceChildren(...entries);
    return this.isolate(undefined);
  }

  isolate(at) {
    this.isolated = at;
    this.inFocus = at === undefined ? null : new Set(this.groups[at].terms);
    press(byId("legend").children, at);
    return this.draw();
  }

  async draw() {
    this.drawnSize = this.dotSize;
    const groups = this.inFocus ? [this.groups[this.isolated]] : this.groups;
    const traces = groups.map(({ colour, terms, isBackground }) => {
      const trace = {
        type: this.type, mode: "markers", hoverinfo: "none", customdata: terms,
        x: terms.map((term) => this.data.x[term]), y: terms.map((term) => this.data.y[term]),
        marker: { color: colour, size: this.drawnSize, opacity: 0.8 },
      };
      return { trace, depth: isBackground ? 0 : 1 };
    });
    const axis = (range) => ({ range: [...range], visible: false });
    await Plotly.react(
      this.plot,
      traces.sort((a, b) => a.depth - b.depth).map(({ trace }) => trace),
      {
        xaxis: axis(this.ranges.x), yaxis: axis(this.ranges.y), margin: { l: 0, r: 0, t: 0, b: 0 },
        width: this.frame.width, height: this.frame.height,
        dragmode: "pan", hovermode: "closest", showlegend: false,
      },
      { scrollZoom: true, displayModeBar: false, doubleClick: false },
    );
    this.annotate();
  }

  /** Ranges that hold a box, at one scale on both axes. */
  fitted([x, y], [width, height]) {
    const { frame } = this;
    const half = Math.max(width / frame.width, height / frame.height) / 2;
    return {
      x: [x - half * frame.width, x + half * frame.width],
      y: [y - half * frame.height, y + half * frame.height],
    };
  }

  rangesAround(terms, margin = this.data.x.length < 500 ? 1.3 : 1.06) {
    const ends = [this.data.x, this.data.y].map((values) => terms.reduce(
      ([low, high], term) => [Math.min(low, values[term]), Math.max(high, values[term])],
      [Infinity, -Infinity],
    ));
    // Wide enough for some dozens of other terms, even around a single one.
    const least = Math.min(2, 8 / Math.sqrt(this.data.x.length));
    return this.fitted(
      ends.map(([low, high]) => (low + high) / 2),
      ends.map(([low, high]) => Math.max(least, (high - low) * margin)),
    );
  }

  zoom(factor) {
    const centre = [this.ranges.x, this.ranges.y].map(([low, high]) => (low + high) / 2);
    this.moveTo(this.fitted(centre, [this.width * factor, 0]));
  }

  moveTo({ x, y }) {
    const { width, height } = this.frame;
    const isResized = width !== this.plot.layout.width || height !== this.plot.layout.height;
    Plotly.relayout(this.plot, { "xaxis.range": x, "yaxis.range": y, ...(isResized && { width, height }) });
  }

  /** Ring terms, given as [term, style] with the chosen one first, and move to some of them. */
  mark(marks, toShow) {
    const isOnMap = (term) => term < this.data.x.length;
    this.marks = marks.filter(([term]) => isOnMap(term));
    if (toShow.some(isOnMap)) this.moveTo(this.rangesAround(toShow.filter(isOnMap), 1.5));
    else this.annotate();
  }

  /** A term's place in pixels, or null if it is out of view. */
  pixels(term) {
    const { width, height } = this.plot.layout;
    const { x, y } = this.ranges;
    const across = (this.data.x[term] - x[0]) / (x[1] - x[0]);
    const down = (y[1] - this.data.y[term]) / (y[1] - y[0]);
    return across < 0 || across > 1 || down < 0 || down > 1 ? null : [across * width, down * height];
  }

  annotate() {
    const { width, height } = this.plot.layout;
    const parts = [];
    const boxes = [];
    const place = (className, [x, y], text) =>
      parts.push(element("span", { className, dir: "auto", style: `left: ${x}px; top: ${y}px` }, text));
    const name = (term, style, gap) => {
      const at = this.pixels(term);
      if (!at) return;
      const half = Math.min(95, 4 + 3 * this.data.label[term].length);
      const x = Math.min(Math.max(at[0], half), width - half);
      const y = at[1] < 26 ? at[1] + 14 : at[1] - (style === "chosen" ? 20 : 13);
      const hits = (box) => Math.abs(box.x - x) < box.half + half + gap && Math.abs(box.y - y) < 16 + gap;
      if (boxes.some(hits)) return;
      boxes.push({ x, y, half });
      place(`name ${style}`, [x, y], this.data.label[term]);
    };
    for (const [term, style] of this.marks) {
      if (this.pixels(term)) place(`ring ${style}`, this.pixels(term));
      name(term, style, 0);
      // No other name may cover the chosen dot.
      if (style === "chosen" && this.pixels(term)) {
        const [x, y] = this.pixels(term);
        boxes.push({ x, y, half: 10 });
      }
    }
    const marked = new Set(this.marks.map(([term]) => term));
    const isSparse = this.data.x.length < 500;
    const most = Math.min(MOST_NAMES, (width * height) / (isSparse ? 6000 : 22000));
    for (const term of this.byImportance) {
      if (boxes.length >= most) break;
      if (!marked.has(term) && (this.inFocus?.has(term) ?? true)) name(term, "", isSparse ? 2 : 24);
    }
    byId("overlay").replaceChildren(...parts);
  }

  showTooltip(term) {
    const at = this.pixels(term);
    if (!at) return;
    const { width, height } = this.plot.layout;
    const tooltip = byId("tooltip");
    tooltip.replaceChildren(element("b", {}, this.data.label[term]), element("br"), this.data.curie[term]);
    const across = at[0] < width / 2 ? `left: ${at[0] + 10}px` : `right: ${width - at[0] + 10}px`;
    const down = at[1] < height / 2 ? `top: ${at[1] + 10}px` : `bottom: ${height - at[1] + 10}px`;
    tooltip.style.cssText = `${across}; ${down}`;
    tooltip.hidden = false;
  }
}
