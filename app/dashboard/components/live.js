const POLL_MS = 200;
const ANSWER_WITHIN_MS = 3000;
// An older picture says nothing about now.
const STALE_AFTER_S = 2;

function ageWords(ageS) {
  if (ageS < 120) return `${ageS.toFixed(ageS < 10 ? 1 : 0)} s`;
  return ageS < 7200 ? `${Math.floor(ageS / 60)} min` : `${Math.floor(ageS / 3600)} h`;
}

class Live {
  constructor(root, { data }) {
    [this.root, this.data] = [root, data];
    this.find = (selector) => root.querySelector(selector);
    this.poll();
    // On a clock of its own, so that the age goes on rising when nothing answers.
    const timer = setInterval(() => (root.isConnected ? this.showState() : clearInterval(timer)), POLL_MS);
  }

  update({ data }) {
    this.data = data;
    this.find(".stamp").hidden = !data.simulated;
  }

  async poll() {
    do {
      try {
        const askedAtMs = Date.now();
        this.latest = await fetchJson(`${this.data.media}/latest`, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
        [this.takenAtMs, this.unreachable] = [askedAtMs - 1000 * this.latest.age_s, false];
        if (this.latest.picture) this.find(".camera img").src = this.latest.picture;
        this.showAlarms();
      } catch {
        this.unreachable = true;
      }
      this.showState();
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    } while (this.root.isConnected);
  }

  // Why the view cannot be trusted, or "" if it can.
  doubt(ageS) {
    if (this.unreachable) return "No answer from Tunnelscope";
    if (!this.latest) return "Waiting for the first picture";
    return this.latest.unknown || (ageS > STALE_AFTER_S ? "The picture is out of date" : "");
  }

  showState() {
    const ageS = this.latest?.picture ? (Date.now() - this.takenAtMs) / 1000 : NaN;
    const [doubt, frame] = [this.doubt(ageS), this.latest?.frame];
    drawObjects(this.find(".overlay"), doubt ? null : frame, LABEL_PX + 2);
    this.find(".veil span").textContent = doubt;
    this.find(".now").replaceChildren(badge(doubt ? "unknown" : frame.hazard_level, this.data.levels));
    this.find(".age").textContent = Number.isNaN(ageS) ? "no picture" : ageWords(ageS);
    this.find(".freshness").classList.toggle("stale", !(ageS <= STALE_AFTER_S));
    this.find(".where").textContent = frame && ageS <= STALE_AFTER_S ? frame.chainage : "unknown";
  }

  showAlarms() {
    const { alarms } = this.latest;
    if (alarms.length === this.listed) return;
    this.listed = alarms.length;
    const rows = alarms.map((alarm) => {
      const screen = Object.assign(element("button", "screen"), { title: "Enlarge the raw frame" });
      const src = `${this.data.media}/alarms/${alarm.id}`;
      screen.append(Object.assign(element("img"), { src, alt: "The raw frame", loading: "lazy" }));
      screen.onclick = () => enlarge(this.find("dialog"), screen);
      const [row, words] = [element("div", `alarm ${alarm.level}`), element("div")];
      words.append(badge(alarm.level, this.data.levels), element("b", "", alarm.what));
      words.append(element("span", "place", alarm.where), element("span", "quiet", alarm.when));
      row.append(screen, words);
      return row;
    });
    this.find(".list").replaceChildren(...(rows.length ? rows : [element("p", "quiet", "No alarm has been raised.")]));
  }
}

export default viewOf(Live);
