// Findings are fetched in windows of this length, so that an hour's recording opens as fast as a minute's.
const WINDOW_S = 20;
// While the video plays, the stills follow at this pace.
const STILLS_EVERY_MS = 1000;
// The other stills wait this long for the enhanced one, so that it does not blink.
const ENHANCED_WITHIN_MS = 200;
// Browsers round a position down to the microsecond, which would show the frame before the one asked for.
const NUDGE_S = 0.001;

class Player {
  constructor(root, { data }) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.video = this.find("video");
    this.windows = new Map();
    this.data = data;
    root.classList.toggle("picture", data.picture);
    for (const screen of root.querySelectorAll(".stills .screen")) {
      screen.onclick = () => enlarge(this.find("dialog"), screen);
    }
    this.find(".lanes").onclick = (click) => {
      const { left, width } = click.currentTarget.getBoundingClientRect();
      this.seek(((click.clientX - left) / width) * this.data.duration_s);
    };
    this.find(".stamp").hidden = !data.simulated;
    if (!data.picture) this.load(data);
    new ResizeObserver(() => this.redraw()).observe(root);
    const follow = () => {
      this.show();
      if (root.isConnected) requestAnimationFrame(follow);
    };
    requestAnimationFrame(follow);
  }

  load({ media, start_s }) {
    this.video.src = `${media}/video`;
    this.seek(start_s);
    this.find(".play").onclick = this.video.onclick = () => (this.video.paused ? this.video.play() : this.video.pause());
    this.find("select").onchange = ({ target }) => (this.video.playbackRate = Number(target.value));
    this.find(".back").onclick = () => this.step(-1);
    this.find(".on").onclick = () => this.step(1);
    this.video.onpause = this.video.onseeked = () => {
      if (this.video.paused) this.report("time_s", Math.round(1000 * (this.timeS - NUDGE_S)) / 1000);
    };
  }

  update({ data, setStateValue }) {
    this.report = setStateValue;
    // The start follows the position that this player reports, and is no reason to draw again.
    const content = JSON.stringify({ ...data, start_s: 0 });
    if (content === this.content) return;
    [this.content, this.data] = [content, data];
    this.windows.clear();
    this.marks = [];
    this.listEvents();
    if (!data.picture) this.drawTimeline();
    this.redraw();
  }

  redraw() {
    this.shown = this.stillsOf = this.told = undefined;
  }

  get timeS() {
    if (this.data.picture) return 0;
    // Footage that was cut short or lost its camera goes on, as a gap, past the end of the video.
    const { currentTime, duration } = this.video;
    return currentTime >= duration ? Math.max(currentTime, this.soughtS) : currentTime;
  }

  seek(timeS) {
    this.video.currentTime = this.soughtS = timeS + NUDGE_S;
  }

  step(by) {
    const index = Math.floor(this.timeS / WINDOW_S);
    const timesS = [index - 1, index, index + 1].flatMap((near) => this.windows.get(near) ?? []).map((it) => it.time_s);
    const hereS = this.shown?.frame?.time_s ?? this.timeS;
    this.video.pause();
    this.seek((by > 0 ? timesS.find((timeS) => timeS > hereS) : timesS.findLast((timeS) => timeS < hereS)) ?? hereS);
  }

  eventButton(event, className) {
    const button = element("button", className);
    button.onclick = (click) => {
      click.stopPropagation();
      if (this.data.picture) return;
      this.video.pause();
      this.seek(event.best_s);
    };
    this.marks.push([button, event]);
    return button;
  }

  listEvents() {
    const rows = this.data.events.map((event) => {
      const row = this.eventButton(event, "event");
      const [what, where, when] = [element("b", "", event.what), element("span", "", event.where), event.when];
      row.append(badge(event.level, this.data.levels), what, where, element("span", "quiet", when));
      return row;
    });
    this.find(".list").replaceChildren(...(rows.length ? rows : [element("p", "quiet", this.data.no_events)]));
  }

  drawTimeline() {
    const { duration_s, stretches, events, ticks, levels } = this.data;
    const share = (timeS) => `${(100 * timeS) / duration_s}%`;
    const placed = (node, { start_s, end_s }, title) => {
      Object.assign(node.style, { left: share(start_s), width: share(end_s - start_s) });
      return Object.assign(node, { title });
    };
    const lanes = new Map([["Frames", stretches.map((it) => placed(element("div", it.level), it, it.words))]]);
    for (const event of events) {
      const mark = placed(this.eventButton(event, event.level), event, `${event.what}, ${event.where}`);
      mark.textContent = levels[event.level];
      if (!lanes.has(event.lane)) lanes.set(event.lane, []);
      lanes.get(event.lane).push(mark);
    }
    const axis = element("div", "axis");
    for (const [timeS, words] of ticks) axis.appendChild(element("span", "", words)).style.left = share(timeS);
    const rows = [...lanes.values()].map((marks) => {
      const lane = element("div", "lane");
      for (const mark of marks) lane.append(mark);
      return lane;
    });
    this.find(".names").replaceChildren(...[...lanes.keys()].map((name) => element("div", "", name)));
    this.find(".lanes").replaceChildren(...rows, axis, element("div", "head"));
  }

  // The window's frames, or null until they have come. A failed fetch is tried again a second later.
  framesOf(index) {
    if (!this.windows.has(index)) {
      this.windows.set(index, null);
      fetchJson(`${this.data.media}/frames?start_s=${index * WINDOW_S}&end_s=${(index + 1) * WINDOW_S}`).then(
        (frames) => this.windows.set(index, frames),
        () => setTimeout(() => this.windows.delete(index), 1000),
      );
    }
    return this.windows.get(index);
  }

  // The analysed frame that speaks for this moment, and why there is none or it is of no use.
  moment() {
    const [timeS, { stretches, duration_s }] = [this.timeS, this.data];
    const index = Math.floor(timeS / WINDOW_S);
    if (index > 0) this.framesOf(index - 1);
    if ((index + 1) * WINDOW_S < duration_s) this.framesOf(index + 1);
    const frame = this.framesOf(index)?.findLast((it) => it.time_s <= timeS + NUDGE_S);
    const stretch = stretches.findLast((it) => it.start_s <= timeS + NUDGE_S);
    if (stretch?.level === "unknown") return { frame, unknown: stretch.words };
    return frame ? { frame, unknown: "" } : { unknown: "Waiting for this moment's findings" };
  }

  show() {
    if (!this.content) return;
    const { frame, unknown } = this.moment();
    const lost = this.video.error ? "The video cannot be played. Reload the page" : unknown;
    this.find(".head")?.style.setProperty("left", `${Math.min((100 * this.timeS) / this.data.duration_s, 100)}%`);
    const action = this.video.paused ? "Play" : "Pause";
    if (this.find(".play").textContent !== action) this.find(".play").textContent = action;
    this.showStills(frame, unknown);
    this.showReport(frame, unknown);
    if (this.shown && this.shown.frame === frame && this.shown.lost === lost) return;
    this.shown = { frame, lost };
    drawObjects(this.find(".overlay"), lost ? null : frame);
    this.find(".player .veil span").textContent = lost;
    this.find(".now").replaceChildren(badge(lost ? "unknown" : frame.hazard_level, this.data.levels));
    this.find(".clock").textContent = frame?.when ?? "";
    this.find(".caption").textContent = frame ? `camera: ${frame.chainage}` : "";
    for (const [mark, { start_s, end_s }] of this.marks) {
      mark.classList.toggle("current", !!frame && start_s <= frame.time_s && frame.time_s <= end_s);
    }
  }

  // The latest report up to this moment. It is up to ten seconds old, so it says where the moment has outrun it.
  showReport(frame, unknown) {
    const { reports, no_report, picture, levels } = this.data;
    const report = reports.findLast((it) => it.time_s <= this.timeS + NUDGE_S);
    const level = unknown ? "unknown" : frame.hazard_level;
    const outrun = report && frame && level !== report.level && level !== "none";
    const caution = outrun ? `Since this report: ${unknown || `hazard level ${levels[level]}`}` : "";
    if (this.told && this.told.report === report && this.told.caution === caution) return;
    this.told = { report, caution };
    const marked = ([text, title, action]) => (title ? Object.assign(element("mark", action, text), { title }) : text);
    this.find(".caution").textContent = caution;
    this.find(".report .text").replaceChildren(...(report?.parts.map(marked) ?? [no_report]));
    this.find(".corrections").replaceChildren(...(report?.corrections ?? []).map((text) => element("li", "", text)));
    this.find(".author").textContent = report?.author ?? "";
    this.find(".of").textContent = report && !picture ? `of the frame at ${report.when}` : "";
    this.find(".of").onclick = () => {
      this.video.pause();
      this.seek(report.time_s);
    };
  }

  // They never show different frames. A slow enhancer leaves its own panel empty, and holds up no other.
  async showStills(frame, unknown) {
    const soon = !this.video.paused && performance.now() - this.stillsAtMs < STILLS_EVERY_MS;
    if (!frame || frame === this.stillsOf || this.loading || soon) return;
    [this.loading, this.stillsOf, this.stillsAtMs] = [true, frame, performance.now()];
    const [taken, enhanced] = ["still", "enhanced"].map((route) =>
      fetch(`${this.data.media}/${route}?time_s=${frame.time_s}`)
        .then((response) => (response.ok ? response.blob() : null))
        .catch(() => null),
    );
    const late = new Promise((resolve) => setTimeout(resolve, ENHANCED_WITHIN_MS));
    const [picture, brightened] = await Promise.all([taken, Promise.race([enhanced, late])]);
    this.loading = false;
    this.showStill("original", picture);
    this.showStill("enhanced", brightened);
    this.showStill("segmented", picture, unknown);
    drawObjects(this.find(".segmented svg"), unknown ? null : frame, this.data.picture ? LABEL_PX : SMALL_LABEL_PX);
    this.find(".moment").textContent = frame.when;
    this.find(".scene").textContent = unknown ? "" : frame.scene_words;
    if (brightened) return;
    const answer = await enhanced;
    if (this.stillsOf !== frame) return;
    this.showStill("enhanced", answer, answer ? "" : "No answer from the model server");
    // It may still be starting.
    if (!answer) setTimeout(() => this.stillsOf === frame && (this.stillsOf = undefined), 2 * STILLS_EVERY_MS);
  }

  showStill(panel, blob, veil = "") {
    const image = this.find(`.${panel} img`);
    URL.revokeObjectURL(image.src);
    if (blob) image.src = URL.createObjectURL(blob);
    else image.removeAttribute("src");
    this.find(`.${panel} .veil span`).textContent = veil;
  }
}

export default viewOf(Player);
