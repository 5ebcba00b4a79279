// Streamlit's own chart is built anew at every change, and several times over as it finds its size. This one is updated.
const BUNDLE = "/plotly.min.js";

function plotly() {
  return (window.plotlyLoaded ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: BUNDLE });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => reject((window.plotlyLoaded = undefined));
    document.head.append(script);
  }));
}

class Chart {
  constructor(root) {
    this.root = root;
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
    this.root.ariaBusy = data.figure !== this.drawn?.figure;
    this.draw();
  }

  async draw() {
    const { root } = this;
    const Plotly = await plotly().catch(() => void (root.textContent = "This chart could not be loaded. Reload the page."));
    if (!Plotly) return;
    // A 3D view holds one of the browser's few WebGL contexts until it is purged.
    if (!root.isConnected) return [this.sight.disconnect(), this.size.disconnect(), Plotly.purge(root)];
    const wanted = { figure: this.data.figure, width: root.clientWidth, height: root.clientHeight };
    const same = Object.keys(wanted).every((name) => wanted[name] === this.drawn?.[name]);
    if (same || !this.inSight || !wanted.width) return;
    const first = !this.drawn;
    this.drawn = wanted;
    const { data, layout } = JSON.parse(wanted.figure);
    await Plotly.react(root, data, { ...layout, width: wanted.width, height: wanted.height }, this.data.config);
    if (first) root.on("plotly_click", ({ points }) => this.click(points));
    root.ariaBusy = this.data.figure !== this.drawn.figure;
  }

  click(points) {
    const ids = points.findLast((point) => point.customdata !== undefined)?.customdata;
    if (ids !== undefined && this.data.clickable) this.send("clicked", Array.from(ids));
  }
}

export default viewOf(Chart);
