const LOST = "This frame cannot be shown: its recording is not in the workspace";

class Still {
  constructor(root) {
    const find = (this.find = (selector) => root.querySelector(selector));
    this.image = find("img");
    find(".screen").onclick = () => enlarge(find("dialog"), find(".screen"));
    this.image.onload = () => this.draw("");
    this.image.onerror = () => this.draw(LOST);
    new ResizeObserver(() => this.image.complete && this.draw(this.lost)).observe(root);
  }

  update({ data }) {
    this.frame = data.frame;
    this.find(".stamp").hidden = !data.simulated;
    if (data.address === this.address) return this.image.complete && this.draw(this.lost);
    // The last place's picture must not stand in for this one's while it loads.
    this.image.style.visibility = "hidden";
    drawObjects(this.find("svg"), null);
    this.image.src = this.address = data.address;
  }

  draw(lost = "") {
    this.lost = lost;
    this.image.style.visibility = lost ? "hidden" : "";
    this.find(".veil span").textContent = lost;
    drawObjects(this.find("svg"), lost ? null : this.frame);
  }
}

export default viewOf(Still);
