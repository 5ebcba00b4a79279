const BOARD_MS = 1000;
const FASTEST_FRAME_MS = 200;
const ANSWER_WITHIN_MS = 4000;
// An older picture says nothing about now.
const STALE_AFTER_S = 2;
// A click this soon after an alarm moved was aimed at whatever stood there before.
const SETTLE_MS = 600;
const ACTIONS = {
  acknowledged: "Acknowledge",
  assigned: "Assign",
  shelved: "Shelve",
  resolved: "Resolve",
  dismissed: "Dismiss",
};

function ageWords(ageS) {
  if (ageS < 120) return `${ageS.toFixed(ageS < 10 ? 1 : 0)} s`;
  return ageS < 7200 ? `${Math.floor(ageS / 60)} min` : `${Math.floor(ageS / 3600)} h`;
}

function button(label, onclick, className = "plain") {
  return Object.assign(element("button", className, label), { onclick });
}

// Calls `ask` again and again for as long as `node` is on the page, and in sight.
async function keepAsking(node, pauseMs, ask) {
  do {
    if (!document.hidden) await ask({ signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    await new Promise((resume) => setTimeout(resume, pauseMs()));
  } while (node.isConnected);
}

// Moves only what is out of place, which keeps the scroll position, the focus and any selected text.
function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, at) => parent.children[at] === node || parent.insertBefore(node, parent.children[at] ?? null));
}

class CameraView {
  constructor(room, facts) {
    this.room = room;
    this.node = room.find("template").content.firstElementChild.cloneNode(true);
    this.find = (selector) => this.node.querySelector(selector);
    this.find(".recording").onclick = () => room.tell({ open: { id: facts.id } });
    this.find(".stop").onclick = () => room.tell({ stop: true });
    this.update(facts);
    const frameMs = () => (this.facts.running ? Math.max(1000 / Math.max(facts.fps, 1), FASTEST_FRAME_MS) : 5000);
    keepAsking(this.node, frameMs, (options) => this.fetchLatest(options));
    // On a clock of its own, so that the age goes on rising when nothing answers.
    const timer = setInterval(() => (this.node.isConnected ? this.show() : clearInterval(timer)), BOARD_MS / 2);
  }

  update(facts) {
    this.facts = facts;
    const texts = { h2: facts.name, ".about": facts.line, ".stamp": facts.mark, ".placed": `Place, by ${facts.placed_by}` };
    for (const [selector, text] of Object.entries(texts)) this.find(selector).textContent = text;
    this.find(".stop").hidden = !(facts.stoppable && this.room.data.may_act);
  }

  async fetchLatest(options) {
    try {
      const askedAtMs = Date.now();
      this.latest = await fetchJson(`/footage/${this.facts.id}/0/latest`, options);
      [this.takenAtMs, this.unreachable] = [askedAtMs - 1000 * this.latest.age_s, false];
      if (this.latest.picture) this.find("img").src = this.latest.picture;
    } catch {
      this.unreachable = true;
    }
    this.show();
  }

  // Why the view cannot be trusted, or "" if it can.
  doubt(fresh) {
    if (this.unreachable) return "No answer from Tunnelscope";
    if (!this.latest) return "Waiting for the first picture";
    return this.latest.unknown || (fresh ? "" : "The picture is out of date");
  }

  show() {
    const ageS = this.latest?.picture ? (Date.now() - this.takenAtMs) / 1000 : NaN;
    const fresh = ageS <= Math.max(STALE_AFTER_S, 1 + 2 / this.facts.fps);
    const [doubt, frame] = [this.doubt(fresh), this.latest?.frame];
    drawObjects(this.find(".overlay"), doubt ? null : frame, LABEL_PX + 2);
    this.find(".veil span").textContent = doubt;
    this.find(".now").replaceChildren(badge(doubt ? "unknown" : frame.hazard_level, this.room.data.levels));
    this.find(".age").textContent = Number.isNaN(ageS) ? "no picture" : ageWords(ageS);
    this.find(".freshness").classList.toggle("stale", !fresh);
    this.find(".where").textContent = frame && fresh ? frame.chainage : "unknown";
  }
}

// With `rows` in its data it lists those. Otherwise it follows the board: health, cameras and open alarms.
class Room {
  constructor(root, { data }) {
    [this.root, this.data] = [root, data];
    this.find = (selector) => root.querySelector(selector);
    [this.cameras, this.rows] = [new Map(), new Map()];
    root.classList.toggle("still", !!data.rows);
    this.find(".all").onclick = () => this.act("acknowledged", this.unseen);
    if (!data.rows) keepAsking(root, () => BOARD_MS, (options) => this.fetchBoard(options));
  }

  update({ data, setTriggerValue }) {
    this.data = data;
    this.tell = (wish) => setTriggerValue("wish", wish);
    if (data.rows) this.showAlarms(data);
  }

  act(state, shown) {
    if (shown.some(({ movedAtMs }) => performance.now() - movedAtMs < SETTLE_MS)) return;
    this.tell({ state, stamps: Object.fromEntries(shown.map(({ row }) => [row.key, row.stamp])) });
  }

  async fetchBoard(options) {
    const lost = this.find(".lost");
    try {
      const board = await fetchJson(this.data.board, options);
      [this.clock, lost.hidden] = [board.clock, true];
      this.showHealth(board.health);
      this.showCameras(board.cameras);
      this.showAlarms(board);
    } catch {
      const since = this.clock ? ` since ${this.clock}` : "";
      Object.assign(lost, { hidden: false, textContent: `No answer from Tunnelscope${since}. New alarms are not shown.` });
      this.showHealth([]);
    }
  }

  showHealth(checks) {
    const shown = checks.length ? checks : [{ name: "Services", brief: "unknown", level: "unknown" }];
    const chips = shown.map(({ name, brief, level }) =>
      element("span", `badge ${level}`, `${this.data.levels[level].split(" ")[0]} ${name}: ${brief}`),
    );
    this.find(".health").replaceChildren(...chips, element("span", "clock", this.clock ?? ""));
  }

  showCameras(cameras) {
    this.cameras = new Map(cameras.map((facts) => [facts.id, this.cameras.get(facts.id) ?? new CameraView(this, facts)]));
    for (const facts of cameras) this.cameras.get(facts.id).update(facts);
    const unwatched = element("div", "unwatched");
    unwatched.append(
      element("b", "", "No camera is being watched, so nothing is known of the tunnel now."),
      element("span", "", "Start one with tunnelscope watch rtsp://HOST/PATH, or open a video and choose Replay as live."),
    );
    arrange(this.find(".cameras"), cameras.length ? [...this.cameras.values()].map(({ node }) => node) : [unwatched]);
  }

  showAlarms({ rows, count }) {
    const before = this.rows;
    this.rows = new Map(
      rows.map((row, at) => {
        const [shown, text] = [before.get(row.key) ?? {}, JSON.stringify(row)];
        if (shown.text !== text) Object.assign(shown, { text, row, node: this.drawAlarm(row, shown) });
        if (shown.at !== at) Object.assign(shown, { at, movedAtMs: before.size ? performance.now() : -Infinity });
        return [row.key, shown];
      }),
    );
    const listed = [...this.rows.values()];
    this.unseen = listed.filter(({ row }) => row.state === "open");
    this.find(".all").hidden = !this.data.may_act || this.unseen.length < 2;
    this.find(".alarms h2").textContent = `${this.data.title} (${count})`;
    this.find(".alarms .about").textContent = count > rows.length ? `the first ${rows.length}` : this.data.about;
    arrange(this.find(".list"), rows.length ? listed.map(({ node }) => node) : [element("p", "quiet", this.data.empty)]);
  }

  drawAlarm(row, shown) {
    const [node, words, what] = [element("div", `alarm ${row.level} ${row.state}`), element("div"), element("div", "what")];
    if (row.picture) {
      const screen = button("", () => enlarge(this.find("dialog"), screen), "screen");
      screen.title = "Enlarge the raw frame";
      const lost = element("div", "veil");
      lost.append(element("span", "", "No frame"));
      const onerror = () => screen.replaceChildren(lost);
      screen.append(Object.assign(element("img"), { loading: "lazy", src: row.picture, alt: "The raw frame", onerror }));
      node.append(screen);
    }
    what.append(badge(row.level, this.data.levels), ...(row.mark ? [element("span", "badge mark", row.mark)] : []));
    what.append(element("b", "", row.what), element("span", "status", row.status));
    words.append(what, element("span", "place", row.where), element("span", "quiet", row.when));
    const [last, ...earlier] = row.history.toReversed();
    if (earlier.length) {
      const history = element("details", "quiet");
      history.append(element("summary", "", last), ...earlier.map((line) => element("div", "", line)));
      words.append(history);
    } else if (last) words.append(element("div", "quiet", last));
    words.append(this.drawActions(row, shown));
    node.append(words);
    return node;
  }

  drawActions(row, shown) {
    const actions = element("div", "actions");
    const offered = ["resolved", "dismissed"].includes(row.state) ? { open: "Reopen" } : ACTIONS;
    for (const [state, label] of this.data.may_act ? Object.entries(offered) : []) {
      const first = state === "acknowledged";
      if (first && !["open", "shelved"].includes(row.state)) continue;
      actions.append(button(label, () => this.act(state, [shown]), first && row.state === "open" ? "plain first" : "plain"));
    }
    if (row.link) actions.append(button("Show", () => this.tell({ open: row.link })));
    return actions;
  }
}

export default viewOf(Room);
