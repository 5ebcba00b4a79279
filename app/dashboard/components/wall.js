// Places are [along in metres, angle in degrees]. The drawing has the angle as x and minus along as y.
const DRAG_PX = 4;
const MOST_ZOOM = 16;
const CROSS_PX = 7;

function polyline(points, className) {
  return shape("polyline", { class: className, points: points.map(([along, angle]) => `${angle},${-along}`).join(" ") });
}

// An intra-ring joint at the invert leaves the picture on one side and comes back on the other.
function atBothEdges(points) {
  const over = Math.sign(points.find(([, angle]) => Math.abs(angle) > 180)?.[1] ?? 0);
  return over ? [points, points.map(([along, angle]) => [along, angle - 360 * over])] : [points];
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

class Wall {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.svg = this.find(".wall");
    this.svg.onpointerdown = (event) => this.press(event);
    this.svg.onpointermove = (event) => this.drag(event);
    this.svg.onpointerup = (event) => this.release(event);
    this.svg.onpointercancel = () => (this.held = null);
    this.svg.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), this.placeOf(event));
    };
    this.find(".in").onclick = () => this.zoomBy(2, this.spot ?? this.centre);
    this.find(".out").onclick = () => this.zoomBy(0.5, this.spot ?? this.centre);
    new ResizeObserver(() => this.data && this.frame()).observe(this.svg);
  }

  update({ data, setTriggerValue }) {
    const [start, end] = data.span;
    if (start !== this.data?.span[0]) [this.zoom, this.centre] = [1, [(start + end) / 2, 0]];
    Object.assign(this, { data, setTriggerValue, joint: data.joint, spot: data.spot });
    const joints = data.joints.map(({ id, seen, points }) => {
      const group = shape("g", { class: `joint ${seen ? "" : "inferred"}`, "data-joint": id });
      group.append(...atBothEdges(points).flatMap((own) => [polyline(own, "line"), polyline(own, "grip")]));
      return group;
    });
    const box = { x: -180, y: -end, width: 360, height: end - start, preserveAspectRatio: "none" };
    this.changes = shape("g", {});
    this.svg.replaceChildren(shape("image", { href: data.image, ...box }), ...joints, this.changes);
    this.frame();
  }

  // Metres and degrees in view.
  get size() {
    return [(this.data.span[1] - this.data.span[0]) / this.zoom, 360 / this.zoom];
  }

  placeOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [clamp(-y, ...this.data.span), clamp(x, -180, 180)];
  }

  zoomBy(factor, about) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    this.centre = this.centre.map((value, k) => about[k] + ((value - about[k]) * this.zoom) / zoom);
    this.zoom = zoom;
    this.frame();
  }

  frame() {
    const [[high, wide], [start, end]] = [this.size, this.data.span];
    this.centre = [
      clamp(this.centre[0], start + high / 2, end - high / 2),
      clamp(this.centre[1], wide / 2 - 180, 180 - wide / 2),
    ];
    const [top, left] = [this.centre[0] + high / 2, this.centre[1] - wide / 2];
    this.svg.setAttribute("viewBox", `${left} ${-top} ${wide} ${high}`);
    const label = (text, side, share) => {
      const node = element("span", "", text);
      node.style[side] = `${100 * share}%`;
      return node;
    };
    const rings = this.data.rings
      .map(([ring, from, to]) => [ring, Math.max(from, top - high), Math.min(to, top)])
      .filter(([, from, to]) => to - from > high / 25)
      .map(([ring, from, to]) => label(`Ring ${ring}`, "top", (top - (from + to) / 2) / high));
    this.find(".rings").replaceChildren(...rings);
    const step = [2, 5, 10, 15, 30].find((each) => wide / each <= 12);
    const angles = Array.from({ length: 13 }, (_, k) => step * (Math.ceil(left / step) + k))
      .filter((angle) => Math.abs(angle - this.centre[1]) < 0.48 * wide)
      .map((angle) => label(angle ? `${angle}°` : "0°, crown", "left", (angle - left) / wide));
    this.find(".angles").replaceChildren(...angles);
    this.drawChanges();
  }

  drawChanges() {
    const [high, wide] = this.size;
    const [dx, dy] = [(CROSS_PX * wide) / (this.svg.clientWidth || 1), (CROSS_PX * high) / (this.svg.clientHeight || 1)];
    const sign = ([along, angle], strokes) => shape("path", { class: "change", d: `M${angle} ${-along}${strokes}` });
    const cross = `m${-dx} ${-dy}l${2 * dx} ${2 * dy}m0 ${-2 * dy}l${-2 * dx} ${2 * dy}`;
    const marks = this.data.waiting.map(({ points }) => (points[1] ? polyline(points, "change") : sign(points[0], cross)));
    if (this.spot) marks.push(sign(this.spot, `m${-dx} 0h${2 * dx}m${-dx} ${-dy}v${2 * dy}`));
    const picked = this.data.joints.find(({ id }) => `${id}` === `${this.joint}`);
    if (picked && this.spot) marks.push(polyline(this.through(picked, this.spot), "change"));
    for (const group of this.svg.querySelectorAll(".joint")) {
      group.classList.toggle("picked", group.dataset.joint === `${this.joint}`);
    }
    this.changes.replaceChildren(...marks);
  }

  // The joint's line, slid along the tunnel or round it until it meets the spot.
  through({ id, points }, [along, angle]) {
    if (id[1] === 0) {
      const [nearest] = points.toSorted((a, b) => Math.abs(a[1] - angle) - Math.abs(b[1] - angle));
      return points.map((point) => [point[0] + along - nearest[0], point[1]]);
    }
    const lean = (points.at(-1)[1] - points[0][1]) / (points.at(-1)[0] - points[0][0]);
    return points.map((point) => [point[0], angle + lean * (point[0] - along)]);
  }

  press(event) {
    if (event.button) return;
    const joint = event.target.closest(".joint")?.dataset.joint.split(",").map(Number);
    this.held = { joint, x: event.clientX, y: event.clientY, place: this.placeOf(event), moved: false };
    this.svg.setPointerCapture(event.pointerId);
  }

  drag(event) {
    const { held } = this;
    if (!held || !(held.moved ||= Math.hypot(event.clientX - held.x, event.clientY - held.y) > DRAG_PX)) return;
    const place = this.placeOf(event);
    if (held.joint) [this.joint, this.spot] = [held.joint, place];
    else this.centre = this.centre.map((value, k) => value + held.place[k] - place[k]);
    this.frame();
  }

  release(event) {
    const { held } = this;
    this.held = null;
    if (!held || (held.moved && !held.joint)) return;
    // A click on the joint that is already picked says where it belongs: it may be only a little out.
    if (held.joint && !held.moved && `${held.joint}` !== `${this.joint}`) [this.joint, this.spot] = [held.joint, null];
    else this.spot = this.placeOf(event);
    this.drawChanges();
    this.setTriggerValue("picked", { scene: this.data.scene, joint: this.joint, spot: this.spot });
  }
}

export default viewOf(Wall);
