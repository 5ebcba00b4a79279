// A shorter drag is a click with an unsteady hand.
const LEAST_DRAG_PX = 6;
const ZOOM = 3;
// Room for a mark's label is judged from its length, which saves laying each one out.
const LETTER_PX = 6.6;
const SIGN_PX = 12;
const HINT = "Click a place to see it. Drag to zoom.";

function chainage(metres) {
  const tenths = Math.round(Math.abs(metres) * 10);
  return `${metres < 0 ? "-" : ""}K${Math.floor(tenths / 1e4)}+${((tenths % 1e4) / 10).toFixed(1).padStart(5, "0")}`;
}

class Strip {
  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    const field = (this.field = this.find(".field"));
    field.onpointerdown = (event) => {
      if (event.button || event.target.closest(".mark")) return;
      this.pressed = { x: event.clientX, m: this.metresAt(event), bar: this.under(event).bar };
      field.setPointerCapture(event.pointerId);
    };
    field.onpointermove = (event) => this.point(event);
    field.onpointerup = (event) => this.release(event);
    field.onpointerleave = field.onpointercancel = () => this.rest();
    const middle = () => (this.data.from_m + this.data.to_m) / 2;
    const about = () => (this.shows(this.data.at_m) ? this.data.at_m : middle());
    this.find(".in").onclick = () => this.zoom(about(), this.widthM / ZOOM);
    this.find(".out").onclick = () => this.zoom(middle(), this.widthM * ZOOM);
    this.find(".back").onclick = () => this.zoom(middle() - this.widthM / 2, this.widthM);
    this.find(".on").onclick = () => this.zoom(middle() + this.widthM / 2, this.widthM);
    this.find(".all").onclick = () => this.zoom(middle(), Infinity);
    new ResizeObserver(() => this.data && this.widthPx !== field.clientWidth && this.draw()).observe(field);
  }

  update({ data, setTriggerValue }) {
    [this.data, this.send] = [data, setTriggerValue];
    const content = JSON.stringify({ ...data, at_m: 0 });
    if (content !== this.content) this.draw();
    this.content = content;
    this.mark(data.at_m);
  }

  get widthM() {
    return this.data.to_m - this.data.from_m;
  }

  shows(metres) {
    return metres !== null && this.data.from_m <= metres && metres <= this.data.to_m;
  }

  share(metres) {
    return Math.min(Math.max((metres - this.data.from_m) / this.widthM, 0), 1);
  }

  spread(node, fromM, toM) {
    const [low, high] = [this.share(fromM), this.share(toM)];
    Object.assign(node.style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
    return node;
  }

  metresAt({ clientX }) {
    const { left, width } = this.field.getBoundingClientRect();
    return this.data.from_m + Math.min(Math.max((clientX - left) / width, 0), 1) * this.widthM;
  }

  mark(metres) {
    const line = this.find(".chosen");
    line.hidden = !this.shows(metres);
    line.style.left = `${100 * this.share(metres)}%`;
  }

  choose(place) {
    this.mark(Number(place.at));
    this.send("place", place);
  }

  zoom(middleM, widthM) {
    const [lowM, highM] = this.data.extent_m;
    const wideM = Math.min(Math.max(widthM, this.data.least_m), highM - lowM);
    const fromM = Math.min(Math.max(middleM - wideM / 2, lowM), highM - wideM);
    this.send("window", wideM < highM - lowM ? { from: fromM.toFixed(1), to: (fromM + wideM).toFixed(1) } : {});
  }

  // What the pointer is over, in the lane that it is in.
  under(event) {
    const lane = this.data.lanes[event.target.closest(".lane")?.dataset.place];
    const metres = this.metresAt(event);
    const holding = ([fromM, toM]) => fromM <= metres && metres <= toM;
    const bar = lane?.bars.find(holding);
    const words = lane && (lane.gaps.some(holding) ? lane.unknown : lane.known);
    return { bar, words: event.target.closest(".mark")?.ariaLabel ?? bar?.[5] ?? words };
  }

  point(event) {
    const [metres, pointer, dragged] = [this.metresAt(event), this.find(".pointer"), this.find(".dragged")];
    pointer.hidden = false;
    pointer.style.left = `${100 * this.share(metres)}%`;
    dragged.hidden = !this.pressed || Math.abs(event.clientX - this.pressed.x) < LEAST_DRAG_PX;
    if (!dragged.hidden) this.spread(dragged, Math.min(metres, this.pressed.m), Math.max(metres, this.pressed.m));
    this.find(".readout").textContent = [chainage(metres), this.under(event).words].filter(Boolean).join(" · ");
  }

  release(event) {
    const { pressed } = this;
    if (!pressed) return;
    this.rest();
    const metres = this.metresAt(event);
    if (Math.abs(event.clientX - pressed.x) >= LEAST_DRAG_PX) {
      this.zoom((metres + pressed.m) / 2, Math.abs(metres - pressed.m));
    } else {
      // A bar that stands for many rings leads to the worst of them.
      this.choose({ at: (pressed.bar?.[4] ?? metres).toFixed(2) });
    }
  }

  rest() {
    this.pressed = undefined;
    this.find(".pointer").hidden = this.find(".dragged").hidden = true;
    this.find(".readout").textContent = HINT;
  }

  draw() {
    const { name, lanes, ticks, from_m, to_m, extent_m, least_m } = this.data;
    this.widthPx = this.field.clientWidth;
    this.root.ariaLabel = `${name || "The line"}, ${chainage(from_m)} to ${chainage(to_m)}`;
    this.find("h2").textContent = name;
    this.find(".back").disabled = from_m <= extent_m[0];
    this.find(".on").disabled = to_m >= extent_m[1];
    this.find(".out").disabled = this.find(".all").disabled = from_m <= extent_m[0] && to_m >= extent_m[1];
    this.find(".in").disabled = this.widthM < 1.05 * least_m;
    const names = lanes.map((lane) => {
      const label = element("div", "", lane.name);
      label.append(element("small", "", lane.scale));
      label.style.setProperty("--rows", lane.rows);
      return label;
    });
    this.find(".names").replaceChildren(...names);
    this.find(".lanes").replaceChildren(...lanes.map((lane, place) => this.lane(lane, place)));
    const labels = ticks.map(([metres, words]) => this.spread(element("span", "", words), metres, metres));
    this.find(".axis").replaceChildren(...labels);
    this.rest();
  }

  lane(lane, place) {
    const node = element("div", "lane");
    Object.assign(node.dataset, { place, name: lane.name });
    node.style.setProperty("--rows", lane.rows);
    node.append(...lane.gaps.map(([fromM, toM]) => this.spread(element("div", "gap"), fromM, toM)), this.bars(lane));
    if (lane.limit) node.appendChild(element("div", "limit")).style.bottom = `${100 * lane.limit}%`;
    node.append(...this.marks(lane));
    return node;
  }

  // One path for each status, since a lane has hundreds of bars.
  bars({ bars }) {
    const svg = shape("svg", { viewBox: `0 0 ${this.widthPx} 1`, preserveAspectRatio: "none" });
    for (const [status, own] of Map.groupBy(bars, (bar) => bar[3])) {
      const outlines = own.map(([fromM, toM, height]) => {
        const [low, high] = [this.share(fromM) * this.widthPx, this.share(toM) * this.widthPx];
        const inset = high - low > 6 ? 1 : 0;
        return `M${low + inset} 1v${-height}h${Math.max(high - low - 2 * inset, 1.5)}V1z`;
      });
      svg.append(shape("path", { class: status, d: outlines.join("") }));
    }
    return svg;
  }

  // They come worst first. Each takes a row with room for its label, or else for its sign; or a worse one stands for it.
  marks({ marks, mark_rows }) {
    const rows = Array.from({ length: mark_rows }, () => []);
    const roomy = marks.length * 60 < this.widthPx * mark_rows;
    return marks.flatMap((mark) => {
      const [fromM, toM] = mark.range_m ?? [mark.at_m, mark.at_m];
      const [fromPx, atPx, toPx] = [fromM, mark.at_m, toM].map((m) => this.share(m) * this.widthPx);
      const label = `${mark.sign} ${mark.label}`;
      // Its range is drawn where that too has room.
      for (const [text, ranged] of [...(roomy ? [[label, true], [label, false]] : []), [mark.sign, false]]) {
        const halfPx = text === label ? (text.length * LETTER_PX + SIGN_PX) / 2 : SIGN_PX / 2;
        const x = Math.min(Math.max(atPx, halfPx), this.widthPx - halfPx);
        const [low, high] = [Math.min(x - halfPx, ranged ? fromPx : x), Math.max(x + halfPx, ranged ? toPx : x)];
        const row = rows.findIndex((taken) => taken.every(([from, to]) => to <= low || high <= from));
        if (row < 0) continue;
        rows[row].push([low, high]);
        const button = element("button", `mark ${mark.style}${text === label ? "" : " bare"}`, text);
        Object.assign(button, { ariaLabel: mark.words, onclick: () => this.choose(mark.place) });
        button.style.left = `${x}px`;
        const nodes = [button];
        if (ranged) nodes.push(this.spread(element("div", `reach ${mark.style}`), fromM, toM));
        for (const node of nodes) node.style.top = `calc(${row} * var(--row))`;
        return nodes;
      }
      return [];
    });
  }
}

export default viewOf(Strip);
