// Streamlit's own chart is built anew at every change, and several times over as it finds its size. This one is updated.
class Chart {
  constructor(root) {
    [this.root, this.kept] = [root, {}];
    // One that is scrolled out of sight waits, so that it does not hold up those in sight.
    this.sight = new IntersectionObserver((entries) => {
      this.inSight = entries.at(-1).isIntersecting;
      this.draw();
    });
    this.size = new ResizeObserver(() => this.draw());
    this.sight.observe(root);
    this.size.observe(root);
  }

  update({ data, setTriggerValue }) {
    [this.data, this.send] = [data, setTriggerValue];
    this.root.ariaBusy = this.behind;
    this.draw();
  }

  get behind() {
    return this.data.data !== this.drawn?.data || this.data.layout !== this.drawn?.layout;
  }

  async draw() {
    const { root } = this;
    const Plotly = await plotly().catch(() => void (root.textContent = "This chart could not be loaded. Reload the page."));
    if (!Plotly) return;
    // A 3D view holds one of the browser's few WebGL contexts until it is purged.
    if (!root.isConnected) return [this.sight.disconnect(), this.size.disconnect(), Plotly.purge(root)];
    const size = { width: root.clientWidth, height: root.clientHeight };
    const { drawn } = this;
    const same = !this.behind && size.width === drawn.width && size.height === drawn.height;
    if (same || !this.inSight || !size.width) return;
    this.drawn = { ...this.data, ...size };
    await Plotly.react(root, this.parsed("data", this.data.data), { ...this.layout(), ...size }, this.data.config);
    if (!drawn) root.on("plotly_click", ({ points }) => this.click(points));
    root.ariaBusy = this.behind;
  }

  // Plotly redraws whatever is not the very object that it has, so what has not changed is kept.
  parsed(name, text) {
    if (this.kept[name]?.text !== text) this.kept[name] = { text, value: JSON.parse(text) };
    return this.kept[name].value;
  }

  layout() {
    const parts = Object.entries(JSON.parse(this.data.layout));
    return Object.fromEntries(parts.map(([name, part]) => [name, this.parsed(name, JSON.stringify(part))]));
  }

  click(points) {
    const ids = points.findLast((point) => point.customdata !== undefined)?.customdata;
    if (ids !== undefined && this.data.clickable) this.send("clicked", Array.from(ids));
  }
}

export default viewOf(Chart);
